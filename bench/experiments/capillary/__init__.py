"""What the two capillary kinds share: the cell's settings, and the training of its recogniser."""

from __future__ import annotations

from typing import TYPE_CHECKING

from pydantic import Field

from bench.core.errors import under
from bench.core.settings import FilePath
from bench.experiments.base import Context, Experiment
from bench.faults import FaultSpec
from bench.picks.settings import Recovery, Stroke
from bench.sim.capillary.settings import CellSettings, Physics, bounds
from bench.sim.capillary.stroke import LEAD, half_way

if TYPE_CHECKING:
    from bench.picks.recogniser import Recogniser


def stroke_of(cell: CellSettings) -> Stroke:
    """How a pick is found in the stream of an ideal slide."""
    return Stroke(joint="lift", level=half_way(cell), lead=LEAD * cell.window, duration=cell.window)


class CapillaryExperiment(Experiment):
    """An experiment on the capillary cell."""

    cell: CellSettings = CellSettings()
    """The tubes, the stroke and the gripper, in the training and in the test."""
    training: int = Field(default=900, ge=20, le=10_000)
    """How many simulated picks the recogniser learns from."""
    varied_share: float = Field(default=0.25, ge=0, le=1)
    """After the first 100, the fraction from cells with softer tubes, a faster stroke and more mass."""
    model: FilePath | None = None
    """A recogniser from ``bench train`` or an earlier run, to use instead."""
    physics: Physics = Physics()
    """The contact model's step, and the sensor's noise."""
    faults: list[FaultSpec] = Field(default_factory=list)
    """Faults during the test, but not during the training."""

    @property
    def stroke(self) -> Stroke:
        """How a pick is found in the cell's stream."""
        return stroke_of(self.cell).model_copy(update={"heading": ("shoulder", "elbow")})

    def fitted(self, recovery: Recovery) -> Recovery:
        """``recovery`` with the cell's dimensions, where it gives none of its own."""
        own = {"sensor_height": self.cell.parts.height, "tube_radius": sum(bounds(self.cell.tube.radius)) / 2}
        return recovery.model_copy(update={key: own[key] for key in own.keys() - recovery.model_fields_set})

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
