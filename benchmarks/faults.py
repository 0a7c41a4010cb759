"""10,000 campaigns under seeded faults, on a virtual clock. See `tests/faults/fate.py`."""

import sys
from collections import Counter
from concurrent.futures import ProcessPoolExecutor

from tests.faults.fate import quietly


def one(seed):
    fate = quietly(seed)
    return seed, fate.checks.breaches, fate.struck + Counter(jobs=len(fate.cluster.jobs))


def main(count=10_000):
    struck, broken = Counter(), 0
    with ProcessPoolExecutor() as pool:
        for seed, breaches, counts in pool.map(one, range(count), chunksize=50):
            struck, broken = struck + counts, broken + bool(breaches)
            if breaches:
                print(f"python -m tests.faults.fate {seed}: {breaches[0]}", flush=True)
    print(f"{broken} of {count:,} campaigns broke a promise.", dict(struck))
    return broken


if __name__ == "__main__":
    sys.exit(bool(main(*map(int, sys.argv[1:]))))
