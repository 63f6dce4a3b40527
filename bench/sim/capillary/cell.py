"""The SCARA works through a plate of tubes, and does what it is told after each pick."""

from dataclasses import dataclass, field, replace

import numpy as np

from bench.core.findings import Event
from bench.core.picks import Action, Label, Trial
from bench.core.samples import Array, Samples
from bench.core.seeds import stream
from bench.faults import Fault, Injector
from bench.motion.control import ControllerSettings
from bench.motion.ik.arm import Arm
from bench.motion.ik.newton import refine
from bench.motion.trajectory import Setpoints
from bench.robots import load_robot
from bench.sim.capillary.conditions import RATE, SENSOR_HEIGHT, Tube
from bench.sim.capillary.contact import PickWorld
from bench.sim.capillary.settings import COLUMNS, Physics, Plate
from bench.sim.capillary.stroke import CLEARANCE, TICKS, TIP, TRAVEL, move, stroke
from bench.sim.closable import Closable
from bench.sim.loop import Block, Rig, Simulation
from bench.sim.sensor_settings import SensorSettings
from bench.sim.sensors import wrench_sensor

FIRST_WELL = np.array([0.42, -0.05])
PITCH = 0.009
CONTROLLER = ControllerSettings(bandwidth=15.0, damping_ratio=1.0)
"""Stiff enough to stop within a tenth of a millimetre."""


@dataclass(frozen=True)
class Attempt:
    """The truth about one pick, and what the cell was told to do after it.

    Attributes:
        well: The tube's number, counted along the rows from 0.
        offset: How far the tube stood from the gripper's axis at the bottom of the stroke, in metres.
    """

    well: int
    truth: Label
    offset: float
    action: Action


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
        self, plate: Plate, physics: Physics, seed: int = 0, number: int = 0, faults: tuple[Fault, ...] = ()
    ) -> None:
        self.robot = robot = load_robot("scara")
        self.run = PlateRun()
        self._physics, self._seed, self._number = physics, seed, number
        self._offsets, self._occupied = plate.draw(stream(seed, number, "capillary/plate"))
        self._wells = sorted(range(plate.tubes), key=_serpentine)
        self._arm = Arm.of(robot)
        self._top = self._arm.forward(np.array([[0, 0, TIP + CLEARANCE]]))[0, 2]
        self._pose = self._solve(FIRST_WELL, np.array([-0.8, 1.6, TIP]))
        self._injector = Injector(faults, robot.joints, seed, number, origin=0.0)
        self._sensor = wrench_sensor(physics, seed, number)
        rig = Rig(robot, RATE, None, SensorSettings(wrench=None), CONTROLLER)
        self._simulation = Simulation(rig, self._pose, self._injector, seed, number)
        self._go_to_next_tube(still_holding=False)
        self._plan(np.zeros(2))

    @property
    def done(self) -> bool:
        """Whether the plate is finished."""
        return not self._wells or self.run.divergence is not None

    @property
    def waiting(self) -> bool:
        """Whether a pick has ended, and the cell needs to be told what to do."""
        return self._tick == TICKS and not self.done

    @property
    def time(self) -> float:
        """The stamp of the next sample, in seconds from the beginning of the plate."""
        return self._simulation.time

    @property
    def events(self) -> list[Event]:
        """The faults so far: ground truth."""
        return self._injector.events

    def advance(self, ticks: int = TICKS) -> tuple[Samples, Samples]:
        """Run up to ``ticks`` of the present pick; return what the sensors report, and the true signals."""
        block = self._simulation.advance(Setpoints(*self._setpoints[:, self._tick : self._tick + ticks]))
        self.run.divergence = self._simulation.divergence
        wrench = self._touch(block)
        measured = self._sensor.read(wrench)
        self._injector.corrupt("wrench", block.measured.time, measured)
        self._wrench[self._tick : self._tick + len(block)] = measured
        self._tick += len(block)
        return replace(block.measured, wrench=measured), replace(block.true, wrench=wrench)

    def act(self, action: Action, offset_x: float = 0.0, offset_y: float = 0.0) -> None:
        """Follow a decision: the next pick goes this many metres from its taught position.

        After a ``stop``, an operator empties the gripper and restarts the cell at the next tube.
        """
        truth, held = self._world.truth, self._world.held
        offset = float(np.linalg.norm(self._face[self._face[:, 2].argmin(), :2]))
        self.run.attempts.append(Attempt(self._wells[0], truth, offset, action))
        self.run.examples.setdefault(truth, Trial(truth, np.arange(TICKS) / RATE, self._wrench))
        if action != "retry":
            self._world.close()
            self._wells.pop(0)
            if self.done:
                return
            # Only a tube that is known to be held goes on to the disposer.
            still_holding = (self._left_over and action != "stop") or (held and action == "skip")
            self._go_to_next_tube(still_holding)
        self._plan(np.array([offset_x, offset_y]))

    def inject(self, fault: Fault) -> None:
        """Add a fault whose ``start`` counts from now."""
        self._injector.add(fault, self.time)

    def clear_faults(self) -> None:
        """End every fault now."""
        self._injector.clear(self.time)

    def close(self) -> None:
        """Free both worlds."""
        self._world.close()
        self._simulation.close()

    def _go_to_next_tube(self, still_holding: bool) -> None:
        well = self._wells[0]
        self._rng = stream(self._seed, self._number, f"capillary/tube/{well}")
        tube, left_over = Tube.draw(self._rng), Tube.draw(self._rng, left_over=True)
        self._left_over: bool = still_holding or well in self._occupied
        self._world = PickWorld(tube, left_over if self._left_over else None, self._physics.substeps)
        self._taught = FIRST_WELL + PITCH * np.array(divmod(well, COLUMNS))
        self._tip = np.append(self._taught + self._offsets[well], self._top - CLEARANCE - SENSOR_HEIGHT)

    def _plan(self, correction: Array) -> None:
        start, self._pose = self._pose, self._solve(self._taught + correction, self._pose)
        self._setpoints = move(self._pose - start, 0.0, TRAVEL)
        self._setpoints[0] += start
        self._setpoints[..., 2] = stroke(self._rng)
        self._tick = 0
        self._face, self._wrench = np.empty((TICKS, 3)), np.empty((TICKS, 6))
        self._world.begin_attempt()

    def _solve(self, place: Array, near: Array) -> Array:
        return refine(self._arm, np.append(place, self._top)[None], near).joints[0]

    def _touch(self, block: Block) -> Array:
        """Carry the gripper along the tool's true path, and return its wrench in the sensor's axes."""
        face = block.tool_position - SENSOR_HEIGHT * block.tool_rotation[..., 2] - self._tip
        self._face[self._tick : self._tick + len(block)] = face
        return (self._world.follow(face).reshape(-1, 2, 3) @ block.tool_rotation).reshape(-1, 6)


def _serpentine(well: int) -> tuple[int, int]:
    """Every other row is picked backwards, so that no move is longer than the pitch."""
    row, column = divmod(well, COLUMNS)
    return row, -column if row % 2 else column
