"""The scenario kind ``capillary_recovery``."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from functools import partial
from typing import TYPE_CHECKING, ClassVar

from pydantic import Field

from bench.core.outcome import Outcome
from bench.core.units import FRACTION, NUMBER, Metric
from bench.experiments.base import KINDS, Context
from bench.experiments.capillary import CapillaryExperiment
from bench.faults import check_faults
from bench.picks.settings import Recovery
from bench.sim.capillary.conditions import RATE
from bench.sim.capillary.settings import Plate
from bench.sim.capillary.stroke import pick_ticks

if TYPE_CHECKING:
    from bench.experiments.capillary.cell import Cell, PlateRun
    from bench.picks.recogniser import Recogniser
    from bench.picks.supervisor import Supervisor

RIVALS: Mapping[str, Mapping[str, object]] = {
    "no_recovery": {"enabled": False},
    "paper": {"enabled": True, "carry": "at_once", "estimator": "torque_over_force"},
}
"""The policies that the scenario's own is compared with, as changes to it."""


@KINDS.register("capillary_recovery")
class CapillaryRecovery(CapillaryExperiment):
    """The SCARA picks plates of capillaries, and recovers from failed picks by their wrench."""

    metrics: ClassVar[Mapping[str, str]] = {
        "small_offsets": Metric(
            NUMBER, "The tubes whose first pick truly had a small offset.", "Tubes with a small offset"
        ),
        "recovery_rate": Metric(FRACTION, "Those of them held within two retries. A stop is a failure."),
        "occupied_stop_rate": Metric(FRACTION, "Picks with an occupied gripper that stopped the cell."),
        "failures_passed": Metric(
            NUMBER, "Failed picks after which the cell went on as normal.", "Failed picks not noticed"
        ),
        "stops": Metric(NUMBER, "How often the cell stopped for an operator."),
        "saved": Metric(FRACTION, "Tubes that were held and passed on.", "Tubes saved"),
        "saved_compared": Metric(
            FRACTION, "The same on the plates that are compared.", "Saved, compared plates"
        ),
        "saved_paper": Metric(FRACTION, "The same by their policy.", "Saved, Chen et al. (2012)"),
        "saved_no_recovery": Metric(
            FRACTION, "The same if every failure stops the cell.", "Saved, no recovery"
        ),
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
        check_faults(
            self.faults,
            (*self.stroke.heading, self.stroke.joint),
            self.plate.tubes * pick_ticks(self.cell) / RATE,
        )
        super().check()

    def open_cell(self, number: int) -> Cell:
        """The simulated cell, ready to pick one of the plates."""
        from bench.experiments.capillary.cell import Cell

        return Cell(self.plate, self.physics, self.seed, number, tuple(self.faults), self.cell)

    def supervisor(self, recogniser: Recogniser) -> Supervisor:
        """What watches one plate."""
        from bench.picks.supervisor import Supervisor

        return Supervisor(recogniser, self.stroke, self.fitted(self.recovery))

    def pick_plate(self, recogniser: Recogniser, number: int) -> PlateRun:
        """Close the loop over one plate."""
        supervisor = self.supervisor(recogniser)
        with self.open_cell(number) as cell:
            while not cell.done:
                decisions = supervisor.feed(cell.advance()[0])
                if cell.waiting and decisions:
                    last = decisions[-1]
                    cell.act(last.action, last.offset_x, last.offset_y, last.reason)
                elif cell.waiting:
                    # A faulty lift encoder can hide a stroke. No word from the supervisor is never "go on".
                    supervisor.reset()
                    cell.act("stop", reason="no stroke was seen in the lift's position")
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
