"""The stand-in must itself fail loudly, or the tests that lean on it prove nothing."""

import httpx2
import pytest

from tests.standins.model import ScriptedModel, call
from tests.standins.model_formats import BadRequest

HELLO = {"role": "user", "content": "Hello."}


def ask(model, *messages):
    body = {"model": "m", "messages": messages}
    headers = {"authorization": "Bearer sk-test"}
    return httpx2.post(model.url + "/v1/chat/completions", json=body, headers=headers, trust_env=False).json()


def test_an_exception_in_a_script_reaches_the_test():
    with pytest.raises(ZeroDivisionError), ScriptedModel(lambda turn: 1 / 0) as model:
        ask(model, HELLO)


def test_a_call_must_be_answered():
    def script(turn):
        yield call("propose")

    with pytest.raises(BadRequest, match="no result"), ScriptedModel(script) as model:
        ask(model, HELLO, ask(model, HELLO)["choices"][0]["message"], HELLO)
