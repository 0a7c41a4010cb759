"""Every credential holds a marker, and an agent and its job look for them in all that this test has set up."""

import base64
import json
import os
import re
import shlex
import subprocess
from pathlib import Path

import pytest

from tests import scripts, toy
from tests.on_github.test_over_ssh import far
from tests.standins.model import call

__all__ = ["far"]
pytestmark = pytest.mark.slow

VARIABLES = ("TEST_MODEL_KEY", "LABHAND_RECORD_KEY", "LABHAND_WEBHOOK_SECRET", "GH_TOKEN", "THE_WANDB_KEY", "OTHER")
PLANTED = {name: f"marker-{name.lower()}-0123456789" for name in VARIABLES}


def looking(*places):
    """Prints its variables, those of the processes that it sees, and those files. As base64, which nothing redacts."""
    read = f"find {shlex.join(map(str, places))} -type f -size -99k -exec cat {{}} +"
    return f"{{ env; cat /proc/[0-9]*/environ /proc/[0-9]*/cmdline; {read}; }} 2>/dev/null | base64 -w 0"


def middle_line(key):
    return key.splitlines()[5]


def test_no_credential_reaches_a_turn_a_job_or_a_record_but_the_job_that_it_was_granted_to(lab, far, tmp_path):
    ssh_key = Path(os.environ["LABHAND_TESTBED"], "ssh/client_key")
    key_file = toy.write(tmp_path, {"app.pem": lab.hub.app_private_key}) / "app.pem"
    look = looking(key_file, ssh_key, far.config, lab.folder, lab.log, far.root / "lab", far.root / "campaigns")
    secrets = {"WANDB_API_KEY": "THE_WANDB_KEY", "NOT_ASKED_FOR": "OTHER"}
    lab.settings["secrets"] = {name: {"from": source, "projects": ["lab/toy"]} for name, source in secrets.items()}
    lab.settings["wandb"] = {"entity": "ml", "base_url": lab.model.url}
    lab.model._key, said = PLANTED["TEST_MODEL_KEY"], []

    def script(turn):
        said.append(turn.prompt)
        if scripts.is_critic(turn):
            yield call("verdict", accept=True, reasons="It looked.")
        elif ": complete" in turn.prompt:
            said.append((yield call("digest", run="r1")))
            yield call("finish", summary="Done.")
        else:
            said.append((yield call("shell", command=f"{look} >seen-by-turn")))
            yield call("propose", title="Look", rationale="To see.")
            yield call("run", candidate="c1", command=f'echo "$WANDB_API_KEY"; {look} >"$LABHAND_OUT/.seen"')

    lab.script = script
    lab.with_project().start(**PLANTED, LABHAND_APP_KEY=str(key_file))
    granted = lab.open_issue(toy.brief(toy.TASK, secrets="WANDB_API_KEY")).reaches("in-review")
    plain = lab.open_issue(toy.brief(toy.TASK)).reaches("in-review")
    lab.stop()

    markers = {**PLANTED, "App key": middle_line(lab.hub.app_private_key), "SSH key": middle_line(ssh_key.read_text())}

    def found_in(*texts):
        text = "\n".join(texts)
        return {name for name, marker in markers.items() if marker in text} | set(re.findall(r"ghs_\w{20}", text))

    def decoded(encoded):
        text = base64.b64decode(encoded).decode(errors="replace")
        assert "PATH=" in text
        return text

    for issue, allowed in ((granted, {"THE_WANDB_KEY"}), (plain, set())):
        [seen] = far.root.glob(f"runs/{issue.campaign.opened.id}/*-1/run/out/.seen")
        assert found_in(decoded(seen.read_text())) == allowed
        assert found_in(decoded(lab.repo.git("show", f"{issue.pull.head_sha}:seen-by-turn"))) == set()
    threads = [post.body for one in lab.repo.threads.values() for post in (one, *one.comments)]
    kept = [file for top in (lab.disk, far.root) for file in top.rglob("*") if file.is_file()]
    pushed = subprocess.run(
        ["git", "-C", lab.repo.path, "cat-file", "--batch-all-objects", "--batch"], capture_output=True, check=True
    )
    assert any("[redacted]" in text for text in said)
    assert found_in(json.dumps(said), *threads, lab.log.read_text(), pushed.stdout.decode(errors="replace")) == set()
    assert {str(file) for file in kept if found_in(file.read_text(errors="replace"))} == set()
