"""The UCI Robot Execution Failures, collected and labelled by L. Seabra Lopes and L. M. Camarinha-Matos."""

import numpy as np
import pytest

from bench.core.picks import Trial
from bench.picks.settings import Training
from bench.picks.validation import cross_validate


def windows(path):
    words = np.array(path.read_text().split()).reshape(-1, 1 + 15 * 6)
    time = np.arange(15) * 0.315 / 14
    return [
        Trial(str(i), time, row[1:].astype(float).reshape(15, 6), str(row[0])) for i, row in enumerate(words)
    ]


@pytest.mark.acceptance
def test_accuracy_on_real_collisions(data, size):
    sets = [windows(data / "uci_force_torque" / f"lp{number}.data.txt") for number in (2, 3, 4, 5)]
    means = {}
    for method in ("default", "svm"):
        accuracies = [
            np.mean(
                [
                    cross_validate(trials, Training(method=method), seed).accuracy
                    for seed in range(size(2, 10))
                ]
            )
            for trials in sets
        ]
        means[method] = np.mean(accuracies)
        print(method, np.round(accuracies, 3), round(means[method], 3))
    assert means["default"] >= 0.80
    assert means["default"] > means["svm"] + 0.1
