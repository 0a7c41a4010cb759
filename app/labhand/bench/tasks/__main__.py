"""Harbor's verifier: `SEED=... TASK COMMAND...` exits with status 0 if the solution passes."""

import os
import sys

from labhand.bench.tasks import grading

if __name__ == "__main__":
    found = grading.grade(sys.argv[1], os.environ["SEED"], sys.argv[2:])  # any user can read a command line
    print(f"{found.outcome}: {found.detail}")
    sys.exit(found.outcome != "passed")
