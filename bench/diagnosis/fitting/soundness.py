"""Keeps a broken sensor from being learnt as normal: a few bad readings are set aside, more are refused."""

from collections.abc import Iterator, Sequence
from typing import NoReturn

import numpy as np

from bench.core.errors import InputError
from bench.core.findings import Problem
from bench.core.samples import Array, Samples, Signal
from bench.diagnosis.fitting.stretches import Stretch
from bench.diagnosis.residuals.history import History
from bench.diagnosis.residuals.motion import WRAP_TOLERANCE

USUAL = 0.95
"""The quantile of a channel's changes that stands for its usual ones, which strays cannot shift."""
STRAY = 25.0
"""A reading is a stray if it is this many usual second differences off the median of its five neighbours."""
LEAST_STRAYS = {"position": 2e-3, "velocity": 0.1}
"""A joint at rest twitches by up to so many rad and rad/s."""
MOST_STRAYS = 0.005
"""A position or velocity with more than this fraction of strays, and more than `FEW`, is broken."""
FEW = 5
ROUNDING = 1e-9
"""A smaller change is the rounding of floats."""
SUDDEN = 15.0
"""A step is suspect if it is this many times a usual one..."""
LEAST_STEP = 2e-3
"""...and this many rad or m."""
HARMFUL_STEP = 0.02
"""After a larger step, in rad or m, the wrong positions on one side of it would spoil the load model."""
SNAP = 100.0
"""rad/s². Without a velocity, a jump that such an acceleration explains may be real motion."""
CALM = 1.0
"""rad/s². With more excess acceleration than this, the arm may truly have bent."""
DEAD_SECONDS = 2.0
"""An effort or an axis of the wrench has died if it holds one value for this long..."""
LIVELY = 0.9
"""...although it changes in this fraction of the other rows."""
MOVING = 0.05
"""rad or m. A joint's effort must change while it travels this far."""


def refuse(cause: str) -> NoReturn:
    """Refuse a calibration log whose sensors are broken."""
    cure = "mend the sensor and record again, or leave it out with `joints` or `ignore` in the profile"
    raise InputError(cause if "`" in cause else f"{cause}; {cure}")


def without_strays(stretch: Stretch) -> tuple[Stretch, list[Problem]]:
    """The stretch with NaN for each stray reading, by Hampel's test, and a problem for each such channel."""
    samples, problems = stretch.samples, []
    for signal, values in samples.signals.items():
        unwrapped = _unwrapped(values) if signal == "position" else values
        strays = _strays(unwrapped, LEAST_STRAYS.get(signal, 0.0), pooled=signal in LEAST_STRAYS)
        for column in np.flatnonzero(strays.any(axis=0)).tolist():
            times, what = samples.stamps(signal)[strays[:, column]], _channel(samples, signal, column)
            if len(times) <= max(FEW, MOST_STRAYS * len(values)):
                message = (
                    f"stray readings of {what} were set aside: {len(times)}, first at t = {times[0]:.3f} s"
                )
                problems.append(Problem("stray_readings", message, float(times[0]), len(times)))
            elif signal in LEAST_STRAYS:
                refuse(f"{what} has {len(times)} stray readings, first at t = {times[0]:.3f} s")
            else:
                strays[:, column] = False  # so many knocks belong to the task
        if strays.any():
            samples = samples.with_signal(signal, np.where(strays, np.nan, values))
    return stretch._replace(samples=samples), problems


def _unwrapped(position: Array) -> Array:
    steps = np.diff(position, axis=0, prepend=position[:1])
    wraps = np.sign(np.nan_to_num(steps)) * (abs(abs(steps) - 2 * np.pi) < WRAP_TOLERANCE)
    return position - 2 * np.pi * np.cumsum(wraps, axis=0)


def _strays(values: Array, least: float, pooled: bool) -> np.ndarray:
    """With ``pooled``, no channel's usual change counts as smaller than the median channel's."""
    strays = np.zeros(values.shape, bool)
    if len(values) <= FEW:
        return strays
    bends = np.nan_to_num(abs(np.diff(values, 2, axis=0)))
    usual = np.quantile(bends[:: 1 + len(bends) // 5000], USUAL, axis=0)
    # A coarse sensor that mostly rests has no usual change but one count.
    usual = np.maximum(
        usual, np.nan_to_num(np.min(bends, axis=0, where=bends > ROUNDING, initial=np.inf), posinf=0)
    )
    limit = np.maximum(
        STRAY * (np.maximum(usual, np.median(usual)) if pooled else usual), max(least, ROUNDING)
    )
    for row, column in np.argwhere(bends > limit):
        for near in range(row, row + 3):
            first = min(max(near - 2, 0), len(values) - 5)
            strays[near, column] |= (
                abs(values[near, column] - np.median(values[first : first + 5, column])) > limit[column]
            )
    return strays


def refuse_dead_loads(samples: Samples) -> None:
    """Refuse an effort or an axis of the wrench that stops changing."""
    for signal in ("effort", "wrench"):
        values, time = samples.signals.get(signal, np.zeros((0, 0))), samples.stamps(signal)
        if signal == "wrench":
            time, values = time[: len(values)][values.any(axis=1)], values[values.any(axis=1)]
        changes = values[1:] != values[:-1]
        for column in range(values.shape[1] if len(values) > FEW else 0):
            edges = np.flatnonzero(np.r_[True, changes[:, column], True])
            longest = int(np.argmax(np.diff(edges)))
            first, last = edges[longest], edges[longest + 1] - 1
            others = len(changes) - (last - first)
            if others > FEW:
                lively = len(edges) - 2 > LIVELY * others and time[last] - time[first] > DEAD_SECONDS
            else:  # zeros throughout are a placeholder
                lively = (
                    signal == "effort" and values[0, column] != 0 and np.median(changes.mean(axis=0)) > LIVELY
                )
            if lively and (signal == "wrench" or _travel(samples, first, last, column) > MOVING):
                span = f"from t = {time[first]:.3f} s to {time[last]:.3f} s"
                refuse(f"{_channel(samples, signal, column)} stays at {values[first, column]:.4g} {span}")


def _travel(samples: Samples, first: int, last: int, joint: int) -> float:
    return 0.0 if samples.position is None else float(np.ptp(samples.position[first : last + 1, joint]))


def without_steps(stretch: Stretch, history: History) -> tuple[list[Stretch], list[Problem]]:
    """The parts of a stretch between the steps of its positions, and a problem for each step."""
    problems: list[Problem] = []
    cuts, reach = [], history.sensors.step_rows + 2
    for row, joint, size in _steps(history):
        time = float(stretch.samples.time[row])
        what = _channel(stretch.samples, "position", joint)
        step = f"{what} steps by {size:.2g} rad or m near t = {time:.2f} s"
        if abs(size) > HARMFUL_STEP or len(problems) == FEW:
            refuse(step)
        problems.append(Problem("suspect_step", f"{step}, so the rows around it were set aside", time))
        cuts.append(row)
    spans = zip(
        [0, *(row + reach for row in cuts)],
        [*(row - reach for row in cuts), len(stretch.starts)],
        strict=True,
    )
    parts = [stretch.part(slice(first, stop)) for first, stop in spans if stop > first] if cuts else [stretch]
    return [part for part in parts if part.is_long_enough], problems


def _steps(history: History) -> Iterator[tuple[int, int, float]]:
    """The row, the joint and the size of each step, in order."""
    sensors, rows = history.sensors, history.rows.view(history.rows.latest)
    count, blind = 2 * sensors.step_rows, sensors.derived > 0
    if not sensors.joints or len(rows["time"]) < 10 * count:
        return
    track = np.where(blind, rows["jumps"], rows["parity"])
    steps = track[count:] - track[:-count]
    least = np.where(blind, max(LEAST_STEP, SNAP * sensors.period**2), LEAST_STEP)
    limits = np.maximum(SUDDEN * np.quantile(abs(steps[:: 1 + len(steps) // 5000]), USUAL, axis=0), least)
    # A step lasts, and an error of a stamp does not.
    lasting = np.minimum(abs(steps[:-count]), abs(steps[:-count] + steps[count:]))
    lasting[count:] = np.minimum(lasting[count:], abs(steps[count:-count] + steps[: -2 * count]))
    scores = lasting / limits * (rows["excess_acceleration"][: -2 * count, None] < CALM)
    last = -count
    for first in np.flatnonzero((scores > 1).any(axis=1)).tolist():
        if first > last + count // 2 or last < 0:
            joint = int(np.argmax(scores[first]))
            last = first + 1 + int(np.argmax(abs(np.diff(track[first : first + count + 1, joint]))))
            yield last, joint, float(steps[first, joint])


def _channel(samples: Samples, signal: Signal, column: int) -> str:
    name = samples.channels(signal)[column]
    return f"the wrench's {name}" if signal == "wrench" else f"the {signal} of {name}"


def refuse_without_positions(runs: Sequence[Samples]) -> None:
    """Velocities and efforts are judged against the positions, so they are of no use alone."""
    if runs[0].joints and not any(
        run.position is not None and np.isfinite(run.position).any() for run in runs
    ):
        raise InputError(
            "the log has no positions, against which velocity and effort are judged; record them too"
        )
