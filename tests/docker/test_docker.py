"""The images. Building one takes minutes and a registry, so it is asked for: see docs/docker.md."""

import os
import shutil
import signal
import subprocess
import sysconfig
import uuid
from pathlib import Path

import psutil
import pytest
from junitparser import JUnitXml
from ruamel.yaml import YAML

ROOT = Path(__file__).parents[2]
DOCKER = ROOT / "docker"
SCENARIO = """\
kind: motion
robot: scara
duration: {duration}
faults: [{{kind: bias, signal: position, joints: [elbow], size: {size}, start: 2}}]
expect: {{isolation_rate: {{min: 1}}}}
"""


@pytest.mark.parametrize("name", ["Dockerfile", "Dockerfile.ros"])
def test_hadolint_finds_nothing(name):
    hadolint = Path(sysconfig.get_path("scripts"), "hadolint")
    done = subprocess.run(
        [hadolint, "--config", DOCKER / "hadolint.yaml", DOCKER / name], capture_output=True, text=True
    )
    assert done.returncode == 0, done.stdout


@pytest.mark.parametrize("name", ["Dockerfile", "Dockerfile.ros"])
def test_whatever_an_image_copies_is_in_the_build_context(name):
    lines = [line.split() for line in (DOCKER / name).read_text().splitlines()]
    sources = [s for line in lines if line[:1] == ["COPY"] and "--from=" not in line[1] for s in line[1:-1]]
    allowed = [line[1:] for line in (ROOT / ".dockerignore").read_text().split() if line.startswith("!")]
    assert sources
    for source in sources:
        assert (ROOT / source).exists()
        assert any(Path(source).is_relative_to(path) for path in allowed), source


def test_the_gitlab_job_writes_what_it_publishes(cli, tmp_path):
    job = YAML().load(DOCKER / "gitlab-ci.yml")["scenarios"]
    (tmp_path / "scenarios").mkdir()
    (tmp_path / "scenarios/step.yaml").write_text(SCENARIO.format(duration=4, size=0.01))
    assert cli(*job["script"][0].split()[1:]).code == 0
    assert JUnitXml.fromfile(job["artifacts"]["reports"]["junit"]).tests > 0


def buildah(*arguments):
    return subprocess.run(
        ["buildah", *arguments], stdout=subprocess.PIPE, text=True, check=True
    ).stdout.strip()


@pytest.fixture(scope="module")
def container():
    base = os.environ.get("BENCH_BASE_IMAGE")
    if not base or not shutil.which("buildah"):
        pytest.skip("builds the slim image: needs buildah, and BENCH_BASE_IMAGE naming a Debian 12 image")
    image = f"localhost/arm-testbench-test-{uuid.uuid4().hex[:8]}"
    buildah("build", "--file", DOCKER / "Dockerfile", "--build-arg", f"BASE={base}", "--tag", image, ROOT)
    name = buildah("from", image)
    # buildah 1.28 may mount the anonymous volume over the one that is asked for; Docker does not.
    buildah("config", "--volume", "/work/results-", name)
    yield name
    buildah("rm", name)
    buildah("rmi", image)


@pytest.fixture
def command(container, tmp_path):
    """The command line that runs the image's entry point on a scenario, with no network."""

    def build(**values):
        (tmp_path / "step.yaml").write_text(SCENARIO.format(**values))
        (tmp_path / "results").mkdir()
        (tmp_path / "results").chmod(0o777)
        entry_point = buildah("inspect", "--format", "{{index .OCIv1.Config.Entrypoint 0}}", container)
        volumes = [
            f"--volume={tmp_path}/step.yaml:/work/step.yaml:ro",
            f"--volume={tmp_path}/results:/work/results",
        ]
        return [
            "unshare",
            "--net",
            "buildah",
            "run",
            *volumes,
            container,
            "--",
            entry_point,
            "run",
            "step.yaml",
        ]

    return build


@pytest.mark.acceptance
@pytest.mark.parametrize(("step", "code"), [(0.01, 0), (1e-9, 1)], ids=["passing", "failing"])
def test_the_slim_image_gives_the_verdict_as_a_plain_user(command, tmp_path, step, code):
    assert subprocess.run(command(duration=4, size=step)).returncode == code
    assert (tmp_path / "results/step/report.html").stat().st_uid != 0
    assert (JUnitXml.fromfile(str(tmp_path / "results/junit.xml")).failures > 0) == bool(code)


def test_the_slim_image_stops_cleanly_on_sigterm(command, tmp_path):
    with subprocess.Popen(command(duration=80_000, size=0.01), stderr=subprocess.PIPE) as run:
        run.stderr.readline()  # the first line of progress
        (bench,) = (child for child in psutil.Process(run.pid).children(True) if child.name() == "bench")
        bench.send_signal(signal.SIGTERM)
        assert run.wait(60) == 130
    assert not list((tmp_path / "results").rglob("result.json"))
