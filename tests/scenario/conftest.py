from pathlib import Path

import pytest

STEP = """\
version: 1
kind: motion
robot: scara
seed: 1
duration: 2
faults:
  - {kind: bias, signal: position, joints: [elbow], size: 5e-3, start: 1}
expect:
  isolation_rate: {min: 1}
  false_alarms: {max: 0}
"""


@pytest.fixture
def scenario(tmp_path):
    """Writes a short scenario that passes, with more lines after its ten."""

    def write(more="", name="step.yaml"):
        path = Path(tmp_path, name)
        path.parent.mkdir(exist_ok=True)
        path.write_text(STEP + more)
        return path

    return write
