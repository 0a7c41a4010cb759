"""Every parser that we wrote: a sample that it reads, and the one way in which it may refuse other text."""

import asyncio
import contextlib
import json
import math
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from cluster_runner import gpus, trace
from cluster_runner.job import Resources
from cluster_runner.partitions import Partition
from cluster_runner.process import Reply
from cluster_runner.site import Site
from cluster_runner.slurm import load, options, probe, replies
from cluster_runner.ssh import enrolment, fetching, framing
from cluster_runner.ssh.transport import Cut
from cluster_runner.workstation import survey
from labhand import brief
from labhand.agents import curves, loose_json
from labhand.agents.gateway import streams
from labhand.agents.harnesses import claude_code, codex, opencode, pi
from labhand.client import address
from labhand.coordinator import monitoring
from labhand.github import speech
from labhand.lab import cluster_loading, secrets
from labhand.lab.model import LabFile
from labhand.reading import formulas, quantities, settings
from labhand.reading.problems import Refused
from labhand.reading.validation import validate
from labhand.reading.yaml_text import load_yaml
from labhand.rules import claims, reruns, results
from labhand.search import config_file
from labhand.setup import pin
from labhand.toolshed import entry
from labhand.views import pages
from tests import toy

ASKED = brief.parse(toy.brief(toy.SEARCH, monitor="flash")).brief
BY_PATTERN = brief.parse(toy.brief(toy.SEARCH, metric=r"{name: loss, goal: min, pattern: 'loss=(\S+)'}")).brief
RICH = toy.SEARCH | {"guard": "[{name: a, within: 1%}]", "monitor": r"'s (?P<step>\d+)'", "protect": "[a, 'b c']"}
FORM = "### What should be done?\n\nIt.\n\n### Budget in dollars\n\n$5\n\n### More settings\n\n```yaml\nslots: 2\n```"
LAB = "members: [ada]\nagents: {default: {model: 'openai:x'}}\nbudget: {usd: 5}\nnever: [{person: a}]\nsecrets: {}"
CLUSTER = (
    "kind: slurm\nroot: /a\npartitions: [{name: g, gpus: [{type: a, per_node: 4}]}]\nsbatch_options: [--comment=a]"
)
SINFO = "n1|gpu*|up|mixed|2/6/0/8|1000|200|gpu:a100:4(S:0)|gpu:a100:1(IDX:0)\n"
SQUEUE = "gpu|RUNNING|1:00|gres/gpu:a100:1|None\ngpu,cpu|PENDING|1-00:00:00|N/A|Priority\n"
HOLDS = "labhand-hold:a:1:0:GPU-1:99 labhand-wait:b:1:0:1:a100:60:1.5"


@dataclass(frozen=True)
class Parser:
    read: Callable[[str], object]
    sample: str
    refusal: type[Exception] | tuple[()] = ()

    def survives(self, text):
        with contextlib.suppress(self.refusal):
            self.read(text)


def _brief(text):
    reading = brief.parse_issue(text)
    brief.looks_like_brief(text)
    if reading.problems:
        raise Refused(reading.problems)
    return reading.brief.model_dump_json()


def _lab(text):
    document = load_yaml(text, "lab.yaml", names_under=["secrets"])
    document.data["secrets"] = secrets.read(document)
    return validate(LabFile, document) and not document.problems


def _cluster(text):
    file = cluster_loading.combine([load_yaml(CLUSTER, "pack"), load_yaml(text, "lab")], None, [])
    return file and file.site("c")


def _finite(parse):
    def read(text):
        value = parse(text)
        assert math.isfinite(value)
        return value

    return read


def _formula(text):
    formula = formulas.rule(text)
    numbers = {owner: {name: 2.0 for _, name in formula.names} for owner in formula.owners}
    with contextlib.suppress(formulas.Undefined):
        formula.holds(numbers)
    assert formulas.rule(text).names == formula.names
    return str(formula)


def _metrics(asked, content, log):
    found = results.metrics(asked, content, log, 1.0)
    assert "loss" in found and all(map(math.isfinite, found.values()))
    return found


def _progress(text):
    return [curves.table(*curve) for curve in curves.parse([text.encode()], str).curves.items()]


def _config(text):
    edited = config_file.edit(text.encode(), {"a.b": 0.5}, is_json=False)
    assert config_file.edit(edited, {"a.b": 0.5}, is_json=False) == edited
    return edited


def _load(text):
    found = load.parse(text, text)
    return found.stock(), found.default_partition(), found.wait(Resources(1, 1, None, 100, 60), None)


def _survey(text):
    """Any user of a workstation can put words among the holds."""
    parts = ["", "0", "", "0", "all", "CPUs: 2\nMemTotal: 2048 kB", "1.5", text.replace("\0", "")]
    return survey.parse("\0".join(parts), Site("w", "workstation", Path()))[0].tickets


def events_in(*chunks):
    async def chunked():
        for chunk in chunks:
            yield chunk

    async def collected():
        return [event async for event in streams.events_in(chunked())]

    return asyncio.run(collected())


def _notes(harness, event):
    return Parser(lambda text: list(harness.notes(loose_json.parse_object(text) or {})), json.dumps(event))


PARSERS = {
    # What people type
    "brief": Parser(_brief, toy.brief(RICH), Refused),
    "sweep": Parser(_brief, toy.brief(toy.TASK, kind="sweep", run="a {x}", grid="{x: [1, b]}", repeats="2"), Refused),
    "form": Parser(_brief, FORM, Refused),
    "lab": Parser(_lab, LAB, Refused),
    "cluster": Parser(_cluster, CLUSTER, Refused),
    "toolshed": Parser(
        lambda text: entry.parse(text, "", ""), "kind: data\nsummary: a\nversion: 1\nat: {c: /a}", Refused
    ),
    "config": Parser(_config, "# c\na: {b: &x 1, c: [*x, 'd']}\n", config_file.BadConfig),
    "number": Parser(_finite(quantities.parse_number), "1.5e-4", ValueError),
    "count": Parser(_finite(quantities.parse_count), "2.5k", ValueError),
    "dollars": Parser(_finite(quantities.parse_dollars), "$12.50", ValueError),
    "percentage": Parser(_finite(quantities.parse_percentage), "0.5%", ValueError),
    "memory": Parser(_finite(quantities.parse_memory), "8 GiB", ValueError),
    "duration": Parser(_finite(quantities.parse_hours), "1d 30 min", ValueError),
    "formula": Parser(_formula, "not a.x > 2 * sd(b['y'], z) ** -1 or log(z) <= 1", ValueError),
    "comment": Parser(speech.read, "<!-- a -->\n@labhand /budget runs=5\n\nOn Monday, a@b.c wrote:\n> `x`"),
    "settings": Parser(settings.only, "runs = 2k, deadline: 1 day and 2 h a='b c'", ValueError),
    "run names": Parser(reruns.named_in, "r4, r7", ValueError),
    "sbatch option": Parser(options.objection, "--time=1"),
    "ssh address": Parser(enrolment.Address.parse, "ssh://ada@[::1]:22"),
    "issue address": Parser(lambda text: address.issue(text, "a/b"), "a/b#12", Refused),
    "pin": Parser(pin.read, f"# a\nhttps://example.org/a@{'0' * 40}\n"),
    "board": Parser(pages.board_facts, '<!-- labhand-data {"a": [1]} -->'),
    # What jobs and agents write
    "results": Parser(lambda text: _metrics(ASKED, text.encode(), ""), '{"loss": 1e-4, "a": [1]}', results.Incomplete),
    "log": Parser(lambda text: _metrics(BY_PATTERN, None, text), "loss=2\r\nloss=1e-3\n", results.Incomplete),
    "monitor": Parser(lambda text: monitoring.matches(ASKED.monitor.regex, text.encode()), " 1 2.0E-10 4.0E-10\n"),
    "progress": Parser(_progress, '{"step": 1, "loss": NaN}\n{"step": 2, "loss": 0.5}\n'),
    "claim": Parser(lambda text: list(claims.parts(text, {})), "1. RK4 gains 2.5% {x}", ValueError),
    "events": Parser(lambda text: events_in(text.encode()), "event: a\r\ndata: {}\n\n"),
    "claude code": _notes(claude_code, {"type": "assistant", "message": {"content": [{"type": "text", "text": "a"}]}}),
    "codex": _notes(codex, {"type": "item.completed", "item": {"type": "agent_message", "text": "a"}}),
    "opencode": _notes(opencode, {"type": "text", "part": {"type": "text", "text": "a"}}),
    "pi": _notes(
        pi, {"type": "message_end", "message": {"role": "assistant", "content": [{"type": "text", "text": "a"}]}}
    ),
    # What machines answer
    "sbatch": Parser(lambda text: replies.submission(Reply(0, text, text)), "12;hpc\n"),
    "squeue": Parser(replies.rows, "12|CANCELLED by 1|n1|100|Unknown|0:15|a|b\n"),
    "gres": Parser(replies.gpus, "gpu:a100:4(S:0,1),gpu:(null):2(IDX:0-1)"),
    "time limit": Parser(replies.seconds, "1-12:00:00"),
    "load": Parser(_load, SINFO + SQUEUE),
    "sinfo": Parser(probe.partitions, "gpu*|up|2-00:00:00|8+|1000|gpu:a100:4\n"),
    "sharing": Parser(lambda text: probe.with_nodes(Partition("gpu"), text, text).nodes, "gpu|40|1-16|EXCLUSIVE\n"),
    "trace": Parser(lambda text: trace.parse("1 n 5\n", text).own_outcome(), "start a 5\nexit 0 9\nend exited 9\n"),
    "nvidia-smi": Parser(gpus.parse, "0, GPU-1, 10, [N/A], A100, Disabled\n"),
    "survey": Parser(_survey, HOLDS),
    "ssh answer": Parser(lambda text: framing.answer(text.encode(), b"", "M"), "hi Mout\nM 0 M", Cut),
    "listing": Parser(lambda text: fetching._sizes(f"2\n{text}".encode())[0], " 5 run/out/a b\n 5 total\n"),
}
