import pytest

from labhand.reading.problems import Problem, Refused
from labhand.reading.text import MAX_FILE_BYTES, read_text


def test_a_file_from_windows_reads_like_any_other(tmp_path):
    path = tmp_path / "mon résumé.md"
    path.write_bytes("\ufeffé\r\nb\r\n".encode())
    assert read_text(path) == "é\nb\n"


@pytest.mark.parametrize(
    ("make", "says"),
    [
        (lambda path: None, "no such file"),
        (lambda path: path.mkdir(), "not a regular file"),
        (lambda path: path.write_text("é", encoding="utf-16"), "Save it as UTF-8"),
        (lambda path: path.write_bytes(b"x" * (MAX_FILE_BYTES + 1)), "limit of 1 MB"),
    ],
)
def test_an_unreadable_file_is_refused_by_name(tmp_path, make, says):
    path = tmp_path / "BRIEF.md"
    make(path)
    with pytest.raises(Refused, match=says) as refused:
        read_text(path)
    assert str(refused.value).startswith(f"{path}: ")


def test_a_problem_prints_its_place_first():
    assert str(Problem("BRIEF.md", 7, "resources.gpu_type", "no.")) == "BRIEF.md:7: resources.gpu_type: no."
    assert str(Problem("BRIEF.md", None, "", "no.")) == "BRIEF.md: no."
