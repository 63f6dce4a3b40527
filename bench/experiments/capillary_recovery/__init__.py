"""The scenario kind ``capillary_recovery``."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from functools import partial
from typing import TYPE_CHECKING, ClassVar

from pydantic import Field

from bench.core.outcome import Outcome
from bench.experiments.base import KINDS, Context
from bench.experiments.capillary import CapillaryExperiment
from bench.faults import check_faults
from bench.picks.settings import Recovery, Stroke
from bench.sim.capillary.conditions import RATE
from bench.sim.capillary.settings import Plate
from bench.sim.capillary.stroke import HALF_WAY, TICKS

if TYPE_CHECKING:
    from bench.experiments.capillary.cell import Cell, PlateRun
    from bench.picks.recogniser import Recogniser
    from bench.picks.supervisor import Supervisor

STROKE = Stroke(joint="lift", level=HALF_WAY, heading=("shoulder", "elbow"))
RIVALS: Mapping[str, Mapping[str, object]] = {
    "no_recovery": {"enabled": False},
    "paper": {"enabled": True, "carry": "at_once", "estimator": "torque_over_force"},
}
"""The policies that the scenario's own is compared with, as changes to it."""


@KINDS.register("capillary_recovery")
class CapillaryRecovery(CapillaryExperiment):
    """The SCARA picks plates of capillaries, and recovers from failed picks by their wrench."""

    metrics: ClassVar[Mapping[str, str]] = {
        "small_offsets": "The tubes whose first pick truly had a small offset",
        "recovery_rate": "The share of them that were held within two retries; a stop is a failure",
        "occupied_stop_rate": "The share of picks with an occupied gripper that stopped the cell",
        "failures_passed": "The failed picks after which the cell went on as normal",
        "stops": "How often the cell stopped for an operator",
        "saved": "The share of all tubes that were held and passed on",
        "saved_compared": "saved, on the plates that are compared",
        "saved_paper": "The same by the paper's policy",
        "saved_no_recovery": "The same if every failed pick stops the cell",
    }
    costs: ClassVar[frozenset[str]] = frozenset({"failures_passed", "stops"})

    plates: int = Field(default=7, ge=1, le=10_000)
    """How many plates are picked."""
    plate: Plate = Plate()
    """What is wrong with each."""
    recovery: Recovery = Recovery()
    """What the cell does about a failed pick."""
    compare_plates: int = Field(default=2, ge=0, le=10_000)
    """How many of the plates are picked again with no recovery, and with the paper's."""

    @property
    def writes_files(self) -> bool:
        return False

    def check(self) -> None:
        check_faults(self.faults, (*STROKE.heading, STROKE.joint), self.plate.tubes * TICKS / RATE)
        super().check()

    def cell(self, number: int) -> Cell:
        """The simulated cell, ready to pick one of the plates."""
        from bench.experiments.capillary.cell import Cell

        return Cell(self.plate, self.physics, self.seed, number, tuple(self.faults))

    def supervisor(self, recogniser: Recogniser) -> Supervisor:
        """What watches one plate."""
        from bench.picks.supervisor import Supervisor

        return Supervisor(recogniser, STROKE, self.recovery)

    def pick_plate(self, recogniser: Recogniser, number: int) -> PlateRun:
        """Close the loop over one plate."""
        supervisor = self.supervisor(recogniser)
        with self.cell(number) as cell:
            while not cell.done:
                decisions = supervisor.feed(cell.advance()[0])
                if cell.waiting and decisions:
                    cell.act(decisions[-1].action, decisions[-1].offset_x, decisions[-1].offset_y)
                elif cell.waiting:
                    # A faulty lift encoder can hide a stroke. No word from the supervisor is never "go on".
                    supervisor.reset()
                    cell.act("stop")
            return cell.run

    def outcome(self, runs: Sequence[PlateRun], recogniser: Recogniser, context: Context) -> Outcome:
        """Score the plates, however they were picked, and compare them with the other policies."""
        from bench.experiments.capillary_recovery.scoring import outcome

        numbers = range(min(self.compare_plates, len(runs)))
        rivals = {}
        for name, changes in RIVALS.items():
            rival = self.model_copy(update={"recovery": self.recovery.model_copy(update=changes)})
            label = f"Plates ({name.replace('_', ' ')})"
            rivals[name] = list(context.map(partial(rival.pick_plate, recogniser), numbers, label))
        return outcome(runs, rivals, self.seed)

    def run(self, context: Context) -> Outcome:
        recogniser = self.recogniser(context)
        runs = list(context.map(partial(self.pick_plate, recogniser), range(self.plates), "Plates"))
        return self.outcome(runs, recogniser, context)
