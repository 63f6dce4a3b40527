"""A trial unlike any that was taught, and a tilted sensor."""

from dataclasses import replace

import numpy as np
import pytest

from bench.picks.recogniser import Recogniser
from bench.picks.settings import Training
from bench.picks.tilt import Tilt
from bench.picks.validation import cross_validate


def struck(trial, axis, size, rows):
    wrench = trial.wrench.copy()
    wrench[rows, axis] += size
    return replace(trial, wrench=wrench)


@pytest.mark.parametrize("method", ["default", "svm"])
@pytest.mark.parametrize(("axis", "size"), [(2, 500), (2, -500), (0, 300), (5, 10)])
def test_a_crash_is_unknown_after_saving_too(pushes, push, tmp_path, method, axis, size):
    Recogniser.fit(pushes, Training(method=method)).save(tmp_path / "model")
    crash = struck(push("normal", np.random.default_rng(1)), axis, size, slice(100, 104))
    seen = Recogniser.load(tmp_path / "model").recognize(crash)
    assert seen.label == "unknown"
    assert "none taught exceeded" in seen.reason


def test_a_small_knock_from_the_side_is_not_normal(recogniser, push):
    rng = np.random.default_rng(1)
    assert {recogniser.recognize(push("normal", rng)).label for _ in range(50)} == {"normal"}
    assert recogniser.recognize(struck(push("normal", rng), 1, 8, slice(30, 34))).label != "normal"


def test_cross_validation_counts_an_unknown_trial_as_wrong(pushes):
    confusion = cross_validate([struck(pushes[0], 2, 900, slice(100, 104)), *pushes[1:]])
    assert confusion.unknown.sum() == 1
    assert confusion.accuracy == pytest.approx(44 / 45)


@pytest.mark.parametrize(("inertia", "found"), [(0.4, 0.02), (0.0, 0.0)])
def test_a_tilt_is_learnt_from_the_grippers_inertia_whatever_the_sensors_zero(push, inertia, found):
    rng, tilt = np.random.default_rng(2), Tilt()
    for _ in range(40):
        pick = push("small_offset", rng, rate=1000)
        descent = inertia * np.sin(2 * np.pi * pick.time / 0.22) * (pick.time < 0.22)
        wrench = pick.wrench * (pick.time[:, None] > 0.4) + np.outer(descent, (0, 0, 1, 0, 0, 0))
        wrench[:, 0] += 0.02 * wrench[:, 2]
        tilt.learn(replace(pick, wrench=wrench + rng.normal(3, 0.02, wrench.shape)), "normal")
    assert tilt.slope == pytest.approx([found, 0], abs=0.003)
