"""Evaluates a Sugeno system at one point, as compiled code whose loops over the rules become SIMD."""

import math

import numpy as np

from bench.core.jit import kernel

_FAINTEST = 40.0  # a rule fires at least e⁻⁴⁰ times as much as the strongest: denormal numbers are slow
_HALVINGS = 6
_TAYLOR = tuple((-1) ** k / math.factorial(k) for k in reversed(range(15)))

_vectorised = kernel(fastmath=True, _nrt=False)


@_vectorised
def infer(table: np.ndarray, rules: int, x: np.ndarray, y: np.ndarray, firing: np.ndarray) -> None:
    """Write to `y` (O,) the outputs at `x` (D,) of the first `rules` columns of a `Sugeno.table`.

    y = Σ wᵣ (aᵣ·x + bᵣ) / Σ wᵣ, where wᵣ = exp(−½ Σ ((x − centre) / width)²). `firing` is scratch memory.
    """
    inputs = len(x)
    for rule in range(rules):
        firing[rule] = 0.0
    for index in range(inputs):
        value, centres, sharpness = x[index], table[2 * index], table[2 * index + 1]
        if sharpness[0]:
            for rule in range(rules):
                firing[rule] += 0.5 * ((value - centres[rule]) * sharpness[rule]) ** 2
    least, total = firing[0], 0.0
    for rule in range(rules):
        least = firing[rule] if firing[rule] < least else least
    for rule in range(rules):
        firing[rule] = _exp_minus(min(firing[rule] - least, _FAINTEST))
        total += firing[rule]
    for output in range(len(y)):
        y[output] = 0.0
        for term in range(inputs + 1):
            coefficients, blend = table[2 * inputs + output * (inputs + 1) + term], 0.0
            for rule in range(rules):
                blend += firing[rule] * coefficients[rule]
            y[output] += blend * (x[term] if term < inputs else 1.0) / total


@kernel()
def infer_rows(table: np.ndarray, x: np.ndarray, outputs: int) -> np.ndarray:
    """The outputs (N, O) for inputs `x` (N, D)."""
    y, firing = np.empty((len(x), outputs)), np.empty(table.shape[1])
    for row in range(len(x)):
        infer(table, len(firing), x[row], y[row], firing)
    return y


@kernel(fastmath={"contract"}, forceinline=True)
def _exp_minus(x: float) -> float:
    """e⁻ˣ to 1e-13 for x up to `_FAINTEST`. A call to the C library would keep its loop from vectorising."""
    x, value = x / 2**_HALVINGS, 0.0
    for coefficient in _TAYLOR:
        value = value * x + coefficient
    for _ in range(_HALVINGS):
        value *= value
    return value
