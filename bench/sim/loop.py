"""The closed loop: plant, sensors, faults and controller, advanced a block of ticks at a time."""

import math
from dataclasses import dataclass

import numpy as np
import pinocchio as pin

from bench.core.samples import Array, Samples, Signal, concatenate
from bench.faults import Injector, PlantState
from bench.motion.control import ControllerSettings, FrictionModel
from bench.motion.trajectory import Setpoints, travel_limits
from bench.robots import Robot
from bench.robots.kinematics import forward
from bench.sim import servo
from bench.sim.arm import as_built, changed, nominal_arm, tool_chain
from bench.sim.closable import Closable
from bench.sim.plant import Plant
from bench.sim.sensor_settings import SensorSettings
from bench.sim.sensors import make_sensors
from bench.sim.settings import PlantSettings
from bench.sim.window import Window
from bench.sim.wrist import Wrist

FED_BACK: tuple[Signal, ...] = ("position", "velocity")
SETTLING_SECONDS = 0.3
"""The arm holds its first pose for this long before time 0, so that no run opens with a jolt."""
RAMP_SECONDS = 0.02
"""How often a ramp of geometry or mass is followed: each change reloads the arm."""
RAMP_STEP = 1e-5
"""m, rad or 100 kg. A ramp is not followed until it has moved this far."""
RUNAWAY_SPEED = 99.0
"""rad/s or m/s. At 100, PyBullet clamps the speed and its results are no longer physics."""


@dataclass(frozen=True, eq=False)
class Block:
    """N ticks of a simulation. Effort and wrench are those of the tick that ends at each stamp.

    Attributes:
        measured: What the sensors report, faults included. A monitor may see nothing else.
        true: The same signals without noise or faults.
        planned: The joint positions that were asked for, shape (N, J).
        tool_position: Where the tool truly is in the world, m, shape (N, 3).
        tool_rotation: Its axes, shape (N, 3, 3).
    """

    measured: Samples
    true: Samples
    planned: Array
    tool_position: Array
    tool_rotation: Array

    def __len__(self) -> int:
        return len(self.planned)


class Rig:
    """An arm with its controller and sensors: what all episodes share. It can be pickled."""

    def __init__(
        self,
        robot: Robot,
        rate: float,
        plant: PlantSettings | None = None,
        sensors: SensorSettings | None = None,
        controller: ControllerSettings | None = None,
    ) -> None:
        plant = plant or PlantSettings()
        self.robot, self.rate, self.physics_rate = robot, rate, plant.physics_rate
        self.sensors = sensors or SensorSettings()
        self.gains = (controller or ControllerSettings()).gains(rate)
        self.nominal = nominal_arm(robot, plant)
        self.built = as_built(self.nominal, plant)


class Simulation(Closable):
    """One run of a rig. Any cutting of its ticks into blocks gives the same results. Close it when done.

    Args:
        rig: The arm.
        start: Its position at time 0, shape (J,).
        injector: The faults, with origin 0. They may be added and cleared between blocks.
        seed: With ``episode``, fixes the sensors' noise.
        gui: Whether to open a window, which shows the arm after each block.

    Attributes:
        ticks: How many are done. The next is stamped ``ticks / rate``.
        divergence: Why the simulation has stopped being physics, or None.
    """

    def __init__(
        self,
        rig: Rig,
        start: Array,
        injector: Injector | None = None,
        seed: int = 0,
        episode: int = 0,
        gui: bool = False,
    ) -> None:
        self.rig, self.joints = rig, rig.robot.joints
        self.injector = injector or Injector([], self.joints, origin=0.0)
        self.divergence: str | None = None
        self._sensors = make_sensors(rig.sensors, self.joints, rig.nominal.rated_effort, seed, episode)
        self._model = rig.nominal.whole().pinocchio()
        self._data = self._model.createData()
        self._friction = FrictionModel(rig.nominal.robot)
        self._servo = self._servo_table(start)
        lower, upper = travel_limits(rig.robot)
        self._bounds = lower - (upper - lower) / 2, upper + (upper - lower) / 2
        self._window = Window(rig.robot) if gui else None
        self._state, self._ramping = self.injector.plant(0.0), False
        self.plant = Plant(changed(rig.built, self._state), rig.rate, rig.physics_rate, start)
        self._chain, self._wrist = tool_chain(self.plant.arm, self._state), Wrist(self.plant.arm)
        self._last_velocity = np.zeros((1, len(start)))

        self.ticks = -math.ceil(SETTLING_SECONDS * rig.rate)
        still = np.zeros((-self.ticks, len(start)))
        self._run(Setpoints(start + still, still, still))
        self.ticks = 0

    @property
    def time(self) -> float:
        """The stamp of the next tick, in seconds."""
        return self.ticks / self.rig.rate

    def advance(self, setpoints: Setpoints) -> Block:
        """Run a tick for each of N ≥ 1 setpoints. The block is cut short if the simulation diverges."""
        blocks: list[Block] = []
        done = 0
        while done < len(setpoints.position) and not (blocks and self.divergence):
            count = self._follow_plant_changes(len(setpoints.position) - done)
            blocks.append(self._run(Setpoints(*(values[done : done + count] for values in setpoints))))
            done += count
        if self._window:
            self._window.show(self.plant.position + self._state.joint_zero)
        return blocks[0] if len(blocks) == 1 else _joined(blocks)

    def close(self) -> None:
        self.plant.close()
        if self._window:
            self._window.close()

    def _servo_table(self, start: Array) -> Array:
        table, rate, velocity = np.zeros((servo.ROWS, len(start))), self.rig.rate, self.rig.sensors.velocity
        table[servo.LAST_POSITION], table[servo.RATE] = start, rate
        table[servo.POSITION_STEP] = self._sensors["position"].resolution
        table[servo.VELOCITY_STEP] = self._sensors["velocity"].resolution
        table[servo.POSITION_GAIN], table[servo.VELOCITY_GAIN] = self.rig.gains
        if velocity.source == "derived":
            table[servo.SMOOTHING_GAIN] = 1 / (1 + velocity.smoothing * rate)
        return table

    def _follow_plant_changes(self, ticks: int) -> int:
        """Bring the plant up to date, and return how many of ``ticks`` it then stays as it is."""
        now, rate = self.time, self.rig.rate
        ticks_to_change = (self.injector.next_plant_change(now) - now) * rate
        stride = math.ceil(RAMP_SECONDS * rate)
        # A ramp is followed to its end on a fixed grid, or results would depend on where blocks are cut.
        if not self._ramping or self.ticks % stride == 0:
            self._ramping, state = ticks_to_change <= 0, self.injector.plant(now)
            if _distance(state, self._state) > (RAMP_STEP if self._ramping else 0.0):
                self._state = state
                self.plant.rebuild(changed(self.rig.built, state))
                self._chain, self._wrist = tool_chain(self.plant.arm, state), Wrist(self.plant.arm)
        return math.ceil(min(ticks, stride - self.ticks % stride if self._ramping else ticks_to_change))

    def _run(self, setpoints: Setpoints) -> Block:
        count = len(setpoints.position)
        time = np.arange(self.ticks, self.ticks + count) / self.rig.rate
        trace = np.zeros((servo.LAYERS, count, len(self.joints)))
        trace[: servo.PLANNED_FRICTION] = setpoints
        trace[servo.PLANNED_FRICTION] = self._friction(setpoints.velocity)
        trace[servo.READ_POSITION] = self._sensors["position"].noise(count)
        trace[servo.READ_VELOCITY] = self._sensors["velocity"].noise(count)
        self._close_the_loop(time, trace)
        count = self._sound_ticks(time, trace)
        self.ticks += count
        return self._block(time[:count], trace[:, :count])

    def _close_the_loop(self, time: Array, trace: Array) -> None:
        plant, table, tick_plant = self.plant.table, self._servo, self.plant.tick
        model, data, inverse_dynamics = self._model, self._data, pin.rnea
        position, velocity, acceleration = table[: servo.LAST_POSITION]
        read_and_control, corrupt = servo.read_and_control, self.injector.corrupt_row
        first_faulty = self._prepare_faults(time, trace)
        for tick in range(len(time)):
            if tick < first_faulty:
                read_and_control(tick, plant, table, trace)
            else:
                stamp = float(time[tick])
                servo.read_position(tick, plant, table, trace)
                corrupt("position", stamp, trace[servo.READ_POSITION, tick])
                servo.read_velocity(tick, table, trace)
                corrupt("velocity", stamp, trace[servo.READ_VELOCITY, tick])
                servo.control(tick, plant, table, trace)
            tick_plant(inverse_dynamics(model, data, position, velocity, acceleration))

    def _prepare_faults(self, time: Array, trace: Array) -> int:
        """Work out faults that are mere offsets, or else return the first tick that needs the injector."""
        if all(self.injector.is_additive(signal) for signal in FED_BACK):
            self.injector.corrupt("position", time, trace[servo.POSITION_OFFSET])
            self.injector.corrupt("velocity", time, trace[servo.VELOCITY_OFFSET])
            return len(time)
        return int(time.searchsorted(self.injector.next_active(time[0], FED_BACK)))

    def _sound_ticks(self, time: Array, trace: Array) -> int:
        """How many ticks came before any divergence, which is noted."""
        if self.divergence:
            return 0
        position, velocity = trace[servo.TRUE_POSITION], trace[servo.TRUE_VELOCITY]
        sound = (
            (np.abs(velocity) < RUNAWAY_SPEED) & (position > self._bounds[0]) & (position < self._bounds[1])
        )
        if sound.all():
            return len(time)
        tick, joint = np.argwhere(~sound)[0]
        self.divergence = (
            f"the simulation diverged at {max(time[tick], 0):.3f} s: {self.joints[joint]!r} was at "
            f"{position[tick, joint]:.3g} with a speed of {velocity[tick, joint]:.3g}"
        )
        return int(tick)

    def _block(self, time: Array, trace: Array) -> Block:
        position, velocity = trace[servo.TRUE_POSITION], trace[servo.TRUE_VELOCITY]
        velocities = np.concatenate([self._last_velocity, velocity])
        self._last_velocity = velocities[-1:]
        true = Samples(
            time,
            self.joints,
            position + self._state.joint_zero,
            velocity,
            trace[servo.TRUE_EFFORT],
            self._wrist.wrench(position, velocity, np.diff(velocities, axis=0) * self.rig.rate),
        )
        readings: dict[str, Array] = {
            "position": trace[servo.READ_POSITION],
            "velocity": trace[servo.READ_VELOCITY],
        }
        for signal, values in true.signals.items():
            if signal in self._sensors and signal not in FED_BACK:
                readings[signal] = self._sensors[signal].read(values)
                self.injector.corrupt(signal, time, readings[signal])
        tool_position, tool_rotation = forward(self._chain, position)
        measured = Samples(time, self.joints, **readings)
        return Block(measured, true, trace[servo.PLANNED_POSITION], tool_position, tool_rotation)


def _distance(one: PlantState, other: PlantState) -> float:
    """The largest difference between two states, in the units of `RAMP_STEP`."""
    first, second = (
        np.concatenate([s.joint_zero, s.base, s.tool, s.payload_center, [s.payload_mass / 100]])
        for s in (one, other)
    )
    return float(np.abs(first - second).max())


def _joined(blocks: list[Block]) -> Block:
    return Block(
        concatenate([block.measured for block in blocks]),
        concatenate([block.true for block in blocks]),
        np.concatenate([block.planned for block in blocks]),
        np.concatenate([block.tool_position for block in blocks]),
        np.concatenate([block.tool_rotation for block in blocks]),
    )
