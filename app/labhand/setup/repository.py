"""A repository on GitHub, whose files are read at one commit and changed by one commit."""

import base64
from collections.abc import Mapping
from functools import cached_property

from labhand.client.hub import Hub, HubError, Json
from labhand.reading.problems import Fault
from labhand.setup.steps import Steps


class Repository:
    """One that does not exist reads as empty, which is how a dry run sees what it would create."""

    def __init__(self, hub: Hub, name: str) -> None:
        self.hub, self.found = hub, hub.find(f"/repos/{name}")
        self.name: str = self.found["full_name"] if self.found else name

    @property
    def path(self) -> str:
        return f"/repos/{self.name}"

    @property
    def facts(self) -> Json:
        assert self.found
        return self.found

    @property
    def branch(self) -> str:
        return str(self.facts["default_branch"])

    @cached_property
    def head(self) -> str | None:
        try:
            ref = self.hub.find(f"{self.path}/git/ref/heads/{self.branch}") if self.found else None
        except HubError as error:
            if error.status == 409:  # no commit yet
                return None
            raise
        return ref["object"]["sha"] if ref else None

    def each(self, path: str, under: str = "", **params: str) -> list[Json]:
        return list(self.hub.each(f"{self.path}/{path}", under=under, **params)) if self.found else []

    def read(self, path: str) -> str | None:
        found = self._contents(path)
        return base64.b64decode(found["content"]).decode(errors="replace") if found else None

    def listing(self, folder: str) -> list[str]:
        return [entry["path"] for entry in self._contents(folder) or () if entry["type"] == "file"]

    def begin(self, path: str, text: str) -> None:
        """The first commit, which only the contents API can make."""
        body = {"message": f"Add {path}", "content": base64.b64encode(text.encode()).decode()}
        self.head = self.hub.write("PUT", f"{self.path}/contents/{path}", body)["commit"]["sha"]

    def update(self, wanted: Mapping[str, str], message: str, steps: Steps) -> None:
        if changed := {path: text for path, text in wanted.items() if self.read(path) != text}:
            steps.do(f"commit to {self.name}: {', '.join(changed)}", self._advance, changed, message)

    def commit(self, files: Mapping[str, str], message: str, parent: str | None) -> str:
        """A commit that no branch holds yet."""
        entries = [{"path": path, "mode": "100644", "type": "blob", "content": text} for path, text in files.items()]
        base = {"base_tree": self.hub.get(f"{self.path}/git/commits/{parent}")["tree"]["sha"]} if parent else {}
        tree = self.hub.write("POST", f"{self.path}/git/trees", {"tree": entries, **base})["sha"]
        body = {"message": message, "tree": tree, "parents": [parent] if parent else []}
        return str(self.hub.write("POST", f"{self.path}/git/commits", body)["sha"])

    def _advance(self, files: Mapping[str, str], message: str) -> None:
        try:
            commit = self.commit(files, message, self.head)
            self.hub.write("PATCH", f"{self.path}/git/refs/heads/{self.branch}", {"sha": commit})
        except HubError as error:
            if error.is_unclear:
                raise
            if error.status in (403, 404) and any(path.startswith(".github/workflows/") for path in files):
                way_out = "To write a workflow, gh needs one more scope: run `gh auth refresh --scopes workflow`."
            else:
                way_out = f"If {self.branch} has just moved, run this again. If it is protected, let yourself push."
            raise Fault(f"{self.name}: {error} {way_out}") from None
        self.head = commit

    def _contents(self, path: str) -> Json | None:
        return self.hub.find(f"{self.path}/contents/{path}".rstrip("/"), ref=self.head) if self.head else None
