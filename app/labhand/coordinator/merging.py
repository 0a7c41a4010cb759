"""The effects that carry a candidate's change elsewhere: into another's run, on top of the head, or out of it."""

import asyncio
from collections.abc import Awaitable, Callable, Iterator
from functools import partial

from labhand.coordinator.workplace import Workplace
from labhand.record import events
from labhand.record.state import Candidate, Run
from labhand.rules import pruning, riding
from labhand.views import text

Change = tuple[str, str]  # the commits before and after


class Merging:
    def __init__(self, place: Workplace) -> None:
        self._place = place

    def intents(self) -> Iterator[tuple[str, Callable[[], Awaitable[None]]]]:
        campaign = self._place.campaign
        for run in campaign.open_runs.values():
            if not run.is_ready:
                yield f"merge the riders of {run.id}", partial(self._blend, run)
        for candidate in campaign.undecided.values():
            if riding.awaits_rebase(campaign, candidate):
                yield f"rebase {candidate.id} on {campaign.head}", partial(self._rebase, candidate)
        if pruning.awaits_removals(campaign):
            head = campaign.candidates[campaign.head]
            yield f"take each change out of {head.commit[:12]}", partial(self._prepare_removals, head)

    async def _blend(self, run: Run) -> None:
        code, candidates = self._place.code, self._place.campaign.candidates
        changes = {name: self._change(candidates[name]) for name in run.riders}

        def blend() -> events.RunBlended:
            tree, merged = code.tree(run.spec.commit), list[str]()
            for name, change in changes.items():
                if changed := code.with_change(tree, *change):
                    tree, merged = changed, [*merged, name]
            title = f"Try {run.candidate} with {', '.join(merged)}"
            commit = code.commit_candidate(tree, run.spec.commit, title, "") if merged else run.spec.commit
            return events.RunBlended(run=run.id, commit=commit, riders=tuple(merged))

        blended = await asyncio.to_thread(blend)
        if not (run.is_ready or run.receipt):
            self._place.emit(blended)

    async def _rebase(self, candidate: Candidate) -> None:
        place, code, campaign = self._place, self._place.code, self._place.campaign
        head, step = campaign.candidates[campaign.head], None
        if tree := await asyncio.to_thread(code.with_change, head.commit, *self._change(candidate)):
            commit = await asyncio.to_thread(self._commit, candidate, tree, head.commit)
            step = events.CandidateRebased(candidate=candidate.id, commit=commit, parent=head.id)
        if riding.awaits_rebase(campaign, candidate):
            place.emit(step or riding.conflict(candidate, head.id))

    async def _prepare_removals(self, head: Candidate) -> None:
        campaign = self._place.campaign
        kept = campaign.lineage(head)
        found = {one.id: await asyncio.to_thread(self._removal, one, kept[at + 1 :]) for at, one in enumerate(kept)}
        if pruning.awaits_removals(campaign):
            without = {name: removal for name, removal in found.items() if removal}
            self._place.emit(events.RemovalsPrepared(commit=head.commit, without=without))

    def _removal(self, change: Candidate, later: list[Candidate]) -> events.Removal | None:
        assert change.parent
        code, start = self._place.code, self._place.campaign.candidates[change.parent].commit
        files, commit, rebased = set(code.changed(start, change.commit)), start, dict[str, str]()
        for one in later:
            is_undone = files.isdisjoint(code.changed(start, one.commit))  # git would refuse to delete a file twice
            if not (tree := code.tree(one.commit) if is_undone else code.with_change(commit, *self._change(one))):
                return None
            commit = rebased[one.id] = self._commit(one, tree, commit)
        before, after = code.trees([[change, *later][-1].commit, commit])
        return events.Removal(commit=commit, rebased=rebased, is_same_code=before == after)

    def _commit(self, candidate: Candidate, tree: str, parent: str) -> str:
        message = text.inert(candidate.title), text.inert(candidate.rationale)
        return self._place.code.commit_candidate(tree, parent, *message)

    def _change(self, candidate: Candidate) -> Change:
        """From git's parent, since the candidate that it was built on may have been rebased."""
        return f"{candidate.commit}^", candidate.commit
