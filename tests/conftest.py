import json
import os
from dataclasses import dataclass
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

from bench.cli.main import invoke

settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    max_examples=30,
    database=None,
    suppress_health_check=[HealthCheck.too_slow, HealthCheck.function_scoped_fixture],
)
settings.load_profile("seeded")


def pytest_addoption(parser):
    parser.addoption("--full", action="store_true", help="run acceptance tests at their full size")


@pytest.fixture(scope="session")
def size(request):
    """size(reduced, full) picks by the --full option."""
    return lambda reduced, full: full if request.config.getoption("--full") else reduced


@pytest.fixture(scope="session")
def data():
    """The folder of real robot data."""
    folder = os.environ.get("BENCH_DATA")
    if not folder or not Path(folder).is_dir():
        pytest.skip("needs real robot data, which is not ours to ship: set BENCH_DATA to its folder")
    return Path(folder).resolve()


@pytest.fixture(scope="session", autouse=True)
def own_cache_folder(tmp_path_factory):
    """No test resumes from another run's journal, or leaves one in the user's home."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("XDG_CACHE_HOME", str(tmp_path_factory.mktemp("cache")))
        yield


@dataclass
class Finished:
    code: int
    out: str
    err: str

    @property
    def json(self):
        return json.loads(self.out)


@pytest.fixture
def cli(capfd, tmp_path, monkeypatch):
    """Runs a bench command in this process, in the test's own folder."""
    monkeypatch.chdir(tmp_path)

    def run(*arguments):
        capfd.readouterr()
        code = invoke([str(argument) for argument in arguments])
        finished = Finished(code, *capfd.readouterr())
        assert "Traceback" not in finished.err, finished.err
        return finished

    return run
