"""Who the coordinator is on GitHub. All of it comes from the environment, never from the lab's files."""

import os
from dataclasses import dataclass
from pathlib import Path

from labhand.reading.problems import Problem, Refused
from labhand.reading.text import read_text


@dataclass(frozen=True, repr=False)
class Credentials:
    api_url: str
    app_id: str
    private_key: str
    record_key: str  # signs the records

    @classmethod
    def from_environment(cls) -> "Credentials":
        from cryptography.hazmat.primitives.serialization import load_pem_private_key

        app_id, key = os.environ.get("LABHAND_APP_ID", "").strip(), os.environ.get("LABHAND_APP_KEY", "").strip()
        wanted = {"LABHAND_APP_ID": (app_id, "the App's id"), "LABHAND_APP_KEY": (key, "its private key, or that file")}
        if missing := [(name, what) for name, (value, what) in wanted.items() if not value]:
            raise Refused(
                Problem(name, None, "", f"this variable is not set. Set it to {what}.") for name, what in missing
            )
        try:
            key = key if "PRIVATE KEY" in key else read_text(Path(key).expanduser())
            load_pem_private_key(key.encode(), None)
        except (Refused, ValueError, TypeError):  # the value may be a key, so it is never repeated
            message = "this is neither a private key nor a file that holds one. Download the App's .pem file."
            raise Refused([Problem("LABHAND_APP_KEY", None, "", message)]) from None
        api_url = os.environ.get("GITHUB_API_URL", "https://api.github.com").rstrip("/")
        return cls(api_url, app_id, key, os.environ.get("LABHAND_RECORD_KEY") or key)
