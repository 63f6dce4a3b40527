import numpy as np
import pytest

from bench.core.errors import InputError
from bench.learn.splits import content_groups, folds, subsample

EPISODES = np.repeat(np.arange(12), 5)
LABELS = EPISODES % 3


@pytest.mark.parametrize("groups", [None, EPISODES])
def test_each_row_is_tested_once_and_each_fold_holds_every_class(groups):
    splits = folds(LABELS, 4, np.random.default_rng(0), groups)
    assert sorted(np.concatenate([test for _, test in splits])) == list(range(60))
    for train, test in splits:
        assert np.bincount(LABELS[test]).tolist() == [5, 5, 5]
        assert set(EPISODES[train]).isdisjoint(EPISODES[test]) == (groups is not None)


def test_more_folds_than_groups_are_refused():
    with pytest.raises(InputError, match="13 folds from 12"):
        folds(LABELS, 13, np.random.default_rng(0), EPISODES)


def test_copies_share_a_group():
    assert content_groups([np.eye(2), np.ones((2, 2)), np.eye(2, dtype=int)]).tolist() == [0, 1, 0]


def test_a_subsample_keeps_rare_labels():
    labels = np.repeat([0, 1, 2], [100, 100, 3])
    assert np.bincount(labels[subsample(labels, 23, np.random.default_rng(0))]).tolist() == [10, 10, 3]
    assert subsample(labels, 999, np.random.default_rng(0)).tolist() == list(range(203))
