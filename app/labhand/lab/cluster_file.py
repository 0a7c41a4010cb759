"""The keys of clusters/NAME.yaml."""

from pathlib import Path
from typing import Annotated, Literal

from pydantic import AfterValidator, ValidationInfo, field_validator

from cluster_runner.site import Site
from labhand.reading.fields import ONE_OR_MORE_NAMES, Name, Seconds, Section, one_of
from labhand.reading.wording import quoted

ClusterKind = Literal["slurm", "workstation"]


def _absolute(typed: str) -> str:
    try:
        path = Path(typed).expanduser()
    except RuntimeError:
        raise ValueError(f"{quoted(typed)} names a home folder that is not known here. Write the full path.") from None
    if "$" in typed:
        raise ValueError(f"variables are not expanded in {quoted(typed)}. Write the full path.")
    if not path.is_absolute():
        raise ValueError(f"{quoted(typed)} is a relative path. Start it with / or ~/.")
    return str(path)


AbsolutePath = Annotated[Name, AfterValidator(_absolute)]


class ClusterFile(Section):
    kind: Annotated[ClusterKind, one_of(ClusterKind)]
    root: AbsolutePath
    partition: Name | None = None
    account: Name | None = None
    qos: Name | None = None
    runner: Name | None = None
    poll_interval: Seconds = 10.0
    data_roots: Annotated[tuple[AbsolutePath, ...], ONE_OR_MORE_NAMES] = ()

    @field_validator("partition", "account", "qos")
    @classmethod
    def _only_for_slurm(cls, value: str, info: ValidationInfo) -> str:
        if info.data.get("kind") == "workstation":
            raise ValueError("a workstation has no use for this key. Remove it, or write kind: slurm.")
        return value

    def site(self, name: str) -> Site:
        return Site(
            name=name,
            kind=self.kind,
            root=Path(self.root),
            partition=self.partition,
            account=self.account,
            qos=self.qos,
            poll_interval=self.poll_interval,
            data_roots=tuple(map(Path, self.data_roots)),
        )
