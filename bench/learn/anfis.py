"""ANFIS as a scikit-learn regressor."""

import math
from collections.abc import Sequence
from numbers import Integral

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, MultiOutputMixin, RegressorMixin
from sklearn.utils.validation import check_is_fitted, validate_data

from bench.core.errors import unknown
from bench.learn.anfis_training import TRAINERS, share_rules, train

MAX_COEFFICIENTS = 10_000


class AnfisRegressor(MultiOutputMixin, RegressorMixin, BaseEstimator):
    """An adaptive neuro-fuzzy inference system: first-order Sugeno rules on Gaussian memberships.

    After Singh and Banga, "ANFIS Implementation for Robotic Arm Manipulator". Outputs share their
    memberships. Training is deterministic.

    Args:
        memberships: How many each input has: one number, or one for each input. Every combination is a
            rule. By default, as many as give at most 49 rules and three samples for each coefficient.
        trainer: ``"lm"`` (Levenberg–Marquardt with variable projection), or the paper's ``"hybrid"``.
        epochs: The most updates of the memberships. Default: 12 for ``"lm"`` and 50 for ``"hybrid"``.

    Attributes:
        system_: The trained `Sugeno` system.
        loss_curve_: The training RMSE before the first epoch and after each.

    Example:
        >>> x = np.linspace(0, 6, 200)[:, None]
        >>> model = AnfisRegressor(memberships=5).fit(x, np.sin(x[:, 0]))
        >>> len(model.rules()), model.predict([[np.pi / 2]]).round(2)
        (5, array([1.]))
    """

    def __init__(
        self, memberships: int | Sequence[int] | None = None, trainer: str = "lm", epochs: int | None = None
    ) -> None:
        self.memberships = memberships
        self.trainer = trainer
        self.epochs = epochs

    def fit(self, X: ArrayLike, y: ArrayLike) -> "AnfisRegressor":
        """Learn from inputs `X` (N, D) and outputs `y`, (N,) or (N, O)."""
        inputs, outputs = validate_data(self, X, y, multi_output=True, y_numeric=True, dtype=float)
        if self.trainer not in TRAINERS:
            raise ValueError(unknown("trainer", self.trainer, TRAINERS))
        if self.epochs is not None and not (isinstance(self.epochs, Integral) and self.epochs >= 0):
            raise ValueError(f"epochs must be a whole number, 0 or more, not {self.epochs!r}")
        self._output_shape = outputs.shape[1:]
        columns = outputs.reshape(len(inputs), -1).astype(float)
        counts = self._counts(*inputs.shape)
        self.system_, self.loss_curve_ = train(inputs, columns, counts, self.trainer, self.epochs)
        return self

    def predict(self, X: ArrayLike) -> np.ndarray:
        """The outputs for `X` (N, D), shaped as `y` was."""
        check_is_fitted(self)
        inputs = validate_data(self, X, reset=False, dtype=float)
        return self.system_.predict(inputs).reshape(len(inputs), *self._output_shape)

    def rules(self, inputs: Sequence[str] | None = None, outputs: Sequence[str] | None = None) -> list[str]:
        """The rules in words, one a line, with these names for the inputs and outputs."""
        check_is_fitted(self)
        numbered = [f"x{index}" for index in range(self.n_features_in_)]
        inputs = inputs or list(getattr(self, "feature_names_in_", numbered))
        outputs = outputs or [f"y{index}" for index in range(math.prod(self._output_shape))]
        return self.system_.describe(inputs, outputs)

    def _counts(self, samples: int, inputs: int) -> tuple[int, ...]:
        if self.memberships is None:
            return share_rules(49, samples, inputs)
        counts = np.asarray(self.memberships)
        if counts.dtype.kind not in "iu" or counts.shape not in ((), (inputs,)) or counts.min() < 1:
            raise ValueError(
                f"memberships must be one positive whole number, or one for each of {inputs} inputs"
            )
        each = tuple(np.broadcast_to(counts, inputs).tolist())
        if math.prod(each) * (inputs + 1) > MAX_COEFFICIENTS:
            raise ValueError(f"{math.prod(each):,} rules need more than {MAX_COEFFICIENTS:,} coefficients")
        return each
