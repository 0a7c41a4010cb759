"""Writes the samples of today's format. Run it once for each new format, and never again for one that was released.

python -m tests.records.make
"""

import json
import shutil
import tarfile
import typing
from pathlib import Path

from pydantic import BaseModel

from labhand.record.events import FORMAT, Entry
from tests import scripts, toy
from tests.campaigns.conftest import Bench
from tests.standins.model import call
from tests.verification.conftest import CAMPAIGNS, COMMON, FILES

HERE, SCRATCH = Path(__file__).parent, Path("/tmp/samples")
KEPT = (".labhand-state", "record", "code.git", "issue.md", "pull-request.md", "result.patch")


def worker(turn):
    if scripts.is_critic(turn):
        yield call("verdict", accept=True, reasons="It is there.", objections=["One size is few."])
    elif ": complete" in turn.prompt:
        yield call("write_file", path="notes.md", content="Measured.\n")
        yield call("finish", summary="The loss is {r1.loss}.")
    else:
        yield call("run", candidate="baseline", command="python3 measure.py 3")


def shape(annotation=Entry, found=None):
    """Every model in the journal, with each field's name and the words that it may hold."""
    found = {} if found is None else found
    if isinstance(annotation, type) and issubclass(annotation, BaseModel) and annotation.__name__ not in found:
        found[annotation.__name__] = [
            " ".join([name, *_words(one.annotation)]) for name, one in annotation.model_fields.items()
        ]
        for field in annotation.model_fields.values():
            shape(field.annotation, found)
    for part in typing.get_args(annotation):
        shape(part, found)
    return dict(sorted(found.items()))


def _words(annotation):
    parts = typing.get_args(annotation)
    return (
        list(parts)
        if typing.get_origin(annotation) is typing.Literal
        else [word for one in parts for word in _words(one)]
    )


def anonymous(entry):
    entry.uname = entry.gname = ""
    return entry


def main():
    (folder := HERE / f"format-{FORMAT}").mkdir()
    (folder / "shape.json").write_text(json.dumps(shape(), indent=1) + "\n")
    for kind, (script, settings) in (CAMPAIGNS | {"task": (worker, {"kind": "task"})}).items():
        bench = Bench(SCRATCH / kind)
        print(kind, bench.run(script, toy.brief(COMMON | settings), FILES)["verdict"])
        with tarfile.open(folder / f"{kind}.tar.gz", "w:gz") as archive:
            for name in (name for name in KEPT if (bench.state / name).exists()):
                archive.add(bench.state / name, name, filter=anonymous)
    shutil.rmtree(SCRATCH)


if __name__ == "__main__":
    main()
