"""The tools through which agents act on a campaign. Each checks the rules, then emits an event."""

from labhand.agents.tools.common import Bench, Toolbox
from labhand.agents.tools.critic import CriticTools
from labhand.agents.tools.implementer import OptimizingTools, TaskTools
from labhand.agents.tools.revision import RevisionTools

__all__ = ["Bench", "for_turn"]

_IMPLEMENTERS: dict[str, type[Toolbox]] = {"optimize": OptimizingTools, "task": TaskTools, "revision": RevisionTools}


def for_turn(bench: Bench) -> Toolbox:
    return CriticTools(bench) if bench.turn.role == "critic" else _IMPLEMENTERS[bench.record.campaign.work](bench)
