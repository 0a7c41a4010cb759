"""`gh labhand`: a small script that hands over to this very labhand."""

import sys
from importlib import resources
from pathlib import Path

import platformdirs

from labhand.client.hub import HubError, gh
from labhand.reading.problems import Fault
from labhand.store import files

NAME = "gh-labhand"


def install() -> Path:
    """gh links to the folder, so it lies outside the package, which an upgrade replaces."""
    folder = platformdirs.user_data_path("labhand") / NAME
    files.replace(folder / NAME, (resources.files("labhand") / "templates" / NAME / NAME).read_bytes())
    files.replace(folder / "python", f"{sys.executable}\n")
    (folder / NAME).chmod(0o755)
    if not _is_linked(folder):
        try:
            gh("extension", "install", ".", cwd=folder)
        except HubError as error:
            way_out = "If gh has another labhand, run `gh extension remove labhand` first."
            raise Fault(f"{error}\n{way_out}") from None
    return folder


def _is_linked(folder: Path) -> bool:
    try:
        return Path(gh("labhand", "--extension-folder")).resolve() == folder.resolve()
    except HubError:
        return False
