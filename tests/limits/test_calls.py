import pytest

from labhand.agents.toolbox import MOST_CALLS, MalformedCall, Toolbox


class Caller:
    def __init__(self):
        self.now, self.ran, self.notes = 0.0, 0, 0
        self.toolbox = Toolbox([self.count], lambda: self.now)

    async def count(self, text: str = "") -> str:
        """Counts."""
        self.ran += 1
        return "Counted."

    def note(self, *_, **__):
        self.notes += 1

    async def call(self, name="count", **arguments):
        try:
            return await self.toolbox.call(name, arguments, self.note)
        except MalformedCall as malformed:
            return str(malformed)


@pytest.mark.parametrize(("tool", "ran"), [("count", MOST_CALLS), ("no_such_tool", 0)])
async def test_a_flood_of_calls_is_refused_until_the_minute_is_over(capped, tool, ran):
    caller = Caller()
    with capped():
        answers = [await caller.call(tool) for _ in range(5000)]

    assert (caller.ran, caller.notes) == (ran, 2 * MOST_CALLS)
    assert set(answers[MOST_CALLS:]) == {"It was not run: the limit is 600 calls a minute. Wait 61 s."}
    caller.now = 60.0
    assert await caller.call() == "Counted."


async def test_a_turns_calls_are_limited_in_size_but_a_short_one_still_ends_it(capped):
    caller = Caller()
    with capped():
        answers = [await caller.call(text="x" * 3_000_000) for _ in range(8)]

    assert (caller.ran, caller.notes) == (6, 12)
    assert "at most 20,000,000 characters" in answers[-1]
    assert await caller.call() == "Counted."
