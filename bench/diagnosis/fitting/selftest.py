"""Tests a new model on its own calibration data, so that no limit is printed that it cannot meet.

A bias of twice a channel's limit is added at several moments. Where the detector misses one, the stated limit
is raised and the test is repeated. The limits in force are not changed: they grow with speed and doubt, which
is why a fault can need more than their value at rest.
"""

from collections.abc import Sequence

import numpy as np

from bench.core.samples import Array
from bench.diagnosis.detector import DETECTORS, Detector
from bench.diagnosis.fitting.soundness import refuse
from bench.diagnosis.fitting.stretches import Stretch
from bench.diagnosis.model import MonitorModel
from bench.diagnosis.residuals.history import History

TIMES_THE_LIMIT = 2.0
EXCERPTS = 4
EXCERPT_SECONDS = 6.0
"""The test runs on so many excerpts of this length, spread over the data, or on `EXCERPT_ROWS` rows."""
EXCERPT_ROWS = 400
STEP_SPACING = 8
"""A detector of rows gets one channel's bias after another's, this many of its step windows apart."""
ROUNDS = 6
LEAST_RAISE, MOST_RAISE = 1.2, 4.0
"""The factors between which a limit that was missed is raised in one round."""
SPARE = 1.1
"""A bias must pass the limit by this factor, to leave room for the moments that were not tried."""


def proven_limits(model: MonitorModel, stretches: Sequence[Stretch]) -> dict[str, dict[str, float]]:
    """For each detector with a headline limit, the one that it has met on each channel, if it met any.

    Raises:
        InputError: A joint's position has limits, but none of them can be met.
    """
    excerpts, proven = _excerpts(stretches, max(model.sensors.rows(EXCERPT_SECONDS), EXCERPT_ROWS)), {}
    unmet: set[str] = set()
    for name, claimed in model.headline_limits().items():
        channels = DETECTORS.get(name)(model.sensors, model.limits[name]).channels
        limits = np.array([claimed.get(channel, 0.0) for _, channel in channels])
        for round_ in range(ROUNDS):
            scores = np.min([_weakest(model, name, excerpt, limits) for excerpt in excerpts], axis=0)
            missed = (scores > 0) & (scores < SPARE)
            if not missed.any() or round_ == ROUNDS - 1:
                break
            limits[missed] *= np.clip(SPARE / scores[missed], LEAST_RAISE, MOST_RAISE)
        met = np.flatnonzero((limits > 0) & (scores >= SPARE) & np.isfinite(scores))
        if len(met):
            proven[name] = {channels[index][1]: float(limits[index]) for index in met}
        unmet |= {joint for signal, joint in channels if signal == "position" and joint in claimed}
    if unmet := unmet.difference(
        *(proven[name] for name in proven if "position" in DETECTORS.get(name).signals)
    ):
        refuse(f"no fault of the position of {', '.join(sorted(unmet))} was found in a test on these logs")
    return proven


def _excerpts(stretches: Sequence[Stretch], rows: int) -> list[Stretch]:
    """Spread evenly over the stretches that are long enough, or else over the longest."""
    stretches = [_with_one_detector(each) for each in stretches]
    rows = min(rows, max(len(each.starts) for each in stretches))
    places = [(each, first) for each in stretches for first in range(0, len(each.starts) - rows + 1, rows)]
    chosen = np.unique(np.linspace(0, len(places) - 1, EXCERPTS).round().astype(int))
    return [
        stretch.part(slice(first, first + rows)) for stretch, first in (places[index] for index in chosen)
    ]


def _with_one_detector(stretch: Stretch) -> Stretch:
    """The longer side of where the velocity first leaves zero, and ``step`` takes over from ``jump``."""
    velocity = stretch.samples.velocity
    first = 0 if velocity is None else int(np.argmax((abs(velocity) > 0).any(axis=1)))
    return stretch.part(slice(first) if 2 * first > len(stretch.starts) else slice(first, None))


def _weakest(model: MonitorModel, name: str, excerpt: Stretch, limits: Array) -> Array:
    """Each channel's lowest peak score over the biases that are added to one excerpt."""
    detector, samples = DETECTORS.get(name)(model.sensors, model.limits[name]), excerpt.samples
    trials = _trials(detector, len(samples))
    signals = {
        signal: values.copy() for signal, values in samples.signals.items() if signal in detector.signals
    }
    for number, (first, _, index) in enumerate(trials):
        signal, channel = detector.channels[index]
        if signal in signals:
            rows = np.searchsorted(samples.stamps(signal), samples.time[first])
            sign = (-1) ** (number // len(limits) + index + excerpt.run)
            signals[signal][rows:, samples.channels(signal).index(channel)] += (
                sign * TIMES_THE_LIMIT * limits[index]
            )
    for signal, values in signals.items():
        samples = samples.with_signal(signal, values)
    history = History(model.sensors, model.loads if detector.on_windows else None, room=len(samples))
    if samples.wrench is not None and len(samples.wrench):
        history.hear_wrench(samples.stamps("wrench"), samples.wrench)
    history.append(samples, excerpt.starts)
    detector.watch(history)
    weakest, scores = np.full(len(limits), np.inf), np.nan_to_num(abs(detector.scores))
    for first, stop, index in trials:
        peak = scores[slice(*np.searchsorted(detector.rows, (first, stop))), index].max(initial=0)
        # A score of exactly zero says that the channel was missing there, or that the detector is idle.
        weakest[index] = min(weakest[index], peak or np.inf)
    return weakest


def _trials(detector: Detector, rows: int) -> list[tuple[int, int, int]]:
    """For each bias: its first row, the row by which it must have shown, and its channel."""
    count = len(detector.channels)
    if detector.on_windows:
        return [(rows // 2, rows, index) for index in range(count)]
    spacing = min(STEP_SPACING * detector.sensors.step_rows, max(rows // (count + 2), 3))
    firsts = range(spacing, rows - spacing, spacing)
    return [(first, first + spacing, number % count) for number, first in enumerate(firsts)]
