"""Fuzzes the parsers of tests/parsers.py, and prints one input for each place at which one crashes.

pip install atheris
python -m benchmarks.fuzz [SECONDS_EACH [NAME ...]]
"""

import contextlib
import multiprocessing
import os
import sys
import tempfile
import time
import traceback
from pathlib import Path

import atheris

with atheris.instrument_imports(include=["labhand", "cluster_runner"], enable_loader_override=False):
    from tests.parsers import PARSERS


def fuzz(name, seconds, folder):
    """Never returns. The seconds are of CPU time."""
    parser, crashes, runs = PARSERS[name], set(), 0

    def one(data):
        nonlocal runs
        runs += 1
        try:
            parser.survives(text := data.decode(errors="replace"))
        except Exception as error:
            last = traceback.extract_tb(error.__traceback__)[-1]
            if (place := f"{type(error).__name__} at {last.filename}:{last.lineno}") not in crashes:
                crashes.add(place)
                print(f"  {place}: {text!r}", flush=True)
        if time.process_time() > seconds:
            print(f"{name}: {runs:,} inputs, {len(crashes)} crashes", flush=True)
            os._exit(bool(crashes))

    Path(folder, "sample").write_text(parser.sample)
    os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stderr.fileno())
    with contextlib.chdir(folder):  # where libFuzzer leaves an input that hangs
        atheris.Setup([name, ".", "-max_len=2000", "-timeout=20"], one)
        atheris.Fuzz()


def main(seconds="20", *names):
    failed = []
    for name in names or PARSERS:
        with tempfile.TemporaryDirectory() as folder:
            process = multiprocessing.get_context("fork").Process(target=fuzz, args=(name, float(seconds), folder))
            process.start()
            process.join()
            for left in Path(folder).glob("*-*"):
                print(f"{name}: {left.name.partition('-')[0]} on {left.read_bytes()!r}")
        failed += [name] if process.exitcode else []
    sys.exit(f"Failed: {', '.join(failed)}" if failed else 0)


if __name__ == "__main__":
    main(*sys.argv[1:])
