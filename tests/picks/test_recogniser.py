from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from bench.core.errors import InputError
from bench.core.picks import Trial, turned
from bench.picks import features
from bench.picks.recogniser import Recogniser
from bench.picks.settings import Training
from bench.picks.validation import cross_validate

LABELS = ("normal", "small_offset", "large_offset")


def turn(trial, angle):
    wrench = trial.wrench.copy()
    wrench[:, 0:2], wrench[:, 3:5] = turned(wrench[:, 0:2], angle), turned(wrench[:, 3:5], angle)
    return replace(trial, wrench=wrench)


@given(st.floats(-4, 4), st.floats(-50, 50), st.integers(3, 400))
def test_the_leading_features_ignore_direction_and_zero(angle, zero, rows):
    trial = Trial("1", np.arange(rows), np.random.default_rng(rows).normal(size=(rows, 6)))
    before, after = features.features(trial.wrench), features.features(turn(trial, angle).wrench + zero)
    np.testing.assert_allclose(after[: features.SYMMETRIC], before[: features.SYMMETRIC], atol=1e-7)


def test_pushes_from_one_side_teach_every_side(recogniser, push):
    rng = np.random.default_rng(1)
    assert recogniser.ignores_direction
    for label in LABELS:
        for angle in (1.5, 3, 4.5):
            assert recogniser.recognize(turn(push(label, rng), angle)).label == label


def test_direction_is_used_where_it_is_the_label(push):
    rng = np.random.default_rng(2)
    sides = [replace(push("small_offset", rng, (0, y)), label=f"{y:+}") for y in (0.002, -0.002) * 15]
    recogniser = Recogniser.fit(sides[:20])
    assert not recogniser.ignores_direction
    assert [recogniser.recognize(trial).label for trial in sides[20:]] == [
        trial.label for trial in sides[20:]
    ]


@pytest.mark.parametrize("method", ["default", "svm", "fld", "qda"])
def test_each_method_labels_new_trials_and_survives_saving(method, pushes, push, tmp_path):
    recogniser = Recogniser.fit(pushes, Training(method=method))
    recogniser.save(tmp_path / "model")
    loaded, rng = Recogniser.load(tmp_path / "model"), np.random.default_rng(3)
    for label in LABELS:
        trial = push(label, rng)
        assert loaded.recognize(trial) == recogniser.recognize(trial)
        assert loaded.recognize(trial).label == label


def test_a_nearby_rate_is_labelled_and_a_hundredfold_force_is_unknown(recogniser, push):
    rng = np.random.default_rng(4)
    assert recogniser.recognize(push("small_offset", rng, rate=400)).label == "small_offset"
    crash = push("large_offset", rng)
    assert recogniser.recognize(replace(crash, wrench=100 * crash.wrench)).label == "unknown"


def test_confidence_falls_between_classes(recogniser, push):
    rng = np.random.default_rng(5)
    normal, small = push("normal", rng), push("small_offset", rng)
    between = replace(normal, wrench=0.7 * normal.wrench + 0.3 * small.wrench)
    assert recogniser.recognize(between).confidence < 0.8 < recogniser.recognize(normal).confidence


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda t: replace(t, wrench=t.wrench[:, :3]), "six axes"),
        (
            lambda t: replace(t, wrench=np.where(t.time[:, None] == 0.5, np.nan, t.wrench)),
            "fx = nan at 0.5 s",
        ),
        (lambda t: replace(t, wrench=t.wrench * 1e100), "not a measurement"),
        (lambda t: replace(t, time=t.time * 1000), "sampled at 0.2 Hz, far from the model's 200 Hz"),
        (lambda t: replace(t, time=t.time[:10], wrench=t.wrench[:10]), "lasts 0.045 s"),
        (lambda t: replace(t, time=t.time[:1], wrench=t.wrench[:1]), "too few samples"),
        (lambda t: replace(t, time=0 * t.time), "must ascend"),
    ],
)
def test_an_unfit_trial_gets_an_error_and_no_label(recogniser, pushes, spoil, message):
    with pytest.raises(InputError, match=message):
        recogniser.recognize(spoil(pushes[0]))


def test_copies_of_a_window_cannot_vouch_for_each_other():
    rng = np.random.default_rng(6)
    noise = [Trial(str(i), np.arange(15.0), rng.normal(size=(15, 6)), "ab"[i % 2]) for i in range(30)]
    assert cross_validate(noise * 3, Training(direction="use")).accuracy < 0.8


def test_one_trial_a_class_trains_but_is_not_cross_validated(pushes):
    assert Recogniser.fit(pushes[:3]).recognize(pushes[3]).label == pushes[3].label
    assert cross_validate(pushes[:3]) is None
