"""Opens an issue once, however often it is asked to."""

from datetime import UTC, datetime

from labhand.github.api import Json
from labhand.github.identity import Repository

CLOCK_SKEW = 24 * 3600


async def once(repository: Repository, mark: str, title: str, body: str, not_before: float) -> Json:
    """`mark` is an HTML comment, which ends the issue's text and by which it is found again."""
    api, path = repository.api, f"{repository.path}/issues"
    since = datetime.fromtimestamp(not_before - CLOCK_SKEW, UTC).strftime("%Y-%m-%dT%H:%M:%SZ")
    async for found in api.each(path, state="all", creator=repository.bot, since=since, direction="asc"):
        if (found["body"] or "").rstrip().endswith(mark):
            return found
    return await api.write("POST", path, {"title": title, "body": f"{body}\n\n{mark}"})
