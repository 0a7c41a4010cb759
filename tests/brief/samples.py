from labhand.brief import parse

OPTIMIZE = {
    "kind": "optimize",
    "metric": "{name: val_loss, goal: minimize}",
    "run": "python train.py --seed $LABHAND_SEED",
    "budget": "{runs: 50}",
}
TASK = {"kind": "task", "metric": None, "run": None}


def text_with(**keys):
    """An optimization's brief, one key a line from line 2, with these keys changed, added, or (as None) left out."""
    lines = [f"{key}: {value}" for key, value in (OPTIMIZE | keys).items() if value is not None]
    return "\n".join(["---", *lines, "---", "# Lower the loss", "", "Why it matters.", ""])


def brief_with(defaults=None, **keys):
    reading = parse(text_with(**keys), defaults=defaults)
    assert reading.problems == []
    return reading.brief
