from importlib.resources import files

import pytest
from ruamel.yaml import YAML

from labhand.brief import BudgetDefaults, looks_like_brief, parse, parse_issue
from tests.brief.samples import TASK, brief_with, text_with

PROSE = "# Lower the loss\n\nWhy it matters."
ANSWERS = {"prose": PROSE, "metric": "val_loss", "goal": "minimize", "run": "python train.py --seed $LABHAND_SEED"}


def form(kind):
    return YAML(typ="safe").load((files("labhand") / "templates" / "forms" / f"{kind}.yml").read_text())


def rendered(kind, **answers):
    """The body that GitHub makes of a form, from answers by field id."""
    parts = []
    for field in form(kind)["body"]:
        shown = field["attributes"]
        answer = answers.pop(field["id"], shown.get("value", ""))
        if answer and "render" in shown:
            answer = f"```{shown['render']}\n{answer}\n```"
        parts.append(f"### {shown['label']}\n\n{answer or '_No response_'}")
    assert not answers
    return "\n\n".join(parts)


def optimize(**changes):
    return rendered("optimize", **ANSWERS | changes)


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_a_form_gives_the_same_brief_as_a_file(newline):
    lab = BudgetDefaults(usd=7)
    body = optimize(runs="50", gpu_hours="4", more="metric: {noise: none}\nbudget:\n  deadline: 1d")
    metric = "{name: val_loss, goal: minimize, noise: none}"

    reading = parse_issue(body.replace("\n", newline), lab)

    assert looks_like_brief(body) and reading.problems == []
    assert reading.brief == brief_with(lab, metric=metric, budget="{runs: 50, gpu_hours: 4, deadline: 1d}")


def test_a_form_that_was_edited_by_hand_gives_the_same_brief():
    body = optimize(prose="Why it matters.", runs="50").replace("### Budget in runs", "###  budget in Runs")

    assert parse_issue(f"\ufeff\n# Lower the loss\n\n{body}").brief == parse_issue(optimize(runs="50")).brief


def test_a_task_form_gives_the_same_brief_as_a_file():
    body = rendered("task", prose=PROSE, checks="`pytest -k a,b`", usd="$5")

    assert looks_like_brief(body)
    assert parse_issue(body).brief == brief_with(**TASK, checks="pytest -k a,b", budget="{usd: 5}")


@pytest.mark.parametrize("kind", ["optimize", "investigate", "falsify", "task"])
def test_a_forms_own_examples_are_a_brief(kind):
    shown = {field["id"]: field["attributes"] for field in form(kind)["body"]}
    examples = {id: each.get("placeholder") or each.get("value") or each["options"][0] for id, each in shown.items()}

    reading = parse_issue(rendered(kind, **examples))

    assert (reading.problems, reading.brief.kind, form(kind)["labels"]) == ([], kind, ["labhand"])


def test_a_pasted_brief_is_read_as_a_file_is():
    assert parse_issue(text_with()).brief == parse(text_with()).brief
    assert parse_issue(text_with(slots="many")).problems[0].source == "issue"


def test_other_forms_are_not_briefs():
    assert not looks_like_brief("### What happened?\n\nIt broke.\n\n### Command\n\nls")
    assert not looks_like_brief("### What should be done?\n\nFix the typo.")


@pytest.mark.parametrize("run", ["a: b # c", "x}, network: true", "*a", "null", "x\nnetwork: true", "### Metric"])
def test_an_answer_stays_text(run):
    brief = parse_issue(optimize(run=run)).brief

    assert (brief.run, brief.network, brief.metric.name) == (run, False, "val_loss")


@pytest.mark.parametrize("more", ["", "### More settings\n### Command\nslots: 2"])
@pytest.mark.parametrize(
    "prose",
    ["### Metric\n\naccuracy", "```\n### Command", "### More settings\n\n```yaml\nnetwork: true\n```", text_with()],
)
def test_a_heading_in_the_prose_or_a_fence_splits_nothing(prose, more):
    reading = parse_issue(optimize(prose=prose, more=more))

    assert reading.problems == []
    assert reading.brief.prose == prose.rstrip()
    assert (reading.brief.run, reading.brief.network) == (ANSWERS["run"], False)


def test_problems_name_their_lines_in_the_issue():
    body = optimize(goal="None", runs="lots", more="slots: 2\nnetwrok: true\nrun: other\nkind: task")

    problems = parse_issue(body).problems

    assert {problem.key: body.split("\n")[problem.line - 1] for problem in problems} == {
        "metric.goal": "None",
        "budget.runs": "lots",
        "netwrok": "netwrok: true",
        "run": "run: other",
        "kind": "kind: task",
    }


@pytest.mark.parametrize("more", ["protect: [a", "metric: loss", "just words"])
def test_bad_yaml_is_refused_at_its_line(more):
    body = optimize(more=more)

    assert [body.split("\n")[problem.line - 1] for problem in parse_issue(body).problems] == [more]
