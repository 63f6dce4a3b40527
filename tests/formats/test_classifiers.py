from pathlib import Path

import numpy as np
import pytest

from bench.core.samples import Samples
from bench.diagnosis.protocol import load_model

STORED = Path(__file__).parent


@pytest.mark.parametrize(
    ("file", "when"), [("v1/classifier_knn", 1), ("v1/classifier_svm", 1), ("v2/classifier_svm", 1.01)]
)
def test_a_stored_classifier_names_the_joints_that_jump(file, when):
    time = np.arange(200) / 100
    position = 0.1 * time[:, None] + np.outer(time >= 1, [0.005, 0, -0.005])
    block = Samples(time, ("shoulder", "elbow", "lift"), position, np.full((200, 3), 0.1))
    findings = load_model(STORED / f"{file}.model").monitor().feed(block)
    assert [(finding.time, finding.joints) for finding in findings] == [(when, ("shoulder", "lift"))]
