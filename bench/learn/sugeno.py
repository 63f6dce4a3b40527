"""A first-order Sugeno fuzzy system with Gaussian memberships: the network that ANFIS trains."""

import itertools
import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np


@dataclass(frozen=True, eq=False)
class Memberships:
    """Gaussians exp(−(x − centre)² / 2 width²) on D inputs. Each way of picking one per input is a rule."""

    counts: tuple[int, ...]
    """How many each input has. An input with one has no say in which rule fires."""
    centres: np.ndarray
    """(sum(counts),), one input after another."""
    widths: np.ndarray

    @property
    def divided(self) -> list[int]:
        """The inputs that have several memberships."""
        return [index for index, count in enumerate(self.counts) if count > 1]

    def of_input(self, index: int) -> slice:
        """Where one input's memberships are in `centres` and `widths`."""
        start = sum(self.counts[:index])
        return slice(start, start + self.counts[index])

    def distances(self, inputs: np.ndarray, index: int) -> np.ndarray:
        """How many widths one of the `inputs` (D, N) is from each of its centres: (count, N)."""
        own = self.of_input(index)
        distances = inputs[index] - self.centres[own, None]
        distances *= 1 / self.widths[own, None]
        return distances

    def rules(self) -> np.ndarray:
        """The membership that each rule takes for each input: (R, D) positions in `centres`."""
        starts = np.cumsum((0, *self.counts[:-1]))
        return np.array(list(itertools.product(*map(range, self.counts)))) + starts

    def firing(self, inputs: np.ndarray) -> np.ndarray:
        """The normalised firing strengths (R, N) for `inputs` (D, N)."""
        strengths = np.ones((1, inputs.shape[1]))
        for index in self.divided:
            # Normalising each input is the same as normalising the products, and cannot give 0/0.
            grades = self.distances(inputs, index)
            grades *= grades
            grades -= grades.min(axis=0)
            np.minimum(grades, 80, out=grades)  # denormal numbers would slow every later product
            grades *= -0.5
            np.exp(grades, out=grades)
            grades *= 1 / grades.sum(axis=0)
            strengths = (
                (strengths[:, None] * grades).reshape(-1, inputs.shape[1]) if len(strengths) > 1 else grades
            )
        return strengths


@dataclass(frozen=True, eq=False)
class Sugeno:
    """R rules over D inputs, each concluding a linear function for each of O outputs."""

    memberships: Memberships
    consequents: np.ndarray
    """(R, O, D + 1): a slope for each input, then a constant."""

    def predict(self, inputs: np.ndarray) -> np.ndarray:
        """The outputs (N, O) for `inputs` (N, D)."""
        from bench.learn.inference import infer_rows

        return infer_rows(self.table(), np.array(inputs, dtype=float, order="C"), self.consequents.shape[1])

    def table(self) -> np.ndarray:
        """A column for each rule: a centre and 1 / width for each input, and then the consequents."""
        sets = self.memberships
        rules = sets.rules()
        sharpness = np.greater(sets.counts, 1) / sets.widths[rules]
        premises = np.stack([sets.centres[rules], sharpness], axis=-1).reshape(len(rules), -1)
        return np.hstack([premises, self.consequents.reshape(len(rules), -1)]).T.copy()

    def describe(self, inputs: Sequence[str], outputs: Sequence[str]) -> list[str]:
        """One line a rule, as in ``IF r is about 1.2 (±0.05) THEN elbow = -1.7·r + 3.6``."""
        sets = self.memberships
        lines = []
        for rule, conclusions in zip(sets.rules(), self.consequents, strict=True):
            conditions = [
                f"{name} is about {sets.centres[at]:.6g} (±{sets.widths[at]:.3g})"
                for name, at, count in zip(inputs, rule, sets.counts, strict=True)
                if count > 1
            ]
            formulas = [
                f"{name} = {_linear(row, inputs)}" for name, row in zip(outputs, conclusions, strict=True)
            ]
            lines.append(f"IF {' AND '.join(conditions) or 'anything'} THEN {', '.join(formulas)}")
        return lines

    def arrays(self, prefix: str) -> dict[str, np.ndarray]:
        """The system as plain arrays for a model file, under names that start with `prefix`."""
        return {
            f"{prefix}counts": np.array(self.memberships.counts),
            f"{prefix}centres": self.memberships.centres,
            f"{prefix}widths": self.memberships.widths,
            f"{prefix}consequents": self.consequents,
        }

    @classmethod
    def from_arrays(
        cls, arrays: Mapping[str, np.ndarray], prefix: str, inputs: int, outputs: int
    ) -> "Sugeno":
        """The inverse of `arrays`. Raises `ValueError` unless they make a system of that size."""
        counts = tuple(int(count) for count in arrays[f"{prefix}counts"])
        centres, widths, consequents = (
            arrays[prefix + name].astype(float) for name in ("centres", "widths", "consequents")
        )
        fits = (
            len(counts) == inputs
            and min(counts) > 0
            and centres.shape == widths.shape == (sum(counts),)
            and consequents.shape == (math.prod(counts), outputs, inputs + 1)
            and all(np.isfinite(array).all() for array in (centres, widths, consequents))
        )
        if not fits or widths.min() <= 0:
            raise ValueError("its fuzzy rules are inconsistent")
        return cls(Memberships(counts, centres, widths), consequents)


def _linear(coefficients: np.ndarray, inputs: Sequence[str]) -> str:
    terms = [f"{slope:.6g}·{name}" for slope, name in zip(coefficients[:-1], inputs, strict=True)]
    return " + ".join([*terms, f"{coefficients[-1]:.6g}"]).replace("+ -", "- ")
