"""The tools through which agents act on a campaign. Each checks the rules, then emits an event."""

from labhand.agents.tools.common import Bench, Toolbox
from labhand.agents.tools.critic import CriticTools
from labhand.agents.tools.director import DirectorTools
from labhand.agents.tools.drafter import DrafterTools
from labhand.agents.tools.falsification import FalsificationTools
from labhand.agents.tools.investigation import InvestigationTools
from labhand.agents.tools.reporter import ReporterTools
from labhand.agents.tools.revision import RevisionTools
from labhand.agents.tools.task import TaskTools
from labhand.agents.tools.team import AnalystTools, FounderTools, LeadTools, TeamImplementerTools
from labhand.agents.tools.tuning import TuningTools

__all__ = ["Bench", "for_turn"]

_ROLES: dict[str, type[Toolbox]] = {
    "lead": LeadTools,
    "analyst": AnalystTools,
    "critic": CriticTools,
    "director": DirectorTools,
    "reporter": ReporterTools,
    "drafter": DrafterTools,
}
_IMPLEMENTERS: dict[str, type[Toolbox]] = {
    "optimize": TuningTools,
    "investigate": InvestigationTools,
    "task": TaskTools,
    "falsify": FalsificationTools,
    "revision": RevisionTools,
}


def for_turn(bench: Bench) -> Toolbox:
    if bench.turn.idea:
        return TeamImplementerTools(bench)
    if bench.turn.role == "lead" and bench.record.campaign.brief.crew == "islands" and not bench.turn.island:
        return FounderTools(bench)
    return (_ROLES.get(bench.turn.role) or _IMPLEMENTERS[bench.record.campaign.work])(bench)
