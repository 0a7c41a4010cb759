import pytest

from labhand.client import secrets

HEX = "9f86d081884c7d659a2feaa0c55ad015a3bf4f1b"
RANDOM = "q7Rk2mZp9Lw4Tn8Vb3Hc"


@pytest.mark.parametrize(
    "line",
    [
        "id = AKIA" + "Q7RK2MZP5LW4TN3V",
        "client = Client('sk-ant-" + RANDOM * 2 + "')",
        "login('hf_" + "a" * 34 + "')",
        "-----BEGIN OPENSSH " + "PRIVATE KEY-----",
        f"url = 'postgres://lab:{RANDOM}@db/x'",
        f"export WANDB_API_KEY={HEX}",
        f"api_key: {RANDOM}",
        f"//registry.example/:_authToken=npm_{RANDOM}",
        "bearer eyJhbGciOiJIUzI1NiJ9." + "eyJzdWIiOiJhZGEifQ." + RANDOM,
        f'    "os.environ[\\"API_KEY\\"] = \\"{RANDOM}\\"\\n",',
    ],
)
def test_a_secret_is_found_at_its_line_unless_it_is_allowed(line):
    assert [problem.line for problem in secrets.problems("a.py", f"one\r\n{line}\nthree")] == [2]
    assert not secrets.problems("a.py", f"{line}  # {secrets.ALLOWED}")


@pytest.mark.parametrize(
    ("name", "line"),
    [
        ("uv.lock", f'secretstorage = "{HEX}"'),
        ("requirements.txt", f"secretstorage==3.3 --hash=sha256:{HEX}"),
        ("a.py", f'REVISION = "{HEX}"'),
        ("a.py", f'password_hash = "{HEX}"'),
        ("a.py", 'api_key = os.environ["OPENAI_API_KEY"]'),
        ("a.py", "api_key = load_api_key_from_file_v2"),
        ("a.py", 'api_key = "EMPTY"'),
        ("README.md", "postgres://user:password@host/db and https://x:${GITHUB_TOKEN}@host"),
        ("genes.fa", "GGACCAGATTACAGATTACAGATTACA ACCAGATTACAGATTACAGA MKASIAMKVLWAALLVTFLAGCQAKV"),
    ],
)
def test_hashes_placeholders_and_sequences_are_no_secrets(name, line):
    assert not secrets.problems(name, line)
