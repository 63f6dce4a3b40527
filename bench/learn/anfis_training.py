"""ANFIS training. Both trainers solve consequents by least squares, and differ in how memberships move."""

import math
from collections.abc import Callable, Iterator, Sequence
from itertools import islice, pairwise

import numpy as np

from bench.learn.sugeno import Memberships, Sugeno

_RIDGE = 1e-9  # for each sample; pulls a rule that few samples fire towards the overall linear trend
_NARROWEST, _WIDEST = 1e-7, 10.0  # of a membership, as a share of its input's range


def share_rules(rules: int, samples: int, inputs: int, divided: int | None = None) -> tuple[int, ...]:
    """Membership counts, as even as possible over the first `divided` inputs (default: all).

    They make at most `rules` rules, and fewer if there would be under three samples for each coefficient.
    """
    rules = min(rules, samples // (3 * (inputs + 1)))
    counts = [1] * inputs
    while True:
        index = min(range(divided or inputs), key=counts.__getitem__)
        if math.prod(counts) // counts[index] * (counts[index] + 1) > rules:
            return tuple(counts)
        counts[index] += 1


def train(
    inputs: np.ndarray,
    outputs: np.ndarray,
    counts: Sequence[int],
    trainer: str = "lm",
    epochs: int | None = None,
) -> tuple[Sugeno, list[float]]:
    """Fit a system to `inputs` (N, D) and `outputs` (N, O), which share its rules.

    Args:
        counts: The number of memberships of each input.
        trainer: A key of `TRAINERS`.
        epochs: The most updates of the memberships. Default: the trainer's own.

    Returns:
        The best system met, and the training RMSE before the first epoch and after each.
    """
    low, span = inputs.min(axis=0), np.ptp(inputs, axis=0)
    span[span == 0] = 1.0
    unit = np.ascontiguousarray(((inputs - low) / span).T)
    affine = np.vstack([unit, np.ones(len(inputs))])
    trend = np.linalg.lstsq(affine.T, outputs, rcond=1e-9)[0].T

    steps, default_epochs = TRAINERS[trainer]
    fits = steps(unit, outputs.T - trend @ affine, tuple(counts))
    best = next(fits)
    history = [best.rmse]
    for fit in islice(fits, default_epochs if epochs is None else epochs):
        history.append(fit.rmse)
        best = fit if fit.rmse < best.rmse else best

    consequents = best.consequents() + trend
    consequents[..., :-1] /= span
    consequents[..., -1] -= consequents[..., :-1] @ low
    sets, stretch = best.memberships, np.repeat(span, counts)
    memberships = Memberships(
        sets.counts, sets.centres * stretch + np.repeat(low, counts), sets.widths * stretch
    )
    return Sugeno(memberships, consequents), history


class _Fit:
    """Memberships with their best consequents. Inputs (D, N) are in [0, 1]; outputs are (O, N)."""

    def __init__(self, inputs: np.ndarray, outputs: np.ndarray, memberships: Memberships) -> None:
        self.inputs, self.outputs, self.memberships = inputs, outputs, memberships
        self.firing = memberships.firing(inputs)
        # Measuring inputs from each rule's centre, in widths, keeps the normal equations well conditioned.
        rules = memberships.rules()
        self.centres, self.widths = memberships.centres[rules], memberships.widths[rules]
        design = np.empty((len(rules), len(inputs) + 1, inputs.shape[1]))
        np.subtract(inputs, self.centres[..., None], out=design[:, :-1])
        design[:, :-1] /= self.widths[..., None]
        design[:, -1] = 1.0
        design *= self.firing[:, None]
        self.design = design.reshape(-1, inputs.shape[1])
        self.normal = self.design @ self.design.T + _RIDGE * inputs.shape[1] * np.eye(len(self.design))
        self.weights = np.linalg.solve(self.normal, self.design @ outputs.T).T
        self.residuals = outputs - self.weights @ self.design
        self.rmse = float(np.sqrt(np.mean(self.residuals**2)))

    def consequents(self) -> np.ndarray:
        """(R, O, D + 1), as in `Sugeno`."""
        result = self.weights.reshape(len(self.outputs), len(self.firing), -1).swapaxes(0, 1).copy()
        result[..., :-1] /= self.widths[:, None]
        result[..., -1] -= (result[..., :-1] * self.centres[:, None]).sum(axis=-1)
        return result

    def sensitivities(self) -> np.ndarray:
        """Derivatives (O, 2M, N) of the outputs: by each centre, in widths, then by each log width."""
        sets, (outputs, samples) = self.memberships, self.outputs.shape
        consequents = self.consequents().swapaxes(0, 1)
        conclusions = consequents[..., :-1] @ self.inputs + consequents[..., -1:]
        pulls = self.firing * (conclusions - (self.outputs - self.residuals)[:, None])
        result = np.zeros((outputs, 2, len(sets.centres), samples))
        for index in sets.divided:
            grouped = pulls.reshape(outputs, math.prod(sets.counts[:index]), sets.counts[index], -1, samples)
            distances, own = sets.distances(self.inputs, index), sets.of_input(index)
            result[:, 0, own] = grouped.sum(axis=(1, 3)) * distances
            result[:, 1, own] = result[:, 0, own] * distances
        return result.reshape(outputs, -1, samples)

    def moved(self, step: np.ndarray) -> "_Fit":
        """The fit after a step (2M,), in the units of `sensitivities`."""
        sets = self.memberships
        shift, growth = np.clip(step, -1, 1).reshape(2, -1)
        widths = np.clip(sets.widths * np.exp(growth), _NARROWEST, _WIDEST)
        return _Fit(
            self.inputs, self.outputs, Memberships(sets.counts, sets.centres + shift * sets.widths, widths)
        )


def _levenberg_marquardt(inputs: np.ndarray, outputs: np.ndarray, counts: tuple[int, ...]) -> Iterator[_Fit]:
    """Variable projection: second-order steps that allow for how the consequents will follow."""
    fit = _Fit(inputs, outputs, _spread(counts, [_where_samples_are(row) for row in inputs], overlap=0.8))
    yield fit
    damping = 1e-2
    while max(counts) > 1 and fit.rmse > 1e-5 * outputs.std() + 1e-12:
        slopes = fit.sensitivities()
        gradient = sum(slope @ residual for slope, residual in zip(slopes, fit.residuals, strict=True))
        curvature = np.zeros((slopes.shape[1],) * 2)
        for slope in slopes:
            shared = fit.design @ slope.T
            curvature += slope @ slope.T - shared.T @ np.linalg.solve(fit.normal, shared)
        scale = np.eye(len(curvature)) * fit.rmse**2 * outputs.size
        for _ in range(8):
            trial = fit.moved(np.linalg.solve(curvature + damping * scale, gradient))
            if trial.rmse < fit.rmse:
                break
            damping *= 5
        else:
            return
        fit, damping = trial, damping / 3
        yield fit


def _hybrid(inputs: np.ndarray, outputs: np.ndarray, counts: tuple[int, ...]) -> Iterator[_Fit]:
    """Hybrid learning: least squares forward, and a gradient step of adaptive length backward."""
    even = [lambda shares: shares] * len(counts)
    fit = _Fit(inputs, outputs, _spread(counts, even, overlap=1 / math.sqrt(8 * math.log(2))))  # cross at ½
    yield fit
    length, errors = 0.05, [fit.rmse]
    while True:
        gradient = np.einsum("opn,on->p", fit.sensitivities(), fit.residuals)
        if not gradient.any():
            return
        fit = fit.moved(length * gradient / np.linalg.norm(gradient))
        yield fit
        # Lengthen the step after four falls in a row, and shorten it after two zigzags.
        errors.append(fit.rmse)
        falls = [after < before for before, after in pairwise(errors[-5:])]
        if falls in ([True] * 4, [False, True] * 2):
            length, errors = length * (1.1 if falls[0] else 0.9), errors[-1:]


Placement = Callable[[np.ndarray], np.ndarray]


def _where_samples_are(values: np.ndarray) -> Placement:
    """Quantiles, blended with a little even spacing so that repeated values give distinct centres."""
    return lambda shares: 0.999 * np.quantile(values, shares) + 0.001 * shares


def _spread(counts: tuple[int, ...], placements: Sequence[Placement], overlap: float) -> Memberships:
    """First memberships, each `overlap` times as wide as the gap to its neighbours."""
    centres, widths = [], []
    for count, place in zip(counts, placements, strict=True):
        centres.append(place(np.linspace(0, 1, count)) if count > 1 else np.array([0.5]))
        widths.append(overlap * np.gradient(centres[-1]) if count > 1 else np.ones(1))
    return Memberships(counts, np.concatenate(centres), np.concatenate(widths))


TRAINERS = {"lm": (_levenberg_marquardt, 12), "hybrid": (_hybrid, 50)}
"""Each trainer, with its default number of epochs."""
