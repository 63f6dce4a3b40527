"""Lists what a calibrated monitor cannot see on its arm, and why."""

from collections.abc import Iterator, Mapping

import numpy as np

from bench.core.samples import SIGNALS, Array, Signal
from bench.diagnosis.cause import CAUSES
from bench.diagnosis.causes.base import Base
from bench.diagnosis.causes.bias import Bias
from bench.diagnosis.causes.contact import Contact
from bench.diagnosis.causes.delay import Delay
from bench.diagnosis.causes.drift import Drift
from bench.diagnosis.causes.gain import Gain
from bench.diagnosis.causes.joint_zero import JointZero
from bench.diagnosis.causes.noise import Noise
from bench.diagnosis.causes.payload import Payload
from bench.diagnosis.causes.quantization import Quantization
from bench.diagnosis.causes.spike import Spike
from bench.diagnosis.causes.stuck import Stuck
from bench.diagnosis.causes.tool import Tool
from bench.diagnosis.protocol import Unobservable
from bench.diagnosis.residuals.loads import EFFORTS
from bench.diagnosis.residuals.sensors import SensorModel
from bench.identification.observability import always_upright, why_no_dynamics, zero_is_hidden
from bench.identification.observations import CREEP
from bench.robots import Robot

SLOW_KINDS = (Bias.kind, Drift.kind, Gain.kind, Delay.kind)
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
        *_in_the_drives(sensors, limits),
        *_of_contacts(sensors, limits),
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
    kinds = (Drift.kind, Gain.kind, Stuck.kind, Delay.kind)
    reason = "No velocity contradicts the position, so only its jumps show."
    yield from _some(sensors, "position", position & ~velocity, kinds, reason)
    reason = "The velocity seems derived from the position, so an encoder fault moves both; only jumps show."
    yield from _some(sensors, "position", position & velocity & (sensors.derived > 0), kinds, reason)
    reason = "No position contradicts the velocity."
    yield from _some(
        sensors,
        "velocity",
        velocity & ~position,
        (*SLOW_KINDS, Stuck.kind, Noise.kind, Spike.kind, Quantization.kind),
        reason,
    )
    if position.any():
        reason = (
            "Velocity says nothing of the position's zero, so only an offset that shifts the loads shows."
        )
        yield Unobservable("position", (Bias.kind,), (), reason, from_start=True)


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
    yield from _some(sensors, "effort", effort & repeats[EFFORTS] & unmodelled, (Stuck.kind,), reason)
    unshown = np.isinf(limits["noise"][0, EFFORTS]) if "noise" in limits else np.zeros(len(effort), bool)
    reason = "It showed no ripple in the calibration: its joint was idle, or it has a dead band."
    yield from _some(sensors, "effort", effort & unshown, (Noise.kind, Spike.kind), reason)
    if wrench.any():
        reason = "The first samples are taken as the tare, and the baseline follows slow creep."
        yield Unobservable("wrench", (Bias.kind,), (), reason, from_start=True)
        yield Unobservable("wrench", (Gain.kind,), (), "It shows only on the axes that carry a load.")


def _in_the_drives(sensors: SensorModel, limits: Mapping[str, Array]) -> Iterator[Unobservable]:
    kinds = tuple(kind for kind, cause in CAUSES.all().items() if cause.on_one_effort)
    modelled = np.isfinite(limits["effort"][0]) if "effort" in limits else np.zeros(len(sensors.joints), bool)
    for blind, reason in (
        (~modelled, "They show only against a model of the joint's effort, and there is none."),
        (modelled & (sensors.top_speed < 2 * CREEP), "The joint never moved in the calibration."),
    ):
        if blind.any():
            yield Unobservable(
                None, kinds, () if blind.all() else tuple(np.array(sensors.joints)[blind].tolist()), reason
            )


def _of_contacts(sensors: SensorModel, limits: Mapping[str, Array]) -> Iterator[Unobservable]:
    if "contact" in limits and (sensors.top_speed < 2 * CREEP).all():
        reason = (
            "The arm was calibrated at rest, so its efforts tell a push only while it stands still, and its "
            "own start may read as a fault. To watch it move, calibrate it in motion."
        )
    elif "contact" in limits:
        return
    elif "effort" in limits:
        reason = "The efforts show only a push that lasts; calibrate again, with the contact detector."
    elif "wrench" in limits:
        reason = "No model of the efforts shows it, so only a push on the tool is felt, by the wrench."
    else:
        reason = "It shows only in a wrench, or in efforts that a URDF with mass predicts."
    yield Unobservable(None, (Contact.kind,), (), reason)


def _in_the_plant(sensors: SensorModel, robot: Robot | None) -> Iterator[Unobservable]:
    if robot is None:
        kinds = (JointZero.kind, Base.kind, Tool.kind, Payload.kind)
        yield Unobservable(
            None, kinds, (), "These show only in the loads, which takes a URDF and an effort or a wrench."
        )
        return
    if idle := tuple(np.array(sensors.joints)[zero_is_hidden(robot)].tolist()):
        reason = "Moving the rest of the arm about or along the vertical changes no load."
        yield Unobservable(None, (JointZero.kind,), idle, reason)
        yield Unobservable("position", (Bias.kind,), idle, reason, from_start=True)
    if faint := tuple(np.array(sensors.joints)[always_upright(robot) & ~zero_is_hidden(robot)].tolist()):
        reason = "Gravity does not load a vertical joint, so only a large offset shows, through inertia."
        yield Unobservable(None, (JointZero.kind,), faint, reason)
    yield Unobservable(
        None,
        (Base.kind,),
        (),
        "Only a tilt changes the loads; a shift, or a turn about the vertical, does not.",
    )
    yield Unobservable(None, (Tool.kind,), (), "It shows only as far as it moves the tool's mass.")
