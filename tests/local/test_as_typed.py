import pytest

from tests import toy
from tests.local.project import Project, git

pytestmark = pytest.mark.slow

BRIEF = """
# Baisser la perte

```yaml
---
Kind: Optimize
Metric: {Name: Perte é, Goal: Minimize, Noise: None}
Run: python3 "mon entraînement.py"
Data: données brutes
Budget: {Runs: 010, CPU hours: 40h, USD: $50, Deadline: 1-12:00:00}
Resources: {Time: 90 min}
Network: no
Search: {File: ma configé.yaml, Space: {x: {Choices: [3]}}}
---
```
"""
CONFIG = "# à moi\nx:  0   # ici\nzip: 010\nflag: no\n"
TRAIN = r"""import json, re
x, best = float(re.search(r"x: +(\S+)", open("ma configé.yaml").read())[1]), float(open("données brutes/à").read())
with open("results.json", "w", encoding="utf-8-sig", newline="\r\n") as file:
    json.dump({"Perte é": (x - best) ** 2}, file, indent=1, ensure_ascii=False)
"""


def from_windows(text):
    return "\ufeff" + text.replace("\n", "\r\n")


def test_a_project_as_people_type_and_save_it_runs_as_a_clean_one(tmp_path):
    project = Project(tmp_path / "l'été (1)", "mon résumé")
    typed = {"BRIEF.md": BRIEF, "ma configé.yaml": CONFIG, "mon entraînement.py": TRAIN}
    toy.write(project.folder, {name: from_windows(text) for name, text in typed.items()} | {"données brutes/à": "3"})

    status = project.run()

    assert (status["verdict"], status["metric"]["baseline"], status["metric"]["best"]) == ("improved", 9, 0)
    assert status["budget"].items() >= {"runs": 10, "cpu_hours": 40, "usd": 50, "deadline": "1d 12h"}.items()
    git(project.folder, "apply", status["patch"])
    assert (project.folder / "ma configé.yaml").read_bytes().decode() == from_windows(CONFIG.replace(" 0 ", " 3 "))
