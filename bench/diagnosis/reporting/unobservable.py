"""Lists what a calibrated monitor cannot see on its arm, and why."""

from collections.abc import Iterator, Mapping

import numpy as np

from bench.core.samples import SIGNALS, Array, Signal
from bench.diagnosis.protocol import Unobservable
from bench.diagnosis.residuals.sensors import SensorModel
from bench.identification.observability import always_upright, why_no_dynamics, zero_is_hidden
from bench.robots import Robot

SLOW_KINDS = ("bias", "drift", "gain", "delay")
_NO_FIT = "the dynamics did not fit (do the logs share one unit and sign?), or its detector is off"


def list_unobservable(
    sensors: SensorModel, robot: Robot | None, limits: Mapping[str, Array]
) -> list[Unobservable]:
    """Every blind spot of the detectors that have ``limits``."""
    loads_seen = "effort" in limits or ("wrench" in limits and not why_no_dynamics(robot))
    return [
        *_missing(sensors),
        *_in_motion(sensors, limits),
        *_in_loads(sensors, robot, limits),
        *_in_the_plant(sensors, robot if loads_seen else None),
    ]


def _some(
    sensors: SensorModel, signal: Signal, which: np.ndarray, kinds: tuple[str, ...], reason: str
) -> Iterator[Unobservable]:
    if which.any():
        names = () if which.all() else tuple(np.array(sensors.names(signal))[which].tolist())
        yield Unobservable(signal, kinds, names, reason)


def _missing(sensors: SensorModel) -> Iterator[Unobservable]:
    for signal in SIGNALS:
        yield from _some(sensors, signal, ~sensors.has(signal), (), "The calibration's logs do not hold it.")


def _in_motion(sensors: SensorModel, limits: Mapping[str, Array]) -> Iterator[Unobservable]:
    position, velocity = sensors.has("position"), sensors.has("velocity")
    kinds = ("drift", "gain", "stuck", "delay")
    reason = "No velocity contradicts the position, so only its jumps show."
    yield from _some(sensors, "position", position & ~velocity, kinds, reason)
    reason = "The velocity seems derived from the position, so an encoder fault moves both; only jumps show."
    yield from _some(sensors, "position", position & velocity & (sensors.derived > 0), kinds, reason)
    reason = "No position contradicts the velocity."
    yield from _some(
        sensors,
        "velocity",
        velocity & ~position,
        (*SLOW_KINDS, "stuck", "noise", "spike", "quantization"),
        reason,
    )
    if position.any():
        reason = (
            "Velocity says nothing of the position's zero, so only an offset that shifts the loads shows."
        )
        yield Unobservable("position", ("bias",), (), reason, from_start=True)


def _in_loads(
    sensors: SensorModel, robot: Robot | None, limits: Mapping[str, Array]
) -> Iterator[Unobservable]:
    effort, wrench = sensors.has("effort"), sensors.has("wrench")
    if "effort" not in limits:
        cause = why_no_dynamics(robot) or (
            "the URDF has no mass" if robot and robot.massless_links else _NO_FIT
        )
        yield from _some(
            sensors, "effort", effort, SLOW_KINDS, f"Nothing predicts the effort, because {cause}."
        )
    unmodelled = np.isinf(limits["effort"][0]) if "effort" in limits else np.ones(len(effort), bool)
    if "effort" in limits:
        reason = "Rigid-body dynamics and friction do not describe this effort in the calibration."
        yield from _some(sensors, "effort", effort & unmodelled, SLOW_KINDS, reason)
    repeats = np.isinf(limits["stuck"][0]) if "stuck" in limits else np.ones(len(effort) + 6, bool)
    reason = "It holds one value for long stretches when healthy too."
    yield from _some(sensors, "effort", effort & repeats[:-6] & unmodelled, ("stuck",), reason)
    if wrench.any():
        reason = "The first samples are taken as the tare, and the baseline follows slow creep."
        yield Unobservable("wrench", ("bias",), (), reason, from_start=True)
        yield Unobservable("wrench", ("gain",), (), "It shows only on the axes that carry a load.")


def _in_the_plant(sensors: SensorModel, robot: Robot | None) -> Iterator[Unobservable]:
    if robot is None:
        kinds = (
            "joint_zero",
            "base",
            "tool",
            "payload",
            *(() if sensors.has("wrench").any() else ("contact",)),
        )
        yield Unobservable(
            None, kinds, (), "These show only in the loads, which takes a URDF and an effort or a wrench."
        )
        return
    if idle := tuple(np.array(sensors.joints)[zero_is_hidden(robot)].tolist()):
        reason = "Moving the rest of the arm about or along the vertical changes no load."
        yield Unobservable(None, ("joint_zero",), idle, reason)
        yield Unobservable("position", ("bias",), idle, reason, from_start=True)
    if faint := tuple(np.array(sensors.joints)[always_upright(robot) & ~zero_is_hidden(robot)].tolist()):
        reason = "Gravity does not load a vertical joint, so only a large offset shows, through inertia."
        yield Unobservable(None, ("joint_zero",), faint, reason)
    yield Unobservable(
        None, ("base",), (), "Only a tilt changes the loads; a shift, or a turn about the vertical, does not."
    )
    yield Unobservable(None, ("tool",), (), "It shows only as far as it moves the tool's mass.")
