import psutil
import pytest

from tests.lab_setup import act
from tests.lab_setup.operator import Operator
from tests.standins.github import GitHubStandIn


@pytest.fixture
def ada(tmp_path, gh):
    with GitHubStandIn(tmp_path, app=False) as hub:
        operator = Operator(tmp_path, hub)
        yield operator
        operator.stop_runners()
        assert not hub.unknown


@pytest.fixture
def installed():
    return lambda name: act.tool(name) or pytest.skip(f"{name} is not installed")


@pytest.fixture
def shift(ada, installed):
    """Starts a shift, and kills what is left of it afterwards."""
    installed("act")
    runs = []

    def start(*arguments, **options):
        runs.append(act.shift(ada, *arguments, **options))
        return runs[-1]

    yield start
    for run in runs:
        if run.process.poll() is None:
            for child in psutil.Process(run.process.pid).children():
                child.kill()
            run.process.wait()
        print(run.log)
        assert "Traceback" not in run.log
