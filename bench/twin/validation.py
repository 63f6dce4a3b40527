"""How well a twin predicts efforts that it was not fitted to, and whether the logs suit the URDF at all."""

from dataclasses import dataclass

import numpy as np

from bench.core.errors import InputError
from bench.core.samples import Array
from bench.identification.efforts import EffortModel
from bench.identification.observations import Observations
from bench.identification.regression import SMOOTHING, rms, smoothed
from bench.robots import Robot
from bench.twin.cautious import CLEAR_SIGN, fit_cautiously
from bench.twin.dynamics import fit_dynamics, unfitted, weight_ratio

HELD_OUT = 0.25
"""The last part of the arm's travel that is kept from the trial fit."""
UNEXPLAINED = 0.3
"""The fraction of the efforts that a fit may leave. Real arms left up to 19%; a reversed joint, over 44%."""
MEDIAN_TO_RMS = 1.48
"""For Gaussian errors."""
WEIGHT_RATIO = 2.5
"""Links that would have to be this many times heavier or lighter than the URDF's are not its links."""


@dataclass(frozen=True, eq=False)
class HeldOut:
    """The efforts of F windows, in the logs' unit, shape (F, J).

    Attributes:
        twin: As predicted by a fit to the other windows.
        urdf: As predicted without a fit; None for a URDF without masses.
        cautious: As predicted by a fit of the gains and the friction's scale alone.
    """

    measured: Array
    twin: Array
    urdf: Array | None
    cautious: Array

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
    seen, unseen = windows.take(~later), windows.take(later)
    model = fit_dynamics(prior, seen, unit)
    baseline = unfitted(model, seen).predict(unseen) if has_baseline else None
    return HeldOut(
        unseen.effort, model.predict(unseen), baseline, fit_cautiously(model, seen).predict(unseen)
    )


def went_astray(model: EffortModel, cautious: EffortModel, windows: Observations) -> bool:
    """Whether the full fit has a wrong gain, as a few seconds can give it.

    It then explains its own data less well than the cautious fit does, or reverses a sign that is clear.
    """
    left, cautious_left = (rms(windows.effort - each.predict(windows)) for each in (model, cautious))
    clear = cautious_left < CLEAR_SIGN * rms(windows.effort)
    return bool(rms(left) > rms(cautious_left) or (clear & (model.gain * cautious.gain < 0)).any())


def beats_the_urdf(checked: HeldOut) -> bool:
    """Whether the full fit predicts better than the URDF's masses do, with or without a cautious fit."""
    twin, *others = (np.nanmean(checked.errors(p)) for p in (checked.twin, checked.urdf, checked.cautious))
    return bool(twin <= min(others))


def check_agreement(model: EffortModel, windows: Observations, guessed: bool) -> None:
    """Refuse efforts that no arm of the URDF's shape, and of about its weight, could have needed."""
    robot, effort = model.robot, windows.effort
    # A joint at rest holds any friction, and a few jolts are no contradiction: take the median in motion.
    moving = smoothed(windows.rest, SMOOTHING) < 1
    residual = np.ma.masked_array(abs(smoothed(effort - model.predict(windows), SMOOTHING)), ~moving)
    error, spread = MEDIAN_TO_RMS * np.ma.median(residual, axis=0).filled(0.0), rms(effort)
    if rms(error) > UNEXPLAINED * rms(spread):
        worst = robot.joints[int(np.argmax(error))]
        raise InputError(
            f"the logs contradict the URDF: its motion leaves {rms(error) / rms(spread):.0%} of the efforts "
            f"unexplained, most on {worst}. Check that `robot` is this arm, the order of `joints` and "
            "`columns`, each joint's sign and zero, and that nothing touched the arm"
        )
    ratio = weight_ratio(robot, model.links, windows)
    if model.are_torques and not guessed and not 1 / WEIGHT_RATIO < ratio < WEIGHT_RATIO:
        raise InputError(
            f"the logs contradict the URDF: its links would have to weigh {ratio:.2g} times as much. "
            "Check that `robot` is this arm, and `effort_unit` in the profile (A for motor current)"
        )
