"""The SCARA works through a plate of tubes, and does what it is told after each pick."""

from dataclasses import dataclass, field
from functools import partial

import numpy as np

from bench.core.findings import Event
from bench.core.picks import Action, Label, Trial
from bench.core.samples import Array, Samples
from bench.core.seeds import stream
from bench.experiments.motion.control import Control
from bench.experiments.motion.episode import Episode, Stage
from bench.faults import Fault
from bench.motion.control import ControllerSettings
from bench.motion.ik.arm import Arm
from bench.motion.ik.newton import refine
from bench.motion.trajectories.random import RandomMotion
from bench.motion.trajectory import Setpoints
from bench.robots import load_robot
from bench.sim.capillary.conditions import RATE
from bench.sim.capillary.contact import PickWorld
from bench.sim.capillary.plant import PickingArm
from bench.sim.capillary.settings import COLUMNS, TIP, CellSettings, Physics, Plate, draw
from bench.sim.capillary.stroke import TRAVEL, move, pick_ticks, stroke
from bench.sim.closable import Closable
from bench.sim.loop import holding
from bench.sim.rig import Rig
from bench.sim.sensor_settings import SensorSettings
from bench.sim.settings import PlantSettings

FIRST_WELL = np.array([0.42, -0.05])
PITCH = 0.009
CONTROLLER = ControllerSettings(bandwidth=15.0, damping_ratio=1.0)
"""Stiff enough to stop within a tenth of a millimetre."""
MOST_ATTEMPTS = 11
"""At one tube, which bounds the length of a plate's episode."""


@dataclass(frozen=True)
class Attempt:
    """The truth about one pick, and what the cell was told to do after it.

    Attributes:
        well: The tube's number, counted along the rows from 0.
        offset: How far the tube stood from the gripper's axis at the bottom of the stroke, in metres.
        reason: Why the supervisor chose that action.
    """

    well: int
    truth: Label
    offset: float
    action: Action
    reason: str = ""


@dataclass
class PlateRun:
    """What happened on one plate. Only the scorer and the report see it.

    Attributes:
        examples: The measured wrench of the first pick of each true label.
        divergence: Why the arm's simulation stopped early, if it did.
    """

    attempts: list[Attempt] = field(default_factory=list)
    examples: dict[str, Trial] = field(default_factory=dict)
    divergence: str | None = None


class Cell(Closable):
    """One plate. Call `advance` until it is `waiting`, then `act`, until it is `done`. Close it after use.

    How its ticks are cut into blocks makes no difference.

    Args:
        number: With ``seed``, fixes the plate and the noise.
        faults: Their ``start`` counts from the beginning of the plate.
    """

    def __init__(
        self,
        plate: Plate,
        physics: Physics,
        seed: int = 0,
        number: int = 0,
        faults: tuple[Fault, ...] = (),
        cell: CellSettings | None = None,
    ) -> None:
        self.robot = robot = load_robot("scara")
        self.run = PlateRun()
        self._cell = cell = cell or CellSettings()
        self._ticks = pick_ticks(cell)
        self._physics, self._seed, self._number = physics, seed, number
        self._offsets, self._occupied = plate.draw(stream(seed, number, "capillary/plate"))
        self._wells = sorted(range(plate.tubes), key=_serpentine)
        self._arm = Arm.of(robot)
        self._top = self._arm.forward(np.array([[0, 0, TIP + cell.clearance]]))[0, 2]
        self._pose = self._solve(FIRST_WELL, np.array([-0.8, 1.6, TIP]))
        mass = draw(cell.mass, stream(seed, number, "capillary/gripper"))
        rig = Rig(
            robot,
            RATE,
            PlantSettings(tool_mass=mass, tool_center=cell.parts.centre),
            SensorSettings(wrench=physics),
        )
        stage, self._plant = (
            Stage(rig, RandomMotion(), seed, Control(CONTROLLER.gains(RATE))),
            PickingArm(rig.built, cell),
        )
        longest = plate.tubes * MOST_ATTEMPTS * self._ticks / RATE
        self._episode = Episode(
            stage, number, longest, faults, reference=holding(self._pose), plant=self._plant
        )
        self._go_to_next_tube(still_holding=False)
        self._plan(np.zeros(2))

    @property
    def done(self) -> bool:
        """Whether the plate is finished."""
        return not self._wells or self.run.divergence is not None

    @property
    def waiting(self) -> bool:
        """Whether a pick has ended, and the cell needs to be told what to do."""
        return self._tick == self._ticks and not self.done

    @property
    def time(self) -> float:
        """The stamp of the next sample, in seconds from the beginning of the plate."""
        return self._episode.time

    @property
    def events(self) -> list[Event]:
        """The faults so far: ground truth."""
        return self._episode.events

    def advance(self, ticks: int | None = None) -> tuple[Samples, Samples]:
        """Run up to ``ticks`` of the present pick; return what the sensors report, and the true signals."""
        block = self._episode.advance(min(ticks or self._ticks, self._ticks - self._tick))
        self._wrench[self._tick : self._tick + len(block)] = block.measured.wrench
        self._tick += len(block)
        if self._episode.done:
            self.run.divergence = self._episode.failure
        return block.measured, block.true

    def act(self, action: Action, offset_x: float = 0.0, offset_y: float = 0.0, reason: str = "") -> None:
        """Follow a decision: the next pick goes this many metres from its taught position.

        After a ``stop``, an operator empties the gripper and restarts the cell at the next tube.
        """
        truth, held = self._world.truth, self._world.held
        offset = float(np.linalg.norm(self._plant.lowest[:2]))
        self.run.attempts.append(Attempt(self._wells[0], truth, offset, action, reason))
        self.run.examples.setdefault(truth, Trial(truth, np.arange(self._ticks) / RATE, self._wrench))
        if action != "retry":
            self._wells.pop(0)
            if self.done:
                return
            # Only a tube that is known to be held goes on to the disposer.
            still_holding = (self._left_over and action != "stop") or (held and action == "skip")
            self._go_to_next_tube(still_holding)
        self._plan(np.array([offset_x, offset_y]))

    def inject(self, fault: Fault) -> None:
        """Add a fault whose ``start`` counts from now."""
        self._episode.inject(fault)

    def clear_faults(self) -> None:
        """End every fault now."""
        self._episode.clear_faults()

    def close(self) -> None:
        """Free both worlds."""
        self._episode.close()

    def _go_to_next_tube(self, still_holding: bool) -> None:
        well, cell = self._wells[0], self._cell
        self._rng = stream(self._seed, self._number, f"capillary/tube/{well}")
        tube, left_over = cell.tube.draw(self._rng), cell.tube.draw(self._rng, left_over=True)
        self._left_over: bool = still_holding or well in self._occupied
        self._world = PickWorld(
            tube, left_over if self._left_over else None, self._physics.substeps, cell.parts
        )
        self._taught = FIRST_WELL + PITCH * np.array(divmod(well, COLUMNS))
        tip = np.append(self._taught + self._offsets[well], self._top - cell.clearance - cell.parts.height)
        self._plant.approach(self._world, tip)

    def _plan(self, correction: Array) -> None:
        start, self._pose = self._pose, self._solve(self._taught + correction, self._pose)
        setpoints = move(self._cell, self._pose - start, 0.0, TRAVEL * self._cell.window)
        setpoints[0] += start
        setpoints[..., 2] = stroke(self._cell, self._rng)
        self._episode.follow(partial(_row_by_row, setpoints, self.time))
        self._plant.begin_attempt()
        self._tick, self._wrench = 0, np.empty((self._ticks, 6))

    def _solve(self, place: Array, near: Array) -> Array:
        return refine(self._arm, np.append(place, self._top)[None], near).joints[0]


def _row_by_row(setpoints: Array, start: float, time: Array) -> Setpoints:
    """A pick's setpoints (3, N, J) from ``start`` on, and then its last."""
    return Setpoints(*setpoints.take(np.rint((time - start) * RATE).astype(int), axis=1, mode="clip"))


def _serpentine(well: int) -> tuple[int, int]:
    """Every other row is picked backwards, so that no move is longer than the pitch."""
    row, column = divmod(well, COLUMNS)
    return row, -column if row % 2 else column
