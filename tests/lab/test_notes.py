import re

import pytest

from tests import toy
from tests.campaigns.conftest import Bench
from tests.scripts import candidate_in, is_critic
from tests.standins.model import call

JOB = """\
echo '{"step": 40}' >$LABHAND_OUT/progress.jsonl
echo loss is NaN
until [ -e gate/open ]; do sleep 0.05; done
"""


@pytest.mark.slow
def test_agents_get_the_sites_notes_and_the_digest_of_a_run_under_way(tmp_path, bubblewrap):
    bench, prompts, digests = Bench(tmp_path), [], []
    site = f"kind: workstation\nroot: {tmp_path}/root\nnotes: Read archives, not folders.\n"
    toy.write(bench.lab, {"clusters/desk.yaml": site})

    def script(turn):
        prompts.append(turn.prompt)
        if is_critic(turn):
            yield call("verdict", accept=True, reasons="Fine.")
        elif digests:
            yield call("finish", summary="Done.")
        else:
            yield call("write_file", path="job.sh", content=JOB)
            candidate = candidate_in((yield call("propose", title="Add a job", rationale="It reports.")))
            run = re.search(r"r\d+", (yield call("run", candidate=candidate, command="sh job.sh")))[0]
            toy.eventually(lambda: any(log.read_text() for log in tmp_path.glob("root/runs/*/*/run.log")))
            digests.append((yield call("digest", run=run)))
            (bench.project / "gate/open").touch()

    status = bench.run(script, toy.brief(toy.TASK, data="gate"), {"gate/keep": ""})

    assert status["verdict"] == "accepted"
    assert all("notes on cluster desk\n\nRead archives, not folders." in prompt for prompt in prompts)
    assert all(part in digests[0] for part in ("It has not ended", "1 NaN", '{"step": 40}', "loss is NaN"))
