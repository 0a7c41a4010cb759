import sys

import click

from labhand.cli import common, remote

wait_option = click.option(
    "--wait",
    type=click.FloatRange(min=0),
    default=15,
    show_default=True,
    metavar="SECONDS",
    help="How long to wait for the lab's answer.",
)


@click.command(epilog=remote.ISSUE_HELP)
@remote.issue_argument
@click.argument("text", nargs=-1, required=True)
@wait_option
@remote.repo_option
@common.json_option
def steer(issue: str, text: tuple[str, ...], wait: float, repo: str | None, as_json: bool) -> None:
    """Give guidance to a campaign's agents.

    It changes no rule or budget. With - for TEXT, it is read from standard input.
    """
    from labhand.client import steering

    with common.refusals(as_json):
        body = steering.guidance(sys.stdin.read() if text == ("-",) else " ".join(text))
    send(body, issue, wait, repo, as_json)


def _command(name: str, summary: str) -> click.Command:
    @click.command(name, help=summary, epilog=remote.ISSUE_HELP)
    @remote.issue_argument
    @wait_option
    @remote.repo_option
    @common.json_option
    def command(issue: str, wait: float, repo: str | None, as_json: bool) -> None:
        send(f"/{name}", issue, wait, repo, as_json)

    return command


pause = _command("pause", "Start nothing new in a campaign; jobs under way go on.")
resume = _command("resume", "Carry on with a paused campaign.")
stop = _command("stop", "End a campaign for good, and cancel its jobs.")


def send(body: str, issue: str, wait: float, repo: str | None, as_json: bool) -> None:
    from labhand.client import steering

    with common.refusals(as_json):
        seen, board = remote.find(issue, repo)
        comment = steering.post(board.hub, seen, body)
        notes = [*board.wake(), board.upgrade()]
        answer, reply = steering.answer(board.hub, seen.address, comment, wait)
    what = body.partition("\n")[0] if body.startswith("/") else "the guidance"
    words = {
        "accepted": f"The lab has taken {what}.",
        "declined": f"The lab declined {what}. {reply}",
        "drafted": reply or "",
        "sent": f"Posted {what}; the lab has not answered yet. It heeds members only.\n{comment['html_url']}",
    }
    result = {"campaign": str(seen.address), "comment": comment["html_url"], "answer": answer, "reply": reply}
    remote.finish(result, words[answer], notes, as_json)
    sys.exit(common.FAILED if answer == "declined" else 0)
