"""The coordinator's side of a repository on GitHub: signed record branches, and every push. Safe to delete."""

import base64
import hashlib
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path

from cryptography.exceptions import InvalidSignature
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey

from labhand.store.code import Code
from labhand.store.git import Repository

_TRAILER = "Labhand-Signature: "


@dataclass(frozen=True)
class Position:
    campaign: str
    seq: int


@dataclass(frozen=True, repr=False)
class Remote:
    url: str
    token: str

    def git(self, repository: Repository, command: str, *arguments: str) -> str:
        """The token travels in the environment: other users of a login node can read a command line."""
        basic = base64.b64encode(f"x-access-token:{self.token}".encode()).decode()
        config = {
            "http.extraHeader": f"Authorization: Basic {basic}",
            "http.lowSpeedLimit": "1",
            "http.lowSpeedTime": "120",
        }
        variables = {"GIT_CONFIG_COUNT": str(len(config))}
        for number, (key, value) in enumerate(config.items()):
            variables |= {f"GIT_CONFIG_KEY_{number}": key, f"GIT_CONFIG_VALUE_{number}": value}
        return repository.text(*command.split(), self.url, *arguments, variables=variables)

    def refs(self, repository: Repository, *names: str) -> dict[str, str]:
        listed = (line.split("\t") for line in self.git(repository, "ls-remote", *names).splitlines())
        return {name: commit for commit, name in listed}

    def fetch(self, repository: Repository, source: str, target: str) -> str:
        self.git(repository, "fetch -q --no-tags --no-write-fetch-head", f"+{source}:{target}")
        return repository.text("rev-parse", f"{target}^{{commit}}")


class Mirror(Repository):
    def __init__(self, path: Path, secret: str) -> None:
        super().__init__(path)
        self._key = Ed25519PrivateKey.from_private_bytes(hashlib.sha256(secret.strip().encode()).digest())

    def borrow(self, codes: Iterable[Code]) -> None:
        """One way only: agents read `Code`, so no object of the record may be reachable from it."""
        (self.path / "objects/info/alternates").write_text("".join(f"{code.path / 'objects'}\n" for code in codes))

    def tree_of_record(self, folder: Path, branch: str) -> str:
        """Each branch keeps its index, so only files that changed are read again."""
        index = self.path / f"index-{hashlib.sha256(branch.encode()).hexdigest()[:16]}"
        index.with_suffix(".lock").unlink(missing_ok=True)  # left by a coordinator that was killed
        variables = {"GIT_INDEX_FILE": str(index), "GIT_LITERAL_PATHSPECS": "0"}
        self.git("add", "--all", "--force", "--", ".", ":(exclude)*.draft-*", work_tree=folder, variables=variables)
        return self.text("write-tree", variables=variables)

    def sign(self, branch: str, tree: str, parents: list[str], position: Position) -> str:
        subject = f"Record of {position.campaign} up to event {position.seq}"
        signature = base64.b64encode(self._key.sign(_signed(branch, tree, parents, subject))).decode()
        return self.commit(tree, parents, f"{subject}\n\n{_TRAILER}{signature}\n")

    def position(self, branch: str, commit: str) -> Position | None:
        """How far a commit of ours has the record. None for a commit that we did not sign for this branch."""
        header, subject, message = self.text("show", "-s", "--format=%T %P%n%s%n%b.", commit).split("\n", 2)
        tree, *parents = header.split()
        try:
            signature = base64.b64decode(message.rpartition(_TRAILER)[2])
            self._key.public_key().verify(signature, _signed(branch, tree, parents, subject))
        except (InvalidSignature, ValueError):
            return None
        return Position(campaign=subject.split()[2], seq=int(subject.split()[-1]))

    def keep_reachable(self, commits: list[str], earlier: str | None) -> str | None:
        """A commit on top of `earlier` that has the others as parents. None if `earlier` reaches them all."""
        wanted = "".join(f"{name}\n" for name in [*commits, *([f"^{earlier}"] if earlier else [])])
        unreached = set(self.text("rev-list", "--stdin", stdin=wanted.encode()).split())
        if not (new := [commit for commit in dict.fromkeys(commits) if commit in unreached]):
            return None
        return self.commit(self.text("mktree"), [*([earlier] if earlier else []), *new], "Keep tested commits\n")

    def push(self, remote: Remote, refs: Mapping[str, str]) -> None:
        """Never forced, so nothing that anyone else pushed is lost."""
        remote.git(self, "push -q --atomic", *(f"{commit}:{name}" for name, commit in refs.items()))


def _signed(branch: str, tree: str, parents: list[str], subject: str) -> bytes:
    return "\n".join([branch, tree, " ".join(parents), subject]).encode()
