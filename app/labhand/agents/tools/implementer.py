"""The implementer proposes what is in its checkout, asks for runs, posts findings and finishes."""

import asyncio

from labhand.agents.outputs import find_output
from labhand.agents.tools.arguments import checked, look_up
from labhand.agents.tools.common import Bench, Toolbox
from labhand.agents.turn import Refusal, Tool
from labhand.reading.quantities import format_duration
from labhand.record import events
from labhand.record.layout import run_folder
from labhand.record.oversight import ReplanAnswered
from labhand.record.state import Candidate
from labhand.record.values import Account, Figure, RunSpec
from labhand.rules import budget, claims, directing, pilots, protection, refuted, runs
from labhand.store import patches
from labhand.store.git import GitError
from labhand.views import claims as claim_text
from labhand.views import text

MOST_NEW_BYTES = 20 << 20
LONGEST_TITLE = 120
MOST_FIGURES, FIGURE_BYTES = 6, 2 << 20


class ImplementerTools(Toolbox):
    def __init__(self, bench: Bench) -> None:
        super().__init__(bench)
        self._proposing = asyncio.Lock()
        self._candidates_before = len(self.campaign.candidates)

    def offered(self) -> list[Tool]:
        may_be_replanned = self.campaign.oversight.open_replans or directing.is_on(self.campaign)
        answering: list[Tool] = [self.answer_replan] if may_be_replanned else []
        return [*super().offered(), self.propose, self.post_finding, *answering]

    @property
    def parent(self) -> Candidate:
        return self.campaign.candidates[self.turn.candidate]

    async def propose(self, title: str, rationale: str, why_again: str = "") -> str:
        """Records your checkout, as it is now, as a candidate that can be run.

        The title is one imperative line that names the change. The rationale says why it should work.
        why_again is only for a change that an earlier campaign refuted: say what is different now.
        """
        title, rationale = " ".join(checked(title, "title", LONGEST_TITLE).split()), checked(rationale, "rationale")
        async with self._proposing:
            tree = await self._tree()
            if same := await self._holding(tree):
                return f"Your checkout is the same as {same.id}, so there is no new candidate."
            if why_again.strip():
                rationale += f"\n\nWhy it is tried again: {checked(why_again, 'why_again')}"
            else:
                await self._refuse_if_refuted(tree, title)
            candidate = await self._record(tree, title, rationale)
        return f"Proposed candidate {candidate.id}. Call run to test it."

    async def post_finding(self, finding: str, runs: list[str] | None = None, figures: list[str] | None = None) -> str:
        """Notes something that the researcher should know, with the finished runs that show it, such as ["r4"].

        Write each number as {r4.loss} or {r4.loss / r5.loss}, and code fills it in from the receipts; any other figure
        is marked as your own words. figures are PNG or JPEG outputs to show with it, such as ["r6/plot.png"].
        """
        campaign, finding = self.campaign, self.claim(finding, "finding")
        shown = tuple([await self._figure(name) for name in (figures or [])[:MOST_FIGURES]])
        named = [*claims.cited_runs(finding, campaign.runs), *(runs or ()), *(figure.run for figure in shown)]
        cited = {run.id: run for run in (look_up(campaign.runs, name, "run") for name in named)}
        if unfinished := [run.id for run in cited.values() if not run.receipt]:
            raise Refusal(f"{', '.join(unfinished)} has not ended, so it shows nothing yet.")
        self.emit(events.FindingPosted(turn=self.turn.id, text=finding, runs=tuple(cited), figures=shown))
        return f"Recorded, as: {claim_text.plain(finding, campaign)}"

    async def answer_replan(self, answer: str, challenge: bool = False) -> str:
        """Only after the director has replanned: gives your new plan or, with challenge, why the director is wrong."""
        if not self.campaign.oversight.open_replans:
            raise Refusal("The director has no replan that waits for an answer.")
        self.emit(ReplanAnswered(turn=self.turn.id, challenge=challenge, text=checked(answer, "answer", 2000)))
        return "Recorded. You may ask for full-size runs again."

    def _heed_director(self, spec: RunSpec | None = None) -> None:
        campaign = self.campaign
        if directing.is_held_back(campaign, spec):
            replan, longest = campaign.oversight.open_replans[-1].decided.replan, directing.short_time(campaign)
            short = f"runs of up to {format_duration(longest)}" if campaign.brief.sizes_runs else "smoke runs"
            raise Refusal(
                f"No run was started. The director has replanned: {replan}\n"
                f"Call answer_replan first. Until then only {short} start."
            )

    async def _figure(self, name: str) -> Figure:
        """Copied into the record, where the pull request and the report find it."""
        run_id, _, path = name.removeprefix("/runs/").partition("/")
        run = look_up(self.campaign.runs, run_id, "run")
        content = await self.bench.lookout.output(run, path, FIGURE_BYTES)
        if not (claim_text.picture_type(path) and content.startswith((b"\x89PNG", b"\xff\xd8\xff"))):
            raise Refusal(f"{name} is not a .png or .jpg picture. Have a run draw one.")
        figure = Figure(run=run.id, path=find_output(run, path, hide_scorer=bool(self.campaign.brief.held_out)).path)
        self.bench.record.keep(f"{run_folder(run.id)}/{figure.path}", content)
        return figure

    async def _tree(self) -> str:
        code, start = self.bench.code, self.campaign.candidates[self.turn.candidate].commit
        try:
            tree = await asyncio.to_thread(code.edits, self.bench.checkout, start, MOST_NEW_BYTES, self._data_links())
        except (GitError, OSError) as error:
            raise Refusal(f"Your checkout cannot be recorded: {error}") from None
        changed = await asyncio.to_thread(code.changed, self.campaign.baseline.commit, tree)
        if touched := protection.protected(self.campaign.opened.protect, changed):
            raise Refusal(
                f"Nothing was recorded, since protected files differ from the baseline: {', '.join(touched[:10])}. "
                "Restore them (git checkout baseline -- PATH), remove any that you added, and try again."
            )
        return tree

    async def _refuse_if_refuted(self, tree: str, title: str) -> None:
        if not any(earlier.refuted for earlier in self.campaign.opened.memory):
            return
        patch = await asyncio.to_thread(patches.between, self.bench.code, self.parent.commit, tree)
        if found := refuted.refutation(self.campaign, title, patch):
            earlier, idea = found
            raise Refusal(
                f'Nothing was recorded. The earlier campaign "{earlier.title}" ({earlier.where}) refuted '
                f'"{idea.title}": {idea.outcome}. Try another idea, or give why_again, saying what is different now.'
            )

    def _data_links(self) -> set[str]:
        return {path.removeprefix("./").rstrip("/") for path in self.campaign.brief.data}

    async def _holding(self, tree: str) -> Candidate | None:
        """One that clashed with the head may be made again on top of it, and come out the same."""
        known = {one.id: one.commit for one in self.campaign.candidates.values() if not one.clashes}
        name = await asyncio.to_thread(self.bench.code.holding, tree, known)
        return self.campaign.candidates[name] if name else None

    async def _record(self, tree: str, title: str, rationale: str) -> Candidate:
        redact, parent = self.bench.record.redact, self.parent
        message = (text.inert(redact(title)), text.inert(redact(rationale)))
        commit = await asyncio.to_thread(self.bench.code.commit_candidate, tree, parent.commit, *message)
        name = f"c{len(self.campaign.candidates)}"
        self.emit(
            events.CandidateProposed(candidate=name, commit=commit, parent=parent.id, title=title, rationale=rationale)
        )
        return self.campaign.candidates[name]

    def _request(self, request: events.RunRequested) -> str:
        campaign = self.campaign
        if same := campaign.runs_by_key.get(request.spec.key):
            return f"That is run {same.id}, which was already asked for. Call digest to see it."
        self._heed_director(request.spec)
        if why := budget.shortage(campaign, self.bench.record.clock(), self._reserve(), request.spec.resources):
            next_step = "End your turn; runs under way may leave room." if campaign.open_runs else "Call finish."
            raise Refusal(f"No run can be started, as {why}. {next_step}")
        self.emit(request)
        return f"Queued run {request.run}. End your turn when you have nothing else to start: its result wakes you."

    def _reserve(self) -> budget.Reserve:
        return budget.reserve(self.campaign)

    def _finish(self, summary: str, candidate: str | None = None, account: Account | None = None) -> str:
        self.emit(events.WorkFinished(turn=self.turn.id, summary=summary, candidate=candidate, account=account))
        self.over = True
        return "Finished."


class OptimizingTools(ImplementerTools):
    def offered(self) -> list[Tool]:
        return [*super().offered(), self.run, self.finish]

    async def run(self, candidate: str, smoke: bool = False) -> str:
        """Tests a candidate, such as c1, with the brief's command. labhand picks seeds and repeats what looks good.

        With smoke, the job gets LABHAND_SMOKE=1, for a short end-to-end check whose numbers never count.
        """
        campaign, found = self.campaign, look_up(self.campaign.candidates, candidate, "candidate")
        if smoke:
            spec = runs.spec(campaign, found, campaign.opened.seeds[0], smoke=True)
            return self._request(runs.request(campaign, found, "smoke", spec, self.turn.id))
        if found.vetoed_by:
            raise Refusal(f"{found.vetoed_by} vetoed {found.id}.")
        if earlier := found.pilots + found.screens:
            return f"{found.id} has already been run: {', '.join(run.id for run in earlier)}."
        return self._request(pilots.first_run(campaign, found, self.turn.id))

    async def finish(self, summary: str) -> str:
        """Says that you have nothing more worth trying. The best candidate is then certified. This ends your turn."""
        return self._finish(checked(summary, "summary"))
