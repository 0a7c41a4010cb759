"""Campaigns in which no claim is true, judged by the product's own rules."""

from random import Random
from types import SimpleNamespace

from labhand.brief import evidence
from labhand.record import commitments
from labhand.rules import testing


def _pair(rng):
    shared = rng.gauss(0, 1)
    return {"a": {"x": shared + rng.gauss(0, 1)}, "b": {"x": shared + rng.gauss(0, 1)}}


# A rule that is only just false on average, and one seed's numbers, given a draw that all of a test's seeds share.
WORLDS = {
    "two arms": ("a.x < b.x", lambda rng, luck: _pair(rng)),
    "a bound": ("a.x < 0", lambda rng, luck: _pair(rng)),
    "either way": ("a.x < b.x or a.x > b.x", lambda rng, luck: _pair(rng)),
    "counts": ("a.x < b.x", lambda rng, luck: {arm: {"x": float(rng.random() < 0.5)} for arm in "ab"}),
    "an arm ignores the seed": ("a.x - b.x < 0", lambda rng, luck: {"a": {"x": luck}, "b": {"x": rng.gauss(0, 1)}}),
    "a bound on exponential noise": ("a.x < 1", lambda rng, luck: {"a": {"x": rng.expovariate(1)}}),
    "a factor": ("a.x < 10 * b.x", lambda rng, luck: {"a": {"x": rng.expovariate(0.1)}, "b": {"x": rng.gauss(1, 0.1)}}),
}
# More skewed than is allowed for.
LOG_NORMAL = ("a.x < 1", lambda rng, luck: {"a": {"x": rng.lognormvariate(-0.5, 1)}})


def pass_rate(world, campaigns, tests=10):
    """The share of campaigns in which any test passes. The brief's is the third."""
    (rule, draw), rng, fooled = world, Random(0), 0
    terms = evidence.Test(rule=rule)
    campaign, errors = (
        SimpleNamespace(brief=SimpleNamespace(test=terms), tests={}, opened=SimpleNamespace(parent=None)),
        [],
    )
    for place in range(tests):
        errors.append(testing.error_for(campaign, place == 2))
        campaign.tests[place] = commitments.RegisteredTest(SimpleNamespace(terms=terms, by_researcher=place == 2))

    def passes(error):
        luck = rng.gauss(0, 1)
        return testing.verdict(terms, [draw(rng, luck) for _ in range(terms.repeats)], error)[0]

    for _ in range(campaigns):
        fooled += any(map(passes, errors))
    return fooled / campaigns
