"""Kernel matrices (N, N) between the rows of `features` (N, D), and how well one separates two groups."""

import numpy as np


def polynomial(features: np.ndarray, degree: float) -> np.ndarray:
    """(x·y + 1)^degree."""
    matrix = features @ features.T
    matrix += 1
    return np.power(matrix, degree, out=matrix)


def gaussian(features: np.ndarray, width: float) -> np.ndarray:
    """exp(−‖x − y‖² / 2·width²)."""
    matrix = features @ features.T
    halves = matrix.diagonal() / 2
    matrix -= halves
    matrix -= halves[:, None]
    matrix /= width * width
    return np.exp(matrix, out=matrix)


def sigmoid(features: np.ndarray, offset: float) -> np.ndarray:
    """tanh(x·y + offset). It is not positive semi-definite."""
    matrix = features @ features.T
    matrix += offset
    return np.tanh(matrix, out=matrix)


def similarity(features: np.ndarray, width: float) -> np.ndarray:
    """x·y / (x·y + ‖x − y‖₁/width), and 1 where x = y.

    It is not positive semi-definite, and it has poles unless every feature is positive.
    """
    distance = np.zeros((len(features), len(features)))
    scratch = np.empty_like(distance)
    for column in features.T:
        distance += np.abs(np.subtract.outer(column, column, out=scratch), out=scratch)
    same = distance == 0
    matrix = np.matmul(features, features.T, out=scratch)
    distance /= width
    distance += matrix
    np.divide(matrix, distance, out=matrix, where=~same)
    matrix[same] = 1
    return matrix


def scatter_ratio(matrix: np.ndarray, first: np.ndarray, second: np.ndarray) -> float:
    """Within-group scatter over the squared distance between the means of two groups of rows.

    Both are taken in the kernel's feature space. Lower separates better; infinite does not separate.
    """
    blocks = [matrix[np.ix_(rows, rows)] for rows in (first, second)]
    within = sum(np.trace(block) - block.sum() / len(block) for block in blocks)
    between = sum(block.mean() for block in blocks) - 2 * matrix[np.ix_(first, second)].mean()
    return float(within / between) if between > 0 and within >= -1e-12 * between else np.inf
