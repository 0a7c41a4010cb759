"""`/verify` repeats the runs behind an ended campaign's claim, and `/verify r4 r7` those runs."""

from labhand.github.commands import budget
from labhand.github.commands.said import Response, Said
from labhand.record.reruns import RerunPlanned
from labhand.rules import reruns


def verify(said: Said) -> Response:
    if not (campaign := said.campaign) or campaign.rerun:
        return said.not_running()
    if not campaign.is_at_rest:
        return said.reply("verify-too-early")
    if campaign.pull_closed and not campaign.pull_closed.merged:
        return said.reply("verify-closed")
    try:
        named = reruns.named_in(said.arguments)
        parts = reruns.parts(campaign, named)
    except ValueError as error:
        return said.reply("verify-refused", why=str(error))
    if totals := reruns.lacking(campaign, parts):
        settings = " ".join(f"{key}={total:.12g}" for key, total in totals.items())
        return said.reply("verify-budget", settings=settings, runs=str(len(reruns.originals(parts))))
    planned = RerunPlanned(parts=tuple(parts), named=bool(named), by=said.by.login, comment=said.comment.id)
    return budget.draw_again(said, campaign) or [planned]
