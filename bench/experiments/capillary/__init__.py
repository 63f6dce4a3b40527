"""What the two capillary kinds share: the cell's settings, and the training of its recogniser."""

from __future__ import annotations

from typing import TYPE_CHECKING

from pydantic import Field

from bench.core.errors import under
from bench.core.settings import FilePath
from bench.experiments.base import Context, Experiment
from bench.faults import FaultSpec
from bench.sim.capillary.settings import Physics

if TYPE_CHECKING:
    from bench.picks.recogniser import Recogniser


class CapillaryExperiment(Experiment):
    """An experiment on the capillary cell."""

    training: int = Field(default=900, ge=20, le=10_000)
    """How many simulated picks the recogniser learns from."""
    model: FilePath | None = None
    """A recogniser from ``bench train`` or an earlier run, to use instead."""
    physics: Physics = Physics()
    """The contact model's step, and the sensor's noise."""
    faults: list[FaultSpec] = Field(default_factory=list)
    """Faults during the test, but not during the training."""

    def check(self) -> None:
        if self.model:
            self.recogniser()

    def recogniser(self, context: Context | None = None) -> Recogniser:
        """The ``model``, or else one trained on simulated picks: the same in any process."""
        if self.model:
            from bench.picks.recogniser import Recogniser

            with under("model"):
                return Recogniser.load(self.model)
        from bench.experiments.capillary.picks import learn, training_picks

        return learn(training_picks(self, context or Context()), self.seed)
