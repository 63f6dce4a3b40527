from pathlib import Path

import numpy as np
import pytest

from bench.core.samples import Samples
from bench.diagnosis.protocol import load_model

STORED = Path(__file__).parent / "v1"


@pytest.mark.parametrize("method", ["knn", "svm"])
def test_a_stored_classifier_names_the_joints_that_jump(method):
    time = np.arange(200) / 100
    position = 0.1 * time[:, None] + np.outer(time >= 1, [0.005, 0, -0.005])
    block = Samples(time, ("shoulder", "elbow", "lift"), position, np.full((200, 3), 0.1))
    findings = load_model(STORED / f"classifier_{method}.model").monitor().feed(block)
    assert [(finding.time, finding.joints) for finding in findings] == [(1, ("shoulder", "lift"))]
