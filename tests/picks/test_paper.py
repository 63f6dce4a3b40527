import numpy as np
import pytest
from sklearn.discriminant_analysis import QuadraticDiscriminantAnalysis
from sklearn.svm import SVC

from bench.core.picks import Trial
from bench.picks import paper
from bench.picks.settings import Training

TIME = np.arange(4000) / 1000


def tones(fz, tx):
    wrench = np.zeros((len(TIME), 6))
    wrench[:, 2], wrench[:, 3] = fz, tx
    return Trial("1", TIME, wrench)


@pytest.mark.parametrize(("hertz", "gain"), [(20, 1), (100, 0.5**0.5), (200, 0.0016)])
def test_the_filter_is_an_eighth_order_butterworth_at_100_hz(hertz, gain):
    filtered = paper.low_passed(tones(np.sin(2 * np.pi * hertz * TIME), 0))[1000:, 0]
    assert np.sqrt(2) * filtered.std() == pytest.approx(gain, rel=0.02)


def test_features_of_a_sine_are_the_textbook_values():
    fz, tx = paper.features(tones(1 + 2 * np.sin(2 * np.pi * TIME), -3)).reshape(-1, 2).T
    share_beyond = 0.5 - np.arcsin((3 / np.sqrt(2) - 1) / 2) / np.pi
    energy = 4 * (1 / 3 + 2 * np.sqrt(3) / np.pi)
    np.testing.assert_allclose(fz, [3, 4, 1, np.sqrt(2), energy, 1.5, 4 * share_beyond], rtol=0.01)
    np.testing.assert_allclose(tx, [-3, 0, -3, 0, 12, 0, 4], atol=1e-9)


@pytest.mark.parametrize(
    ("method", "theirs"),
    [("svm", SVC(kernel="linear", C=10, break_ties=True)), ("qda", QuadraticDiscriminantAnalysis())],
)
def test_classifiers_on_the_plane_agree_with_scikit_learn(method, theirs):
    rng, classes = np.random.default_rng(0), np.tile([0, 1, 2], 200)
    values = rng.normal(size=(600, 14)) * (1 + classes[:, None] / 2) + rng.normal(size=(3, 14))[classes]
    ours = paper.PlaneClassifier.fit(values[:300], classes[:300], Training(method=method))
    expected = theirs.fit(ours.project(values[:300]), classes[:300]).predict(ours.project(values[300:]))
    assert np.mean([ours.classify(row)[0] for row in values[300:]] == expected) > 0.98
