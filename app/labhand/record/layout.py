"""Where things lie in a record's folder, and so on its branch."""

EVENTS = "events"


def run_folder(run: str) -> str:
    """Sharded, since GitHub lists only so many entries of a folder."""
    return f"runs/{int(run.removeprefix('r')) // 1000:03}/{run}"


def receipt_page(run: str) -> str:
    return f"{run_folder(run)}/README.md"
