"""The scenario kinds that stream. Any other kind runs inside the evaluation node.

A kind's module has a ``Player`` for the simulator node, and ``conduct`` for the evaluation node.
"""

from importlib import import_module
from types import ModuleType

from bench.experiments.base import Experiment

STREAMED = ("motion", "capillary_recovery")


def streamed(experiment: Experiment) -> ModuleType | None:
    """The module that streams this experiment, if there is one."""
    return import_module(f"{__name__}.{experiment.kind}") if experiment.kind in STREAMED else None
