import json

from hypothesis import given
from hypothesis import strategies as st

from labhand.brief import Brief, looks_like_brief, parse
from labhand.brief.model import Settings
from tests.brief.samples import text_with

numbers = st.floats(-1e9, 1e9)
names = st.text("abcXYZ019_./é", min_size=1, max_size=8).map(lambda name: f"'{name}'")
choices = st.lists(st.sampled_from(["2", "'2'", "1e-4", "'1e-4'", "true", "no", "010", "~"]), min_size=1, unique=True)


def typed(template, *parts):
    return st.tuples(*parts).map(lambda values: template % values)


parameters = st.one_of(
    typed("{choices: [%s]}", choices.map(", ".join)),
    typed("{low: %s, high: %s}", st.integers(-9, 0) | st.floats(-9, 0), st.integers(1, 9) | st.floats(1, 9)),
)
valid_keys = st.fixed_dictionaries(
    {"metric": typed("{name: %s, goal: max, target: %r}", names, numbers)},
    optional={
        "guard": typed("{name: %s, at_least: %r, within: %r%%}", names, numbers, st.floats(0, 100)),
        "budget": typed("{gpu_hours: %r, tokens: %dk, deadline: %rh}", *[st.floats(1, 999)] * 3),
        "resources": typed("{mem: %rGB, cpus: %d}", st.floats(0.001, 999), st.integers(1, 64))
        | typed("{time: %rs}", st.floats(0.001, 3600)),
        "env": st.just("uv") | typed("{conda: %s}", names),
        "protect": names,
        "base": names,
        "search": typed("{space: {%s: %s}, args: '{name}={value}'}", names, parameters),
    },
)


@given(valid_keys)
def test_the_normal_form_reads_back_as_the_same_brief(keys):
    reading = parse(text_with(**keys))
    assert reading.problems == []
    stored = reading.brief.model_dump_json()

    from_record = Brief.model_validate(json.loads(stored))
    assert from_record == reading.brief
    assert from_record.model_dump_json() == stored

    front_matter = reading.brief.model_dump_json(exclude={"title", "prose"})
    assert parse(f"---\n{front_matter}\n---\n{reading.brief.prose}").brief == reading.brief


def test_the_normal_form_is_spelt_as_people_type():
    text = text_with(resources="{mem: 8192M, time: 90 min}", env="{conda: ml}", guard="{name: a, within: .70 %}")
    dump = parse(text).brief.model_dump(mode="json")
    assert (dump["resources"]["mem"], dump["resources"]["time"]) == ("8GB", "1h 30m")
    assert (dump["env"], dump["guard"][0]["within"]) == ({"conda": "ml"}, "0.7%")


inner_keys = st.sampled_from(
    ["name", "goal", "space", "low", "high", "step", "choices", "file", "args", "conda", "kind", "time", "gpus", "a.b"]
)
anything = st.recursive(
    st.sampled_from(["", "0", "1", "-1", "1e99", "1ms", "min", "task", "uv", "a.yml", "~", "''"]),
    lambda inner: (
        st.lists(inner, max_size=3).map(lambda items: f"[{', '.join(item or '~' for item in items)}]")
        | st.dictionaries(inner_keys, inner, max_size=4).map(
            lambda pairs: f"{{{', '.join(f'{key}: {value}' for key, value in pairs.items())}}}"
        )
    ),
)


@given(st.dictionaries(st.sampled_from(list(Settings.model_fields)), anything, max_size=4))
def test_any_shape_gives_a_brief_or_problems(keys):
    reading = parse(text_with(**keys))
    assert all(problem.line and problem.key for problem in reading.problems)
    if not reading.problems:
        assert Brief.model_validate(reading.brief.model_dump(mode="json")) == reading.brief


@given(st.lists(st.sampled_from(["---", "```", "kind: task", "budget: {runs: 1}", "# a", ""]) | st.text(max_size=8)))
def test_any_text_gives_a_brief_or_problems(lines):
    text = "\n".join(lines)
    assert parse(text).problems or looks_like_brief(text)


@given(valid_keys, st.text().map(json.dumps))
def test_keys_that_are_written_out_read_back_as_the_same_brief(keys, command):
    reading = parse(text_with(**keys, setup=command))
    again = parse(f"---\n{reading.keys}---\n")
    assert again.keys == reading.keys
    assert again.brief.model_dump(exclude={"title", "prose"}) == reading.brief.model_dump(exclude={"title", "prose"})
