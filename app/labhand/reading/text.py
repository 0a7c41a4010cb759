"""Reading a file that a person wrote."""

from pathlib import Path

from labhand.reading.problems import Problem, Refused

MAX_FILE_BYTES = 1024 * 1024


def read_text(path: Path) -> str:
    """The file's text, with LF line endings and no byte-order mark."""
    try:
        if not path.is_file():
            message = "this is not a regular file." if path.exists() else "there is no such file."
        elif path.stat().st_size > MAX_FILE_BYTES:
            message = f"the file is larger than the limit of {MAX_FILE_BYTES // 1024**2} MB."
        else:
            return path.read_text(encoding="utf-8-sig")
    except UnicodeDecodeError:
        message = "the file is not UTF-8 text. Save it as UTF-8."
    except OSError as error:
        message = f"the file cannot be read: {error.strerror}."
    raise Refused([Problem(str(path), None, "", message)])
