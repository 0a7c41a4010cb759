"""How long the quick commands take, from the start of the process to its exit."""

import subprocess
import time
from pathlib import Path
from statistics import median

from tests.toy import LABHAND

REPEATS = 15


def seconds(*arguments):
    started = time.perf_counter()
    subprocess.run([LABHAND, *arguments], cwd=Path(__file__).parents[1], check=True, capture_output=True)
    return time.perf_counter() - started


def main():
    for arguments in (["--help"], ["check", "examples/digits/BRIEF.md"]):
        print(f"labhand {arguments[0]}: median {median(seconds(*arguments) for _ in range(REPEATS)):.3f} s")


if __name__ == "__main__":
    main()
