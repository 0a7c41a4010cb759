from collections import Counter

import pytest

from tests.faults.fate import quietly

pytestmark = pytest.mark.slow


@pytest.mark.parametrize("first", range(0, 300, 100))
def test_no_promise_is_broken_under_faults(first):
    struck = Counter()
    for seed in range(first, first + 100):
        fate = quietly(seed)
        assert not fate.checks.breaches, f"To replay it: python -m tests.faults.fate {seed}"
        struck += fate.struck

    assert struck.keys() == {"crash", "lost reply", "rate limit", "clock jump", "hand-over", "lease lost"}


def test_a_seed_replays_exactly():
    first, second = (quietly(7) for _ in range(2))

    assert first.struck["crash"] and (first.struck, first.github.comments) == (second.struck, second.github.comments)
