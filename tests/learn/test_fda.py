import numpy as np
import pytest
from scipy.stats import norm
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis

from bench.learn.fda import Gaussians, fisher_directions, separability

RNG = np.random.default_rng(0)
CLASSES = np.repeat([0, 1, 2], 40)
VALUES = RNG.normal(size=(120, 5)) @ RNG.normal(size=(5, 5)) + 2 * RNG.normal(size=(3, 5))[CLASSES]


def test_directions_agree_with_scikit_learn():
    theirs = LinearDiscriminantAnalysis(solver="eigen").fit(VALUES, CLASSES).scalings_[:, :2]
    cosines = (fisher_directions(VALUES, CLASSES) * theirs).sum(axis=0) / np.linalg.norm(theirs, axis=0)
    np.testing.assert_allclose(np.abs(cosines), 1, atol=1e-6)


def test_no_other_plane_separates_better():
    best = separability(VALUES @ fisher_directions(VALUES, CLASSES), CLASSES)
    planes = np.random.default_rng(1).normal(size=(100, 5, 2))
    assert all(separability(VALUES @ plane, CLASSES) < best for plane in planes)


def test_a_repeated_feature_does_no_harm():
    doubled = np.column_stack([VALUES, VALUES[:, 0]])
    assert separability(doubled @ fisher_directions(doubled, CLASSES), CLASSES) == pytest.approx(
        separability(VALUES @ fisher_directions(VALUES, CLASSES), CLASSES), rel=1e-3
    )


@pytest.mark.parametrize("distance", [1.0, 4.0, 8.0])
def test_the_error_of_two_equal_gaussians_is_the_normal_tail(distance):
    means = np.array([[0, 0], [0.6 * distance, 0.8 * distance]])
    gaussians = Gaussians(np.array([0.5, 0.5]), means, np.array([np.eye(2)] * 2))
    assert gaussians.bayes_error() == pytest.approx(norm.sf(distance / 2), rel=0.02)
