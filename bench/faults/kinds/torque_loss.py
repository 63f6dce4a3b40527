"""A drive that delivers less than it reports, as with weakened magnets or a lost phase."""

from typing import Literal, Self

from pydantic import model_validator

from bench.core.samples import Array
from bench.core.settings import refusal
from bench.core.units import FRACTION
from bench.faults.fault import KINDS
from bench.faults.plant import JointChange
from bench.robots.parameters import PlantParameters


@KINDS.register("torque_loss")
class TorqueLoss(JointChange):
    """Loses the fraction `size` of the effort on its way to the joint. The drive still reports all of it."""

    kind: Literal["torque_loss"] = "torque_loss"
    unit = FRACTION
    signed = False

    @model_validator(mode="after")
    def _at_most_all(self) -> Self:
        if self.sizes().max() > 1:
            raise refusal("the size of a torque_loss is a fraction from 0 to 1, such as 0.2 for 20%", "size")
        return self

    def change(self, state: PlantParameters, size: Array) -> None:
        columns = self.columns(state)
        state.torque_loss[columns] += size * (1 - state.torque_loss[columns])
