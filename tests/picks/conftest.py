import numpy as np
import pytest

from bench.core.picks import Trial
from bench.picks.recogniser import Recogniser


def _push(label, rng, offset=(0.0, 0.002), rate=200, name="1"):
    """One second of a textbook push, 60 mm below the sensor, whose shape tells its label."""
    time = np.arange(rate) / rate
    peak, width = {"normal": (6, 0.1), "small_offset": (25, 0.15), "large_offset": (40, 0.03)}[label]
    upward = peak * rng.uniform(0.9, 1.1) * np.exp(-(((time - rng.uniform(0.5, 0.6)) / width) ** 2))
    force = np.outer(upward, (0, 0, 1))
    wrench = np.hstack([force, np.cross((*offset, -0.06), force)])
    return Trial(name, time, wrench + rng.normal(size=wrench.shape) * np.repeat([0.02, 5e-4], 3), label)


@pytest.fixture(scope="session")
def push():
    return _push


@pytest.fixture(scope="session")
def pushes():
    rng = np.random.default_rng(0)
    return [
        _push(label, rng, name=str(i))
        for i, label in enumerate(["normal", "small_offset", "large_offset"] * 15)
    ]


@pytest.fixture(scope="session")
def recogniser(pushes):
    return Recogniser.fit(pushes)
