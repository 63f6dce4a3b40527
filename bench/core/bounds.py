"""The range in which a scenario expects a metric."""

import math

from pydantic import model_validator

from bench.core.settings import Settings


class Bounds(Settings):
    """The range in which a metric must lie, ends included."""

    min: float | None = None
    """The least value that passes."""
    max: float | None = None
    """The greatest value that passes."""

    @model_validator(mode="after")
    def _can_pass_and_fail(self) -> "Bounds":
        if self.min is None and self.max is None:
            raise ValueError("give 'min', 'max' or both")
        if self.min is not None and self.max is not None and self.min > self.max:
            raise ValueError(f"'min' ({self.min:g}) is above 'max' ({self.max:g})")
        return self

    def __str__(self) -> str:
        ends = ((">=", self.min), ("<=", self.max))
        return " and ".join(f"{sign} {bound:g}" for sign, bound in ends if bound is not None)

    def excess(self, value: float | None) -> float:
        """How far outside the range a value lies: zero or less inside, and infinite for no value."""
        if value is None or not math.isfinite(value):
            return math.inf
        below = -math.inf if self.min is None else self.min - value
        above = -math.inf if self.max is None else value - self.max
        return max(below, above)

    def admits(self, value: float | None) -> bool:
        """Whether a value passes. Rounding is forgiven: 4.03 s less 4 s is a delay of 0.03 s."""
        excess = self.excess(value)
        return excess < math.inf and excess <= 1e-12 * abs(value or 0)
