"""Ranking by the first kernel principal component, with the kernel's parameter chosen by a swarm."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

import numpy as np

from bench.core.errors import InputError
from bench.core.seeds import stream
from bench.design.components import Directed, direct
from bench.design.rankers import Criteria, Fit
from bench.design.settings import RankingSettings, Scaling
from bench.learn.kernels import scatter_ratio
from bench.learn.pca import DENSE_ROWS, centre_kernel, decompose, standardize
from bench.learn.pso import minimize

MAX_ROWS = 5_000
UNASKED_ROWS = 1_200  # on more, a kernel is too slow for a second opinion
TUNING_ROWS = 128
COMPONENTS = 6
SEARCH_STEPS = 60
NO_VARIANCE = 1e-12


@dataclass(frozen=True)
class KernelMethod:
    """A kernel, and what ranking with it needs to know."""

    kernel: Callable[[np.ndarray, float], np.ndarray]
    parameter_name: str
    search: tuple[float, float]
    """Where the swarm looks."""
    domain: Literal["whole", "positive", "any"]
    """What the parameter may be. A positive one is searched on a log scale."""
    scaling: Scaling
    definite: bool
    """Whether the kernel is positive semi-definite, so that its trace gives the total variance."""

    def fit(self, criteria: Criteria, settings: RankingSettings) -> Fit:
        """Tune the kernel unless its parameter is given, and decompose it."""
        if len(criteria.values) > (most := MAX_ROWS if criteria.chosen else UNASKED_ROWS):
            raise InputError(
                f"a kernel method ranks at most {most:,} rows, not {len(criteria.values):,}, because it "
                "compares every pair; the default method has no such limit",
                key=("method",),
            )
        scaling = settings.scaling or self.scaling
        if settings.parameter is None:
            parameter = self.tune(criteria, scaling, settings.seed)
        else:
            parameter = self._checked(settings.parameter)

        def score(values: np.ndarray, weights: np.ndarray) -> np.ndarray:
            return self.scores(values, weights, parameter, scaling)

        matrix = self._centred(criteria.values, criteria.weights, parameter, scaling)
        components = _components(matrix, criteria.values)
        if components is None:
            note = "The kernel finds no variance in this table, so every row ties."
            return Fit(score, np.empty((len(criteria.weights), 0)), np.empty(0), 0, parameter, (note,))
        first, notes = components.first()
        shown = components.vectors[:, : max(COMPONENTS, first + 1)]
        correlations = standardize(criteria.values).T @ shown / np.sqrt(len(shown) - 1)
        total = np.trace(matrix) if self.definite else np.abs(np.linalg.eigvalsh(matrix)).sum()
        chosen = f"The kernel's {self.parameter_name} is {parameter:.4g}, on columns scaled as {scaling}."
        notes = (chosen, *notes, *_outlier_note(shown[:, first]))
        return Fit(
            score, correlations, components.eigenvalues[: shown.shape[1]] / total, first + 1, parameter, notes
        )

    def scores(
        self, values: np.ndarray, weights: np.ndarray, parameter: float, scaling: Scaling
    ) -> np.ndarray:
        """√λ·v of the first component, for columns (N, P) that run from 0 to 1."""
        components = _components(self._centred(values, weights, parameter, scaling), values)
        if components is None:
            return np.zeros(len(values))
        first, _ = components.first()
        return np.sqrt(components.eigenvalues[first]) * components.scoring[:, first]

    def tune(self, criteria: Criteria, scaling: Scaling, seed: int) -> float:
        """The parameter that best parts two labelled groups, or else gives the first component the most."""
        features = _features(criteria.values, criteria.weights, scaling)
        samples = [rows[spread_rows(criteria.values[rows], TUNING_ROWS)] for rows in criteria.groups or ()]
        rows = np.concatenate(samples) if samples else spread_rows(criteria.values, TUNING_ROWS)
        logarithmic = self.domain == "positive"

        def parameter_at(position: np.ndarray) -> float:
            return float(f"{10 ** position[0] if logarithmic else position[0]:.3g}")

        def cost(position: np.ndarray) -> float:
            with np.errstate(all="ignore"):
                matrix = self.kernel(features[rows], parameter_at(position))
            if not np.isfinite(matrix).all():
                return np.inf
            if samples:
                value = scatter_ratio(matrix, *np.split(np.arange(len(rows)), [len(samples[0])]))
            else:
                spectrum = np.linalg.eigvalsh(centre_kernel(matrix))
                value = -spectrum[-1] / np.abs(spectrum).sum() if spectrum[-1] > NO_VARIANCE else np.inf
            return round(value, 6)  # or the rows' order would steer the swarm, through rounding

        low, high = np.log10(self.search) if logarithmic else self.search
        pitch = 1 if self.domain == "whole" else (high - low) / SEARCH_STEPS
        best = minimize(cost, [low], [high], stream(seed, 0, "kernel"), 16, 20, patience=5, resolution=pitch)
        return parameter_at(best.position)

    def _checked(self, parameter: float) -> float:
        if self.domain == "whole" and (parameter < 1 or parameter != int(parameter)):
            raise InputError(f"the {self.parameter_name} must be a whole number from 1", key=("parameter",))
        if self.domain == "positive" and parameter <= 0:
            raise InputError(f"the {self.parameter_name} must be above 0", key=("parameter",))
        return parameter

    def _centred(
        self, values: np.ndarray, weights: np.ndarray, parameter: float, scaling: Scaling
    ) -> np.ndarray:
        with np.errstate(all="ignore"):
            matrix = self.kernel(_features(values, weights, scaling), parameter)
        if not -1e150 < matrix.min() <= matrix.max() < 1e150:
            raise InputError(
                f"the kernel overflows at the {self.parameter_name} {parameter:g} and scaling {scaling}; "
                "change either",
                key=("parameter",),
            )
        return centre_kernel(matrix)


def spread_rows(values: np.ndarray, count: int) -> np.ndarray:
    """Up to `count` rows from worst to best: the same ones, however rows and columns are ordered."""
    powers = [np.round((values**power).sum(axis=1), 9) for power in (3, 2, 1)]
    return np.lexsort(powers)[np.linspace(0, len(values) - 1, min(count, len(values))).round().astype(int)]


def _features(values: np.ndarray, weights: np.ndarray, scaling: Scaling) -> np.ndarray:
    scaled = standardize(values) if scaling == "z-score" else values + (scaling == "1-2")
    return scaled * weights


def _components(centred: np.ndarray, values: np.ndarray) -> Directed | None:
    components = decompose(centred, COMPONENTS if len(centred) > DENSE_ROWS else None)
    if not len(components.eigenvalues) or components.eigenvalues[0] < NO_VARIANCE:
        return None
    return direct(components, standardize(values).mean(axis=1) / np.sqrt(len(values) - 1))


def _outlier_note(vector: np.ndarray) -> tuple[str, ...]:
    share = np.max(vector**2)
    if len(vector) < 10 or share < 0.5:
        return ()
    return (
        f"One row carries {share:.0%} of the component, so its contribution rate says little of the rest.",
    )
