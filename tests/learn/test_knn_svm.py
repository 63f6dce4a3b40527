"""Our array forms of the two classifiers against scikit-learn's."""

from dataclasses import asdict

import numpy as np
import pytest
from sklearn.datasets import make_circles, make_classification
from sklearn.neighbors import KNeighborsClassifier
from sklearn.svm import SVC

from bench.learn.knn import DISTANCES, NearestNeighbours
from bench.learn.splits import folds
from bench.learn.svm import GaussianSvm, tune_svm


def problem(classes):
    points, labels = make_classification(900, 6, n_informative=4, n_classes=classes, random_state=0)
    return points[:500], 3 * labels[:500] + 1, points[500:]


def through_arrays(classifier):
    return classifier.from_arrays({name: np.asarray(value) for name, value in asdict(classifier).items()})


@pytest.mark.parametrize("classes", [2, 3, 7])
def test_the_svm_agrees_with_libsvm(classes):
    points, labels, unseen = problem(classes)
    ours = through_arrays(GaussianSvm.fit(points, labels, 8, 0.25))
    assert (ours.predict(unseen) == SVC(C=8, gamma=0.25).fit(points, labels).predict(unseen)).all()


@pytest.mark.parametrize("distance", DISTANCES)
def test_neighbours_agree_with_a_brute_force_search(distance):
    points, labels, unseen = problem(7)
    ours = through_arrays(NearestNeighbours(points, labels, distance, 20)).predict_for_each_count(unseen)
    for count in (1, 4, 20):
        theirs = KNeighborsClassifier(count, metric=distance, algorithm="brute").fit(points, labels)
        assert (ours[:, count - 1] == theirs.predict(unseen)).all()


def test_the_swarm_finds_a_kernel_that_separates_two_rings():
    points, labels = make_circles(400, noise=0.04, factor=0.7, random_state=0)
    rng = np.random.default_rng(0)
    best = tune_svm(points[:200], labels[:200], folds(labels[:200], 4, rng)[0], rng, 8, 8)
    machine = GaussianSvm.fit(points[:200], labels[:200], *2**best.position)
    assert np.mean(machine.predict(points[200:]) == labels[200:]) > 0.97
