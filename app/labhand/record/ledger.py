"""What is decided for a whole lab, across campaigns."""

from pydantic import BaseModel

from labhand.lab.authority import Never
from labhand.record.events import CommentAnswered
from labhand.record.values import Value


class Amount(Value):
    gpu_hours: float = 0
    cpu_hours: float = 0
    usd: float = 0


class Draw(BaseModel):
    """A campaign holds its whole budget until it is settled, and from then on what it spent."""

    owner: str
    amount: Amount
    brief: str = ""  # its hash
    grant: str | None = None
    approved_by: str | None = None
    settled_at: float | None = None
    failed: bool = False


class Card(Value):
    """A plan card that was posted. Comments can be edited, so what it was for is kept here."""

    comment: int
    at: float = 0
    digest: str  # of its text
    brief: str
    approved_by: str | None = None


class Ledger(BaseModel):
    v: int = 1
    created_at: float
    seq: int = 0
    draws: dict[str, Draw] = {}  # by the campaign's address
    cards: dict[str, list[Card]] = {}
    early_commands: dict[int, CommentAnswered | None] = {}  # by comment: done before a start, with any reply
    nevers: list[Never] = []
    pushes_read: dict[int, int] = {}  # by repository: the last push that was searched for briefs
