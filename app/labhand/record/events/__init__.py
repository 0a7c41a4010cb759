"""Everything that can happen to a campaign. An event marked "intent" is recorded before the effect that it asks for."""
# ruff: noqa: F403, F405 - each module's events are used as `events.NAME`

from typing import Annotated

from pydantic import Field

from labhand.record.commitments import CommitmentEvent
from labhand.record.events.candidates import *
from labhand.record.events.course import *
from labhand.record.events.review import *
from labhand.record.events.runs import *
from labhand.record.events.turns import *
from labhand.record.ideas import IdeaEvent
from labhand.record.oversight import OversightEvent
from labhand.record.reruns import RerunEvent
from labhand.record.succession import SuccessionEvent
from labhand.record.toolshed import ToolshedEvent
from labhand.record.tuning import TuningEvent
from labhand.record.values import Value

FORMAT = 1

Event = (
    CourseEvent
    | CandidateEvent
    | RunEvent
    | TurnEvent
    | ReviewEvent
    | CommitmentEvent
    | RerunEvent
    | TuningEvent
    | IdeaEvent
    | SuccessionEvent
    | ToolshedEvent
    | OversightEvent
)


class Entry(Value):
    """One line of the journal."""

    v: int
    seq: int
    at: float
    event: Annotated[Event, Field(discriminator="type")]
