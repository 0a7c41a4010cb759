import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from ruamel.yaml import YAML

from labhand.search.config_file import BadConfig, edit

CONFIG = """\
# Résumé of the model 🙂
model:
  width:   64    # aligned
  name: 'base'
  layers: [2, 4]
optimizer: {lr: &lr 1.0e-3, kind: adam}
warmup.lr: *lr
zip: 010
"""

values = st.none() | st.booleans() | st.integers() | st.floats(allow_nan=False, allow_infinity=False) | st.text()
keys = st.text("abcé_ ", min_size=1, max_size=5)


def typed(value):
    return json.dumps(value)  # tells 1 from 1.0 and true, and keeps the order of keys


@pytest.mark.parametrize(("start", "newline"), [("", "\n"), ("\ufeff", "\r\n")])
def test_only_the_values_own_characters_change(start, newline):
    changes = {"model.width": 128, "model.name": "big", "model.layers.1": 8, "optimizer.lr": 1e-5}
    expected = CONFIG.replace("64", "128").replace("'base'", '"big"').replace("4]", "8]").replace("e-3", "e-05")

    edited = edit((start + CONFIG).replace("\n", newline).encode(), changes, is_json=False)

    assert edited.decode() == (start + expected).replace("\n", newline)


def test_an_anchor_stays_after_a_tag_too():
    assert edit(b"a: !!float &a 1\nb: *a", {"a": 0.5}, is_json=False) == b"a: !!float &a 0.5\nb: *a"


@settings(deadline=None)
@given(values | st.sampled_from(["no", "On", "010", "1e3", "a: b", "~", "null", "", "1:30", "a,b", "\x85\x7f"]))
def test_a_yaml_value_keeps_its_type(value):
    edited = edit(b"a: {b: 1, c: 2}  # kept\n", {"a.b": value}, is_json=False)

    for version in ((1, 1), (1, 2)):
        yaml = YAML(typ="safe", pure=True)
        yaml.version = version
        assert typed(yaml.load(edited)) == typed({"a": {"b": value, "c": 2}})
    assert edited.endswith(b"  # kept\n")


@settings(deadline=None)
@given(st.dictionaries(keys, values, min_size=1), values, st.sampled_from([None, 2, "\t"]), st.booleans(), st.data())
def test_json_keeps_its_order_types_and_layout(config, value, indent, escaped, data):
    def written(inner):
        return json.dumps({"top": inner}, indent=indent, ensure_ascii=escaped).encode()

    key = data.draw(st.sampled_from(sorted(config)))

    edited = edit(written(config), {f"top.{key}": value}, is_json=True)

    assert typed(json.loads(edited)) == typed({"top": config | {key: value}})
    assert edited.count(b"\n") == written(config).count(b"\n")


@pytest.mark.parametrize(
    ("content", "names", "problem"),
    [
        (CONFIG.encode(), ["model.depth"], "no model.depth. It has model.width, model.name"),
        (CONFIG.encode(), ["model.layers"], "not a single value"),
        (CONFIG.encode(), ["optimizer.lr", "warmup.lr"], "aliases of one value"),
        (b"a:\n", ["a"], "not a single value"),
        (b"a: {b: 1}\nc: 2\na: {b: 3}", ["a.b"], "a is there again on line 3"),
        (b'a: "\\U99999999"', ["a"], "impossible escape"),
        (b"", ["a"], "no keys"),
        (b"a: 1\nb: c: 2", ["a"], "line 2 cannot be read"),
        (b"a: \0", ["a"], "cannot be read"),
        ("a: é".encode("latin-1"), ["a"], "not UTF-8"),
    ],
)
def test_what_cannot_be_edited_is_refused(content, names, problem):
    with pytest.raises(BadConfig, match=problem):
        edit(content, dict.fromkeys(names, 1), is_json=False)
