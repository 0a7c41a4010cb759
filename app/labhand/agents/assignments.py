"""What a role is told at the start of a turn. Long lists are cut, and what is left out is counted."""

import asyncio

from labhand.record.state import Campaign, Turn
from labhand.rules import budget
from labhand.store.code import Code
from labhand.views.render import render


async def write(campaign: Campaign, turn: Turn, code: Code, site_notes: str) -> tuple[str, str]:
    """The role's standing instructions, and this turn's assignment."""
    candidate, diff = campaign.candidates[turn.candidate], ""
    if turn.role == "critic" and candidate.parent:
        diff = await asyncio.to_thread(
            code.readable_diff, campaign.candidates[candidate.parent].commit, candidate.commit
        )
    runs_left = campaign.brief.budget.runs - len(campaign.runs) - budget.reserve(campaign).runs
    facts = {"campaign": campaign, "turn": turn, "candidate": candidate, "diff": diff, "runs_left": max(runs_left, 0)}
    assignment = render(f"roles/{turn.role}.md", site_notes=site_notes, **facts)
    return render(f"roles/{campaign.work}/{turn.role}.md", **facts), assignment
