import secrets

from .clients import Checkout

WORKFLOW = {".github/workflows/ci.yml": "on: push\n"}


def test_a_push_is_logged_with_the_refs_that_it_moved(hub, repo, checkout):
    assert (checkout.path / "train.py").read_text() == "lr = 0.1\n"
    commit = checkout.commit({"a": "1"})

    checkout.git("push", "origin", "HEAD:refs/heads/record", "HEAD:refs/labhand/1")
    checkout.git("push", "origin", ":refs/heads/record")

    assert repo.git("rev-parse", "refs/labhand/1") == commit
    assert [(push.repo, push.refs) for push in hub.pushes] == [
        ("lab/digits", ["refs/heads/record", "refs/labhand/1"]),
        ("lab/digits", ["refs/heads/record"]),
    ]


def test_takes_chunked_pushes_and_gzipped_fetches(tmp_path, repo, checkout):
    commits = [checkout.commit({"noise": secrets.token_hex(2**20)})]
    commits += [checkout.git("commit-tree", "HEAD^{tree}", "-p", "HEAD", "-m", str(n)) for n in range(30)]
    other = Checkout(tmp_path / "other", checkout.token)

    checkout.git("push", "origin", *(f"{commit}:refs/heads/{n}" for n, commit in enumerate(commits)))
    other.git("clone", repo.clone_url, ".")

    assert "Transfer-Encoding: chunked" in checkout.trace_file.read_text()
    assert "Content-Encoding: gzip" in other.trace_file.read_text()
    assert other.git("rev-parse", "origin/30") == commits[30]


def test_reading_and_pushing_follow_the_role(hub, tmp_path, repo):
    def person(login):
        return Checkout(tmp_path / str(login), login and hub.add_user(login))

    anonymous, reader = person(None), person("rita")
    assert "could not read Username" in anonymous.refusal("clone", repo.clone_url, ".")
    assert "not found" in person("sam").refusal("clone", repo.clone_url, ".")
    reader.git("clone", repo.clone_url, ".")
    reader.commit({"a": "1"})
    assert "403" in reader.refusal("push")

    repo.private = False
    anonymous.git("clone", repo.clone_url, ".")
    assert "could not read Username" in anonymous.refusal("push", "origin", "HEAD:refs/heads/mine")
    assert hub.pushes == []


def test_an_expired_or_read_only_token_cannot_push(hub, checkout, new_token):
    checkout.commit({"a": "1"})
    hub.expire_tokens()
    checkout.refusal("push")
    assert hub.requests[-1].status == 401

    checkout.token = new_token(permissions={"contents": "read"})
    assert "403" in checkout.refusal("push")


def test_the_app_needs_the_workflows_permission_even_for_a_change_since_undone(hub, checkout, new_token):
    checkout.commit(WORKFLOW)
    checkout.git("revert", "--no-edit", "HEAD")
    assert "`.github/workflows/ci.yml` without `workflows` permission" in checkout.refusal("push")
    assert hub.pushes == []

    hub.app_permissions["workflows"] = "write"
    checkout.token = new_token()
    checkout.git("push")


def test_the_app_may_merge_in_a_workflow_that_a_person_pushed(hub, checkout, branch, new_token):
    checkout.git("checkout", "origin/main")
    checkout.commit(WORKFLOW)
    checkout.token = hub.add_user("ada")
    checkout.git("push", "origin", "HEAD:main")

    checkout.token = new_token()
    checkout.git("checkout", branch)
    checkout.git("merge", "--no-edit", "origin/main")
    checkout.git("push", "origin", branch)

    assert hub.pushes[-1].refs == ["refs/heads/tuned"]


def test_refuses_large_files_and_the_refs_of_pull_requests(hub, checkout):
    assert "hidden ref" in checkout.refusal("push", "origin", "HEAD:refs/pull/1/head")

    hub.limits.file_bytes = 100
    checkout.commit({"weights.bin": "x" * 101})
    assert "weights.bin exceeds" in checkout.refusal("push")
