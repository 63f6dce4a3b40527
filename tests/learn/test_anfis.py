import re

import numpy as np
import pytest
from sklearn.utils.estimator_checks import parametrize_with_checks

from bench.learn.anfis import AnfisRegressor
from bench.learn.anfis_training import _Fit
from bench.learn.sugeno import Memberships


def surface(count, seed):
    x = np.random.default_rng(seed).uniform((-2, 100), (2, 300), (count, 2))
    return x, np.sin(2 * x[:, 0]) * np.exp(-(((x[:, 1] - 200) / 80) ** 2))


@pytest.mark.acceptance
@parametrize_with_checks([AnfisRegressor(), AnfisRegressor(trainer="hybrid", epochs=5)])
def test_scikit_learn_estimator_checks(estimator, check):
    check(estimator)


def test_training_moves_the_memberships_and_the_default_does_best():
    x, y = surface(2000, seed=1)

    def error(**settings):
        model = AnfisRegressor(memberships=4, **settings).fit(*surface(600, seed=0))
        return np.sqrt(np.mean((model.predict(x) - y) ** 2))

    assert error(trainer="hybrid") < error(trainer="hybrid", epochs=0) / 2
    assert error() < min(error(trainer="hybrid") / 2, 0.003)


def test_the_printed_rules_are_the_model():
    """Evaluates the text by the five layers of the paper."""
    x, y = surface(300, seed=0)
    model = AnfisRegressor(memberships=(3, 2), trainer="hybrid", epochs=3).fit(x, y)
    strengths, conclusions = [], []
    for rule in model.rules(["a", "b"], ["out"]):
        pattern = r"IF a is about (.+) \(±(.+)\) AND b is about (.+) \(±(.+)\) THEN out = (.+)·a(.+)·b(.+)"
        a, a_width, b, b_width, p, q, r = (
            float(n.replace(" ", "")) for n in re.fullmatch(pattern, rule).groups()
        )
        strengths.append(np.exp(-0.5 * (((x - (a, b)) / (a_width, b_width)) ** 2).sum(axis=1)))
        conclusions.append(x @ (p, q) + r)
    assert len(strengths) == 6
    assert np.average(conclusions, axis=0, weights=strengths) == pytest.approx(model.predict(x), abs=5e-3)


def test_sensitivities_match_finite_differences():
    rng = np.random.default_rng(0)
    inputs, outputs = rng.random((3, 200)), rng.random((2, 200))
    fit = _Fit(inputs, outputs, Memberships((3, 1, 2), rng.random(6), rng.uniform(0.3, 0.5, 6)))
    conclusions = fit.consequents() @ np.vstack([inputs, np.ones(200)])
    for index, step in enumerate(1e-6 * np.eye(12)):
        change = fit.moved(step).firing - fit.moved(-step).firing
        expected = (change[:, None] * conclusions).sum(axis=0) / 2e-6
        assert fit.sensitivities()[:, index] == pytest.approx(expected, abs=1e-5)


def test_far_from_the_data_and_on_a_constant_input_predictions_stay_finite():
    x, y = surface(300, seed=0)
    model = AnfisRegressor().fit(np.column_stack([x, np.ones(300)]), y)
    assert np.isfinite(model.predict([[1e6, -1e6, 5]])).all()


@pytest.mark.parametrize(
    "settings",
    [
        {"trainer": "adam"},
        {"memberships": 0},
        {"memberships": (2, 2, 2)},
        {"memberships": 99},
        {"epochs": -1},
    ],
)
def test_bad_settings_are_refused(settings):
    with pytest.raises(ValueError, match=r"trainer|memberships|rules|epochs"):
        AnfisRegressor(**settings).fit(*surface(50, seed=0))
