"""How well a twin predicts efforts that it was not fitted to, and whether the logs suit the URDF at all."""

from dataclasses import dataclass, replace

import numpy as np

from bench.core.errors import InputError
from bench.core.samples import Array
from bench.identification.dynamics import Dynamics
from bench.identification.efforts import EffortModel
from bench.identification.observations import Observations
from bench.identification.regression import rms
from bench.robots import Robot
from bench.twin.dynamics import NO_MEMORY, fit_dynamics, places

HELD_OUT = 0.25
"""The last part of the arm's travel that is kept from the trial fit."""
UNEXPLAINED = 0.5
"""A fit that leaves more than this fraction of the efforts' variation has not understood them."""
WEIGHT_RATIO = 2.5
"""Links that would have to be this many times heavier or lighter than the URDF's are not its links."""


@dataclass(frozen=True, eq=False)
class HeldOut:
    """The efforts of F windows, in the logs' unit, shape (F, J).

    Attributes:
        twin: As predicted by a fit to the other windows.
        urdf: As predicted without a fit; None for a URDF without masses.
    """

    measured: Array
    twin: Array
    urdf: Array | None

    def errors(self, predicted: Array | None) -> Array:
        """Each joint's RMS error over its RMS effort; NaN for a joint without effort."""
        level = rms(self.measured)
        return rms(self.measured - (np.nan if predicted is None else predicted)) / np.where(
            (level > 0) & (predicted is not None), level, np.nan
        )


def held_out(prior: Robot, windows: Observations, unit: str | None, has_baseline: bool) -> HeldOut:
    """Fit the earlier motion, and predict the later. Travel marks the cut, since logs often end at rest."""
    travel = np.cumsum(np.linalg.norm(windows.speed, axis=1))
    later = travel > (1 - HELD_OUT) * travel[-1]
    model, unseen = fit_dynamics(prior, windows.take(~later), unit), windows.take(later)
    baseline = _without_a_fit(model, unseen) if has_baseline else None
    return HeldOut(unseen.effort, model.predict(unseen), baseline)


def _without_a_fit(model: EffortModel, windows: Observations) -> Array:
    """What a simulation of the bare URDF gives. Efforts that are not torques get the gain that suits it best."""
    robot, joints = model.robot, len(model.presliding)
    mean = np.r_[Dynamics(robot, False).parameters, np.zeros(len(model.mean) - 10 * joints)]
    stated = {"armature": robot.armature, "coulomb": robot.friction, "viscous": robot.damping, "gain": 1.0}
    for name, values in stated.items():
        mean[places(name, joints)] = values
    torque = replace(model, mean=mean, presliding=np.full(joints, NO_MEMORY)).predict(windows)
    if model.are_torques:
        return torque * np.sign(model.gain)
    return (
        torque
        * np.nansum(torque * windows.effort, axis=0)
        / np.maximum(np.square(torque).sum(axis=0), 1e-300)
    )


def check_agreement(model: EffortModel, windows: Observations, guessed: bool) -> None:
    """Refuse efforts that no arm of the URDF's shape, and of about its weight, could have needed."""
    robot, effort = model.robot, windows.effort
    error, spread = rms(effort - model.predict(windows)), rms(effort - np.nanmean(effort, axis=0))
    if rms(error) > UNEXPLAINED * rms(spread):
        worst = robot.joints[int(np.argmax(error))]
        raise InputError(
            f"the logs contradict the URDF: its motion leaves {rms(error) / rms(spread):.0%} of the efforts "
            f"unexplained, most on {worst}. Check that `robot` is this arm, the order of `joints` and "
            "`columns`, each joint's sign and zero, and that nothing touched the arm"
        )
    if model.are_torques and not guessed:
        dynamics, few = Dynamics(robot, False), windows.take(slice(None, None, len(windows) // 500 + 1))
        regressor = dynamics.terms(few.position, few.speed, few.acceleration, with_tool=False).regressor
        fitted, stated = (rms((regressor @ links).ravel()) for links in (model.links, dynamics.parameters))
        if not 1 / WEIGHT_RATIO < (ratio := fitted / stated) < WEIGHT_RATIO:
            raise InputError(
                f"the logs contradict the URDF: the links would have to weigh {ratio:.2g} times what it says. "
                "Check that `robot` is this arm, and `effort_unit` in the profile (A for motor current)"
            )
