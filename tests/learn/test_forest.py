from dataclasses import replace

import numpy as np
import pytest
from sklearn.ensemble import ExtraTreesClassifier

from bench.learn.forest import FEATURE_SHARE, Forest

VALUES = np.random.default_rng(0).normal(size=(300, 10))
CLASSES = (VALUES[:, 0] > 0) + (VALUES[:, 1] * VALUES[:, 2] > 0).astype(int)


@pytest.fixture(scope="module")
def forest():
    return Forest.fit(VALUES[:200], CLASSES[:200], np.random.default_rng(1), trees=20)


def test_plain_arrays_vote_as_scikit_learn_does(forest):
    seed = int(np.random.default_rng(1).integers(2**32))
    scaled = np.arcsinh(VALUES / forest.scale)
    theirs = ExtraTreesClassifier(20, max_features=FEATURE_SHARE, random_state=seed)
    expected = theirs.fit(scaled[:200], CLASSES[:200]).predict_proba(scaled[200:])
    np.testing.assert_allclose([forest.shares(row, 3) for row in VALUES[200:]], expected)
    forest.check(10, 3)


@pytest.mark.parametrize(("column", "value"), [(0, 10), (1, 0), (2, 10**6), (1, -1)])
def test_a_walk_that_would_loop_or_leave_the_arrays_is_refused(forest, column, value):
    splits = forest.splits.copy()
    splits[0, column] = value
    with pytest.raises(ValueError, match="outside"):
        replace(forest, splits=splits).check(10, 3)


def test_a_leaf_of_an_unknown_class_is_refused(forest):
    with pytest.raises(ValueError, match="outside"):
        forest.check(10, 2)
