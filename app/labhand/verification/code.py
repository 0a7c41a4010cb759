"""Each run tested its candidate's commit, which exists and left the protected files alone; the patch is the result."""

from collections.abc import Iterator

from labhand.local.state_folder import PATCH, UNCONFIRMED, StateFolder
from labhand.record import events
from labhand.record.state import Campaign
from labhand.rules import protection
from labhand.store.code import Code
from labhand.store.git import GitError, split
from labhand.verification.report import Tally
from labhand.verification.subject import Subject


class Commits:
    def __init__(self) -> None:
        self._baselines: dict[str, str] = {}  # what each candidate is a change to, since a review can move that

    def audit(self, campaign: Campaign, event: events.Event) -> Iterator[str | None]:
        match event:
            case events.CandidateProposed():
                self._baselines[event.candidate] = campaign.baseline.commit
            case events.Reopened() if campaign.published and event.start != campaign.published.candidate:
                self._baselines[event.start] = event.baseline
            case events.RunRequested(purpose="ablation"):
                removal = campaign.removals and campaign.removals.without.get(event.candidate)
                if not removal or event.spec.commit != removal.commit:
                    yield f"{event.run} tested {event.spec.commit[:12]}, which is not the head less {event.candidate}"
            case events.RunRequested() if event.spec.commit != (commit := campaign.candidates[event.candidate].commit):
                yield f"{event.run} tested {event.spec.commit[:12]}, but {event.candidate} is {commit[:12]}"

    def check(self, subject: Subject, campaign: Campaign, tally: Tally) -> None:
        if not (code := subject.code):
            tally.not_checked["commits, with no code at hand"] += len(campaign.candidates)
            return
        try:
            self._check_commits(code, campaign, tally)
            if subject.state and campaign.ended:
                _check_patch(subject.state, code, campaign, tally)
        except GitError as error:
            tally.note(code.path.name, f"git cannot read it: {error}")

    def _check_commits(self, code: Code, campaign: Campaign, tally: Tally) -> None:
        pairs = {
            one.id: (one.commit, self._baselines.get(one.id, campaign.opened.baseline))
            for one in campaign.candidates.values()
        }
        listed = "".join(f"{commit}\n" for commit in {commit for pair in pairs.values() for commit in pair})
        kinds = code.text("cat-file", "--batch-check=%(objectname) %(objecttype)", stdin=listed.encode()).splitlines()
        present = {line.removesuffix(" commit") for line in kinds}
        whole = {name: pair for name, pair in pairs.items() if present.issuperset(pair)}
        changes = dict(zip(whole, _changes(code, list(whole.values())), strict=True))
        paths = {path for changed in changes.values() for path in changed}
        protected = set(protection.protected(campaign.opened.protect, paths))
        issue = campaign.opened.origin.issue
        way_out = f". To get it: git fetch origin refs/labhand/tested-{issue}" if issue else ""
        for name, pair in pairs.items():
            if missing := next((commit for commit in pair if commit not in present), None):
                tally.note(name, f"commit {missing[:12]} is not in {code.path}{way_out}")
            else:
                touched = ", ".join(sorted(protected.intersection(changes[name]))[:10])
                tally.note(name, touched and f"it changes the protected {touched}")


def _changes(code: Code, pairs: list[tuple[str, str]]) -> list[list[str]]:
    """The paths in which each commit differs from its baseline, from one call however many there are."""
    asked = "".join(f"{commit} {baseline}\n" for commit, baseline in pairs).encode()
    entries = iter(split(code.git("diff-tree", "--stdin", "--always", "-r", "-z", "--no-renames", stdin=asked)))
    found: list[list[str]] = []
    for entry in entries:
        if entry.startswith(":"):
            found[-1].append(next(entries))
        else:
            found.append([])
    return found


def _check_patch(state: StateFolder, code: Code, campaign: Campaign, tally: Tally) -> None:
    opened, head = campaign.opened, campaign.candidates[campaign.head]
    if not (code.has(opened.baseline) and code.has(head.commit)):
        return
    diff = code.patch(opened.baseline, head.commit, prefix=opened.origin.prefix)
    due = PATCH if campaign.result else UNCONFIRMED
    for name in (PATCH, UNCONFIRMED):
        if not (file := state.path / name).is_file():
            tally.not_checked.update(["absent patch"] if diff and name == due else [])
        elif name != due:
            tally.note(name, f"the campaign has {'a' if campaign.result else 'no'} result, so it should not be here")
        else:
            tally.note(
                name, None if file.read_bytes() == diff else f"it is not the diff of {head.id} from the baseline"
            )
