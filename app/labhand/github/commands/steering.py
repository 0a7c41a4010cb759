"""`/pause`, `/resume`, `/stop`, `/cancel RUN` and `/idea`, which any member may give."""

import re

from labhand.github.commands.said import Response, Said
from labhand.record import events
from labhand.record.reruns import RerunStopped
from labhand.record.succession import StandingEnded, StandingWoken
from labhand.rules import standing


def pause(said: Said) -> Response:
    if not said.running:
        return said.not_running()
    if said.running.pause:
        return said.reply("already-paused")
    return [events.Paused(reason=f"{said.by.login} paused it.", comment=said.comment.id)]


def resume(said: Said) -> Response:
    if said.campaign and standing.stage(said.campaign) == "quiet":
        return [StandingWoken(comment=said.comment.id)]
    if not said.running:
        return said.not_running()
    return [events.Resumed(comment=said.comment.id)] if said.running.pause else said.reply("not-paused")


def stop(said: Said) -> Response:
    if said.campaign and said.campaign.rerun:
        return [RerunStopped(reason=f"{said.by.login} stopped it.", comment=said.comment.id)]
    reason, steps = f"{said.by.login} stopped it.", Response()
    if said.campaign and standing.may_end(said.campaign):
        steps.append(StandingEnded(reason=reason, comment=said.comment.id))
    if said.running:
        steps.append(events.Concluded(state="stopped", reason=reason, comment=said.comment.id))
    return steps or said.not_running()


def cancel(said: Said) -> Response:
    if not (campaign := said.running):
        return said.not_running()
    named = dict.fromkeys(f"r{number}" for number in re.findall(r"\br?(\d+)\b", said.arguments.lower()))
    if not named or not all(name in campaign.open_runs for name in named):
        return said.reply("which-run", open=", ".join(list(campaign.open_runs)[:30]))
    if any(campaign.open_runs[name].purpose in ("baseline", "certify") for name in named):
        return said.reply("run-is-needed")
    return [events.CancelRequested(run=name, comment=said.comment.id) for name in named]


def idea(said: Said) -> Response:
    if not said.running:
        return said.not_running()
    if not (text := said.text.strip()):
        return said.reply("which-idea")
    return [events.GuidanceReceived(comment=said.comment.id, author=said.by.login, text=f"An idea to try: {text}")]
