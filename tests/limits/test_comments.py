from dataclasses import fields
from types import SimpleNamespace

import pytest

from labhand.github import commands, speech
from labhand.reading import settings
from labhand.views import pages


def test_a_comment_past_the_limit_gets_a_reply_and_is_not_read(capped):
    with capped():
        command = speech.read("/stop\n" + "- x\n" * 1_000_000)

    unused = dict.fromkeys(field.name for field in fields(commands.Said))
    said = commands.Said(**unused | {"comment": SimpleNamespace(id=1), "by": SimpleNamespace(login="ada")})
    [answer] = commands.respond(command.name, said)
    assert "a comment has at most 65,536 characters" in pages.reply(answer, None)
    assert speech.read("x" * speech.LONGEST) == speech.Guidance("x" * speech.LONGEST)


@pytest.mark.slow
@pytest.mark.parametrize("piece", ["a", " ", ".", ", ", "a-", '"', " 1", " and"])
@pytest.mark.parametrize("start", ["", "runs=1 ", "runs=", "inherit=a"])
def test_the_longest_settings_are_read_or_refused(capped, start, piece):
    text = (start + piece * speech.LONGEST)[: speech.LONGEST] + " x y=1"
    for read in (settings.only, lambda text: settings.leading(text, lists=["inherit"])[0]):
        with capped(seconds=1):
            try:
                assert len(read(text)) <= 2
            except ValueError as error:
                assert len(str(error)) < 200
