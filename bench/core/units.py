"""Values, labels and settings that carry their unit, so that a report cannot forget it."""

import math
from dataclasses import dataclass

from bench.core.display import cell_text

NUMBER = ""
"""The unit of a count, a rank or a dimensionless index."""
FRACTION = "fraction"
"""The unit of a value from 0 to 1. People are shown it in per cent."""

_MULTIPLES = {"mm": (1e-3, "m"), "ms": (1e-3, "s"), "mrad": (1e-3, "rad"), "%": (1e-2, FRACTION)}


@dataclass(frozen=True)
class Quantity:
    """A value with its unit and, if it is known, its standard error. It can be a table's cell.

    >>> print(Quantity(2.0132, "kg", 0.041), Quantity(0.25, FRACTION), Quantity(None, "s"))
    2.013 ± 0.041 kg 25% –
    """

    value: float | None
    unit: str
    error: float | None = None

    def __str__(self) -> str:
        if self.value is None or math.isnan(self.value):
            return cell_text(None)
        factor, suffix = (100, "%") if self.unit == FRACTION else (1, f" {self.unit}".rstrip())
        spread = f" ± {cell_text(factor * self.spread.value)}" if self.spread.value else ""
        return f"{cell_text(factor * self.value)}{spread}{suffix}"

    @property
    def handy(self) -> "Quantity":
        """The same in thousandths, if it is a small length, angle or time.

        >>> print(Quantity(0.000054, "m").handy, Quantity(0.3, "s").handy)
        0.054 mm 0.3 s
        """
        if f"m{self.unit}" not in _MULTIPLES or not self.value or abs(self.value) >= 0.1:
            return self
        return Quantity(1000 * self.value, f"m{self.unit}", self.error and 1000 * self.error)

    @property
    def estimate(self) -> "Quantity":
        """The value alone."""
        return Quantity(self.value, self.unit)

    @property
    def spread(self) -> "Quantity":
        """The standard error alone, to two significant digits."""
        return Quantity(self.error and float(f"{self.error:.2g}"), self.unit)


class Label(str):
    """The text over a column or along an axis, which knows the unit of the numbers under it.

    >>> Label("Delay", "ms"), Label("Score", NUMBER), Label("Saved", FRACTION)
    ('Delay (ms)', 'Score', 'Saved (%)')
    """

    name: str
    unit: str

    def __new__(cls, name: str, unit: str) -> "Label":
        symbol = "%" if unit == FRACTION else unit
        label = super().__new__(cls, f"{name} ({symbol})" if symbol else name)
        label.name, label.unit = name, unit
        return label

    def __getnewargs__(self) -> tuple[str, str]:  # type: ignore[override]
        return self.name, self.unit


class Metric(str):
    """The sentence that says what a metric means, with the metric's unit.

    ``heading`` names it for people, where its key does not read as plain words.
    """

    unit: str
    heading: str

    def __new__(cls, unit: str, meaning: str, heading: str = "") -> "Metric":
        metric = super().__new__(cls, meaning)
        metric.unit, metric.heading = unit, heading
        return metric

    def __getnewargs__(self) -> tuple[str, str, str]:  # type: ignore[override]
        return self.unit, str(self), self.heading


@dataclass(frozen=True)
class Unit:
    """Marks a setting with its unit, for a sweep or a search of it: ``Annotated[float, Unit("Hz")]``."""

    symbol: str


def unit_of(text: str | None) -> str:
    """The unit of a `Label` or a `Metric`. Plain text, as a plugin may give, has none."""
    return text.unit if isinstance(text, Label | Metric) else NUMBER


def metric_label(name: str, meaning: str | None) -> Label:
    """A metric in plain words.

    >>> metric_label("detection_delay", Metric("s", "The longest delay."))
    'Detection delay (s)'
    """
    words = name.replace("_", " ")
    heading = meaning.heading if isinstance(meaning, Metric) else ""
    return Label(heading or words[:1].upper() + words[1:], unit_of(meaning))


def converted(value: float, unit: str, to: str) -> float | None:
    """A value in a multiple of its unit, or None if the two units measure different things.

    >>> converted(0.002, "m", "mm"), converted(0.002, "m", "s")
    (2.0, None)
    """
    (factor, base), (other_factor, other_base) = (_MULTIPLES.get(each, (1.0, each)) for each in (unit, to))
    return value * factor / other_factor if base == other_base else None


def column_text(heading: str, cell: object) -> str:
    """A cell as it reads under its column's heading, which gives fractions in per cent."""
    is_fraction = unit_of(heading) == FRACTION and isinstance(cell, int | float)
    return cell_text(100 * cell if is_fraction else cell)  # type: ignore[operator]
