"""Stand-ins for what tests may not fetch or touch: GitHub's runner, the account's cron and systemd, and a browser.

The runner's stand-in keeps these habits of the real one: the token may come by ACTIONS_RUNNER_INPUT_TOKEN, a second
configuration is refused, `.runner` starts with a byte order mark, and `.env` is read at start.
"""

import io
import subprocess
import sys
import tarfile

from tests import toy

_CALL = """\
#!{python} -IS
import json, os, signal, sys, urllib.request
os.chdir(os.path.dirname(os.path.abspath(__file__)))
def call(method, path, **body):
    request = urllib.request.Request("{api}/_runners" + path, json.dumps(body).encode(), method=method)
    return json.load(urllib.request.build_opener(urllib.request.ProxyHandler({{}})).open(request))
"""
_CONFIG = """
if sys.argv[1:] == ["remove", "--local"]:
    sys.exit(os.remove(".runner"))
if os.path.exists(".runner"):
    sys.exit("Cannot configure the runner because it is already configured.")
given = dict(zip(sys.argv, sys.argv[1:]))
assert "--unattended" in given and "--token" not in given
token, labels = os.environ["ACTIONS_RUNNER_INPUT_TOKEN"], given["--labels"].split(",")
made = call("POST", "", token=token, name=given["--name"], labels=labels, replace="--replace" in given)
json.dump({"agentId": made["id"], "gitHubUrl": given["--url"]}, open(".runner", "w", encoding="utf-8-sig"))
open(".env", "a").close()
"""
_RUN = """
os.environ.update(line.split("=", 1) for line in open(".env").read().splitlines())
json.dump(dict(os.environ), open("environment.json", "w"))
path = "/%d" % json.load(open(".runner", encoding="utf-8-sig"))["agentId"]
signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGTERM])
call("PUT", path, status="online")
signal.sigwait([signal.SIGTERM])
call("PUT", path, status="offline")
"""

CRONTAB = """\
#!/bin/sh
table="$HOME/$(basename "$0").table"
[ "$1" = - ] && exec cat >"$table"
[ -e "$table" ] && exec cat "$table"
echo "no crontab for ada" >&2
exit 1
"""
FORBIDDEN = "#!/bin/sh\necho 'You are not allowed to use this program' >&2\nexit 1\n"
SYSTEMCTL = """\
#!/bin/sh
for unit; do :; done
file="$HOME/.config/systemd/user/$unit"
case $2 in
enable) touch "$HOME/enabled" ;;
is-enabled) test -e "$HOME/enabled" ;;
restart) setsid --fork "$(sed -n 's/^ExecStart=//p' "$file")" >/dev/null 2>&1 ;;
disable) rm "$HOME/enabled" ;;
esac
"""
LOGINCTL = """\
#!/bin/sh
[ "$1" = show-user ] || exec touch "$HOME/lingers"
[ -e "$HOME/lingers" ] && echo Linger=yes || echo Linger=no
"""
BROWSER = '#!/bin/sh\necho "$1" >>"$HOME/opened"\n'


def runner_archive(api_url):
    archive = io.BytesIO()
    with tarfile.open(fileobj=archive, mode="w:gz") as tar:
        for name, body in {"config.sh": _CONFIG, "run.sh": _RUN}.items():
            content = (_CALL.format(python=sys.executable, api=api_url) + body).encode()
            entry = tarfile.TarInfo(f"./{name}")
            entry.size, entry.mode = len(content), 0o755
            tar.addfile(entry, io.BytesIO(content))
    return archive.getvalue()


def programs(folder, **texts):
    toy.write(folder, texts)
    for name in texts:
        (folder / name).chmod(0o755)


def source(folder, tag="v1"):
    """A pin that installs in a moment and without a network. Its labhand hands over to the one under test."""
    project = f"""\
[project]
name = "labhand"
version = "{tag[1:]}"
scripts = {{labhand = "labhand:main"}}
[build-system]
requires = ["uv_build"]
build-backend = "uv_build"
"""
    main = f"""\
import os, sys
def main():
    print("labhand at {tag}", flush=True)
    os.execv({toy.LABHAND!r}, ["labhand", *sys.argv[1:]])
"""
    toy.write(folder, {"pyproject.toml": project, "src/labhand/__init__.py": main, "constraints.txt": "# none\n"})
    return tagged(folder, tag)


def tagged(folder, tag):
    for command in ("init -q", "add .", f"-c user.name=Ada -c user.email=ada@localhost commit -qm {tag}", f"tag {tag}"):
        subprocess.run(["git", *command.split()], cwd=folder, check=True)
    return f"{folder.as_uri()}@{tag}"
