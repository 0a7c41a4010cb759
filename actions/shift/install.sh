#!/bin/bash
# install.sh FOLDER <labhand.pin
# Prints the path of the pinned labhand. Each pin is installed once, so a start or a rollback needs no network.
set -euo pipefail

fail() {
    echo "::error file=labhand.pin::$1" >&2
    exit 1
}

pin=$(sed -e '/^[[:space:]]*#/d' -e 's/[[:space:]]//g' -e '/^$/d')
[[ $pin =~ ^[^[:space:]-][^[:space:]]*@[[:alnum:]][^[:space:]:]*$ ]] ||
    fail "labhand.pin must hold one line, GIT_URL@COMMIT or GIT_URL@TAG."
home=$1/$(printf %s "$pin" | sha256sum | cut -c1-16)
mkdir -p "$home"
touch "$home"

exec 9>"$home/lock"
flock 9
if [ ! -e "$home/installed" ]; then
    echo "Installing labhand from $pin" >&2
    rm -rf "$home/source" "$home/venv" # of an attempt that was cut short
    git init --quiet "$home/source"
    GIT_TERMINAL_PROMPT=0 git -C "$home/source" fetch --quiet --depth 1 "${pin%@*}" "${pin##*@}" ||
        fail "$pin cannot be fetched on $(uname -n). Correct labhand.pin, or give this account git access to it."
    git -C "$home/source" checkout --quiet FETCH_HEAD
    uv=("${LABHAND_UV:-uv}" --quiet --directory "$home/source")
    "${uv[@]}" venv --python "${LABHAND_PYTHON:-python3}" "$home/venv" >&2 &&
        "${uv[@]}" pip install --python "$home/venv" --compile-bytecode --constraint constraints.txt . >&2 ||
        fail "$pin cannot be installed on $(uname -n). Revert the commit that pinned it, or fix the cause above."
    rm -rf "$home/source"
    touch "$home/installed"
    find "$1" -mindepth 1 -maxdepth 1 -mtime +30 -exec rm -rf {} + # pins unused for a month
fi
echo "$home/venv/bin/labhand"
