"""Scripted agents. Each knows only what a model would: its prompt and its tools' replies."""

import json
import re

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
