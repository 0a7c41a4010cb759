"""Scripted agents. Each knows only what a model would: its prompt and its tools' replies."""

import json
import re
from itertools import islice

from tests.standins.model import call


def lab_file(model, **more):
    agent = {"model": "openai:scripted", "base_url": f"{model.url}/v1", "key_env": "TEST_MODEL_KEY"}
    return json.dumps({"agents": {"default": agent}, **more})


def is_critic(turn):
    return "verdict" in turn.tools


def candidate_in(reply):
    return re.search(r"candidate (c\d+)", reply)[1]


def candidates_in(turn):
    return re.findall(r"^- (c\d+), ", turn.prompt, re.MULTILINE)


def try_config(title="Move x", rationale="It is nearer the minimum.", **config):
    yield call("write_file", path="config.json", content=json.dumps(config) + "\n")
    proposed = yield call("propose", title=title, rationale=rationale)
    return (yield call("run", candidate=candidate_in(proposed)))


def team(ideas, implement, think=lambda: None, at_once=10):
    """An analyst who suggests `ideas` several at a time, a lead who keeps their order, and a critic who accepts."""
    ideas = iter(ideas)

    def script(turn):
        think()
        if is_critic(turn):
            yield call("verdict", accept=True, reasons="It only changes a setting.")
        elif "rank" in turn.tools:
            yield call("rank", order=re.findall(r"^- (i\d+), (?:queued|suggested)", turn.prompt, re.MULTILINE))
        elif "suggest" in turn.tools:
            for title in islice(ideas, at_once):
                yield call("suggest", title=title, rationale="It may be nearer the minimum.")
        elif given := re.search(r"^## Your idea, i\d+: (.*)", turn.prompt, re.MULTILINE):
            yield from implement(given[1])

    return script


def tries(*values):
    """An implementer who tries one x in each turn, and a critic who accepts."""

    def script(turn):
        if is_critic(turn):
            yield call("verdict", accept=True, reasons="It only changes a setting.")
        elif (tried := len(candidates_in(turn))) < len(values):
            yield from try_config(f"Set x to {values[tried]}", x=values[tried])
        else:
            yield call("finish", summary="Nothing is left to try.")

    return script
