"""A fit for logs that are too short to tell the masses: the URDF's links, with two parameters a joint.

    effort = gain·(rigid torque + scale·the URDF's friction)

A gain alone would take up the error of the URDF's friction, and be wrong wherever gravity has another share.
A URDF's friction tends to be off alike on all joints, so the scales are partially pooled:
their logarithms scatter about one common value. The posterior is summed on a grid.
"""

from dataclasses import replace

import numpy as np
from scipy.special import softmax

from bench.core.samples import Array
from bench.identification.efforts import EffortModel
from bench.identification.observations import Observations
from bench.identification.regression import ALIKE, mean, rms
from bench.twin.dynamics import places, unfitted

LOG_SCALES = np.linspace(-3, 3, 121)
"""From a twentieth of the URDF's friction to twenty times it, in steps of 5%."""
ARM_DOUBT = 1.0
"""The prior's standard deviation of the common log scale. A URDF's friction is often a placeholder."""
JOINT_DOUBT = 0.5
"""The same for a joint's log scale about the common one."""
CLEAR_SIGN = 0.5
"""The URDF tells the sign of a joint's effort if it leaves less than this fraction of it unexplained."""
TINY = 1e-30
"""Keeps a joint without effort or torque from dividing by zero."""


def fit_cautiously(model: EffortModel, windows: Observations) -> EffortModel:
    """The arm of ``model``'s prior, with its friction and gains scaled to suit ``windows``."""
    bare, joints = unfitted(model, windows), len(model.presliding)
    gains, friction = places("gain", joints), np.array([places(n, joints) for n in ("coulomb", "viscous")])
    values, effort, count = bare.mean.copy(), windows.effort, len(windows) / ALIKE
    values[gains] = 1
    whole = replace(bare, mean=values).predict(windows)
    values[friction] = 0
    rigid = replace(bare, mean=values).predict(windows)
    reversed_ = rms(effort + bare.gain * whole) < CLEAR_SIGN * rms(effort)
    sign = np.where(reversed_, -bare.gain, bare.gain)  # the gain, if the efforts are torques

    def regress(scale: Array) -> tuple[Array, Array, Array]:
        """The gains, and the mean squares of what they predict and of what they leave."""
        torque = np.where(np.isfinite(effort), rigid + scale * (whole - rigid), np.nan)
        gain = sign if model.are_torques else mean(torque * effort) / (mean(torque**2) + TINY)
        return gain, mean((gain * torque) ** 2), mean((effort - gain * torque) ** 2) + TINY

    left = np.array([regress(scale)[2] for scale in np.exp(LOG_SCALES)])
    scale = np.exp(_pooled(-count / 2 * np.log(left)))
    gain, signal, noise = regress(scale)
    # A gain of t standard errors predicts best when shrunk by t² / (t² + 1), as in a Wiener filter.
    values[gains] = gain if model.are_torques else gain * signal / (signal + noise / count)
    values[friction] = scale * bare.mean[friction]
    return replace(bare, mean=values)


def _pooled(log_likelihood: Array) -> Array:
    """Each joint's posterior mean log scale, from the log likelihood of each of `LOG_SCALES`, (S, J)."""
    scatter = softmax(-(((LOG_SCALES[:, None] - LOG_SCALES) / JOINT_DOUBT) ** 2) / 2, axis=1)
    likelihood = softmax(log_likelihood, axis=0)
    evidence = scatter @ likelihood
    common = softmax(np.log(evidence).sum(axis=1) - (LOG_SCALES / ARM_DOUBT) ** 2 / 2)
    return np.asarray(common @ (scatter @ (LOG_SCALES[:, None] * likelihood) / evidence))
