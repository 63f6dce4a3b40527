"""``kind: detectability``: which sensor faults a monitor would notice, how small, and how soon."""

from bench.experiments.detectability.experiment import Detectability

__all__ = ["Detectability"]
