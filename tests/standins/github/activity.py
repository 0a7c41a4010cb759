"""What follows when a ref moves, whether by a push, a merge or the API."""

from dataclasses import dataclass
from typing import NamedTuple

from .objects import ABSENT, is_ancestor


class Push(NamedTuple):
    time: int
    repo: str
    refs: list


@dataclass
class Activity:
    id: int
    time: int
    login: str
    ref: str
    before: str
    after: str
    type: str


def pushed(repo, login, moves):
    """`moves` are (ref, before, after). Only git's own pushes are in the log of pushes."""
    repo.world.pushes.append(Push(repo.world.now(), repo.full_name, sorted(ref for ref, _, _ in moves)))
    moved(repo, login, moves)


def moved(repo, login, moves, type=None):
    world = repo.world
    repo.pushed_at = world.now()
    for ref, before, after in moves:
        move = Activity(next(world.ids), world.now(), login, ref, before, after, type or type_of(repo, before, after))
        if ref.startswith("refs/heads/"):
            repo.activity.append(move)
        if ref.startswith(("refs/heads/", "refs/tags/")):
            world.announce(repo, "push", login, move=move)
    follow_branches(repo, login)


def type_of(repo, before, after):
    if ABSENT in (before, after):
        return "branch_creation" if before == ABSENT else "branch_deletion"
    return "push" if is_ancestor(repo, before, after) else "force_push"


def follow_branches(repo, login=None):
    if still_open := [pull for pull in repo.pulls.values() if pull.state == "open"]:
        refs = repo.refs()
        for pull in still_open:
            pull.follow(refs, login)
