"""What a report plots of a stream: bounded in size, with every peak kept, and in detail around findings."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from bench.core.findings import Finding
from bench.core.jit import kernel
from bench.core.samples import Array
from bench.diagnosis.residuals.sensors import SensorModel

if TYPE_CHECKING:
    from bench.diagnosis.detector import Detector
    from bench.diagnosis.residuals.history import History

READING_BINS = 2048
SCORE_BINS = 1024
CLOSE_UP_BINS = 256
MOST_CLOSE_UPS = 20
"""With these four, the report of a log of any length stays under 5 MB."""
RECENT_SECONDS = 24.0
"""The longest close-up, and the longest block that the monitor takes at once, fit in this."""
LONGEST_LEAD = 8.0
"""Seconds. A close-up reaches back to a finding's onset if that is no further before its detection."""
LEAST_MARGIN = 0.4
"""Seconds before the onset and after the detection that a close-up shows at least."""
GAP_STEPS = 5
"""A curve breaks where one stretch follows another after this many times the usual step."""


class Curves(NamedTuple):
    """Stamps (M,) and values (M, columns). A row of NaN stands for a gap."""

    time: Array
    values: Array


class View(NamedTuple):
    """A span of a stream: its readings, and each detector's scores by the detector's title."""

    readings: Curves
    scores: dict[str, Curves]


class Outline:
    """The extremes of each column in each of at most ``bins`` stretches of rows, and the ``recent`` rows."""

    def __init__(self, columns: int, bins: int, recent: int = 1) -> None:
        # Of each stretch: the first and last stamp; the lowest and highest value; the row of each of those.
        self._spans = np.full((bins, 2), np.nan)
        self._extremes = np.full((bins, 2, columns), np.nan)
        self._rows = np.zeros((bins, 2, columns), np.int64)
        self._width = 1
        self._recent = np.full((recent, 1 + columns), np.nan)
        self._count = 0

    def add(self, rows: np.ndarray, time: Array, values: Array) -> None:
        """Take ``values`` (N, columns) of the stream's ascending ``rows``, whose stamps are ``time``."""
        while rows[-1] >= len(self._spans) * self._width:
            self._merge_pairs()
        _widen(self._spans, self._extremes, self._rows, self._width, rows, time, values)
        _remember(self._recent, self._count, time, values)
        self._count += len(rows)

    def curves(self) -> Curves:
        """Curves that pass through each stretch's two extremes, in the order in which they came."""
        filled = np.isfinite(self._spans[:, 0])
        spans, extremes, rows = self._spans[filled], self._extremes[filled], self._rows[filled]
        ordered = np.where((rows[:, :1] > rows[:, 1:]), extremes[:, ::-1], extremes)
        distinct = np.column_stack([np.ones(len(spans), bool), spans[:, 0] != spans[:, 1]])
        time, values = spans[distinct], ordered[distinct]
        if len(spans) < 2:
            return Curves(time, values)
        steps = np.diff(time)
        gaps = np.flatnonzero((steps < 0) | (steps > GAP_STEPS * np.median(np.diff(spans[:, 0]))))
        return Curves(
            np.insert(time, gaps + 1, time[gaps] + steps[gaps] / 2), np.insert(values, gaps + 1, np.nan, 0)
        )

    @property
    def oldest_recent(self) -> float:
        """The stamp from which `between` has every row."""
        return (
            float(self._recent[self._count % len(self._recent), 0])
            if self._count >= len(self._recent)
            else -np.inf
        )

    def between(self, first: float, last: float) -> Curves:
        """The recent rows between two stamps, in more detail than `curves` has."""
        inside = np.flatnonzero((self._recent[:, 0] >= first) & (self._recent[:, 0] <= last))
        rows = self._recent[inside[np.argsort((inside - self._count) % len(self._recent))]]
        detail = Outline(rows.shape[1] - 1, CLOSE_UP_BINS)
        if len(rows):
            detail.add(np.arange(len(rows)), rows[:, 0].copy(), rows[:, 1:].copy())
        return detail.curves()

    def _merge_pairs(self) -> None:
        (early, late), (early_span, late_span) = ((a[::2], a[1::2]) for a in (self._extremes, self._spans))
        beats = np.stack([late[:, 0] < early[:, 0], late[:, 1] > early[:, 1]], axis=1) | np.isnan(early)
        halves = (
            np.column_stack(
                [np.fmin(early_span[:, 0], late_span[:, 0]), np.fmax(early_span[:, 1], late_span[:, 1])]
            ),
            np.where(beats, late, early),
            np.where(beats, self._rows[1::2], self._rows[::2]),
        )
        for whole, half, blank in zip(
            (self._spans, self._extremes, self._rows), halves, (np.nan, np.nan, 0), strict=True
        ):
            whole[: len(half)], whole[len(half) :] = half, blank
        self._width *= 2


class Trace:
    """The outlines of a monitor's readings and of its detectors' scores, and close-ups of its findings.

    Attributes:
        channels: The signal and the name of each column of a detector's scores, by its title.
        units: The unit of each joint's position, and that of its effort.
        wrench_delay: By how many seconds the wrench trails the stamps of its rows.
    """

    def __init__(self, sensors: SensorModel, detectors: Sequence["Detector"]) -> None:
        self.sensors = sensors
        self.channels = {each.title: each.channels for each in detectors if each.title}
        self.units: Sequence[tuple[str, str]] = ()
        self.wrench_delay = 0.0
        recent = sensors.rows(RECENT_SECONDS)
        self._readings = Outline(sensors.width, READING_BINS, recent)
        self._scores = {title: Outline(len(own), SCORE_BINS, recent) for title, own in self.channels.items()}
        self._close_ups: dict[float, tuple[tuple[float, float], View]] = {}

    def add(self, history: "History", detectors: Sequence["Detector"], findings: Sequence[Finding]) -> None:
        """Take the history's latest rows, the detectors' scores of them, and the findings so far."""
        buffer = history.rows
        self.wrench_delay = history.delay * self.sensors.period
        self.units = history.loads.units if history.loads else ()
        # No row before the stream's first can show that it is garbage, so it is never plotted.
        new = slice(max(buffer.start, 1 - buffer.offset), buffer.stop)
        if new.start < new.stop:
            rows = np.arange(new.start, new.stop) + buffer.offset
            self._readings.add(rows, buffer["time"][new], buffer["readings"][new])
        for detector in detectors:
            if detector.title and len(rows := detector.rows[detector.rows > 0]):
                stamps = buffer["time"][rows - buffer.offset]
                self._scores[detector.title].add(rows, stamps, detector.scores[-len(rows) :])
        for finding in findings[:MOST_CLOSE_UPS]:
            self._keep_close_up(finding, buffer["time"][buffer.stop - 1])

    def whole(self) -> View:
        """The stream so far."""
        return View(self._readings.curves(), {title: own.curves() for title, own in self._scores.items()})

    def close_up(self, finding: Finding) -> View:
        """The stream around a finding. It is empty if those rows are gone."""
        kept = self._close_ups.get(finding.time)
        return kept[1] if kept else self._between(*self._span(finding))

    def _keep_close_up(self, finding: Finding, now: float) -> None:
        """Keep it once all its rows have come, and again if a refinement moves the onset in time."""
        first, last = span = self._span(finding)
        kept = self._close_ups.get(finding.time)
        if now >= last and (not kept or (kept[0] != span and first >= self._readings.oldest_recent)):
            self._close_ups[finding.time] = span, self._between(first, last)

    def _span(self, finding: Finding) -> tuple[float, float]:
        lead = 0.0 if finding.onset is None else min(finding.time - finding.onset, LONGEST_LEAD)
        margin = max(lead / 4, LEAST_MARGIN, 10 * self.sensors.period)
        return finding.time - lead - margin, finding.time + margin

    def _between(self, first: float, last: float) -> View:
        scores = {title: own.between(first, last) for title, own in self._scores.items()}
        return View(self._readings.between(first, last), scores)


@kernel()
def _widen(
    spans: Array, extremes: Array, found: np.ndarray, width: int, rows: np.ndarray, time: Array, values: Array
) -> None:
    for index, row in enumerate(rows):
        place = row // width
        spans[place, 0] = np.fmin(spans[place, 0], time[index])
        spans[place, 1] = np.fmax(spans[place, 1], time[index])
        for column in range(values.shape[1]):
            value = values[index, column]
            if value < extremes[place, 0, column] or np.isnan(extremes[place, 0, column]):
                extremes[place, 0, column], found[place, 0, column] = value, row
            if value > extremes[place, 1, column] or np.isnan(extremes[place, 1, column]):
                extremes[place, 1, column], found[place, 1, column] = value, row


@kernel()
def _remember(ring: Array, count: int, time: Array, values: Array) -> None:
    for index in range(len(time)):
        place = (count + index) % len(ring)
        ring[place, 0] = time[index]
        for column in range(values.shape[1]):
            ring[place, 1 + column] = values[index, column]
