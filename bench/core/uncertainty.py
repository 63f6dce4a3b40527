"""The standard errors that results state, and that ``bench compare`` takes for noise."""

import math

import numpy as np
from numpy.typing import ArrayLike


def standard_error(replicates: ArrayLike) -> np.ndarray:
    """The standard error of the mean of independent estimates, which lie along the first axis."""
    values = np.asarray(replicates, dtype=float)
    return values.std(axis=0, ddof=1) / np.sqrt(len(values))


def share_error(share: float, trials: int) -> float:
    """The standard error of the share of independent trials that succeeded.

    >>> share_error(0.5, 100)
    0.05
    """
    return math.sqrt(share * (1 - share) / trials)
