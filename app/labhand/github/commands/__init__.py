"""What each command in a comment does. One that does nothing gets one reply that says why."""

from collections.abc import Callable

from labhand.github import speech
from labhand.github.commands import approve, budget, choices, continuing, never, steering, verify
from labhand.github.commands.said import Response, Said
from labhand.reading.wording import nearest

__all__ = ["Response", "Said", "respond"]

_COMMANDS: dict[str, Callable[[Said], Response]] = {
    "approve": approve.approve,
    "budget": budget.budget,
    "cancel": steering.cancel,
    "continue": continuing.continue_,
    "enter": choices.enter,
    "help": lambda said: said.reply("help"),
    "idea": steering.idea,
    "never": never.never,
    "pause": steering.pause,
    "promote": choices.promote,
    "resume": steering.resume,
    "several": lambda said: said.reply("several"),
    "status": lambda said: said.reply("status"),
    "stop": steering.stop,
    "too long": lambda said: said.reply("too-long", limit=f"{speech.LONGEST:,}"),
    "veto": choices.veto,
    "verify": verify.verify,
}


def respond(name: str, said: Said) -> Response:
    if name in _COMMANDS:
        return _COMMANDS[name](said)
    return said.reply("unknown", name=name, nearest=nearest(name, speech.NAMES) or "")
