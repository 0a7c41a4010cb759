"""A job's working folder is deleted, but a command that knows nothing of labhand writes its outputs there."""

FOLDER = "cwd"  # in LABHAND_OUT

# The project's files are dated back first, so that what was written is told apart without trusting any clock.
_BEFORE = "find . -type f -exec touch -t 200001011200 {} +"
_AFTER = f"""\
status=$? kept="$LABHAND_OUT/{FOLDER}"
mkdir -p "$kept" && find . \\( -name __pycache__ -o -name .venv -o -path ./results.json \\) -prune -o -type f \\
  \\( -newermt 2000-01-02 -o ! -newermt 2000-01-01 \\) -print0 | tar -cf - --null -T - | tar -xof - -C "$kept" || exit
rmdir "$kept" 2>/dev/null
exit $status"""


def kept(command: str) -> str:
    """The command, followed by a copy of the files that it made or changed into its outputs."""
    return f"{_BEFORE}\n(\n{command}\n)\n{_AFTER}"
