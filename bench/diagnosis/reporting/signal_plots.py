"""Plots of a monitor's signals and residuals: of the whole stream, and around each finding."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from bench.core.exhibits import Band, Layer, Line, Panel, Plot, Rule
from bench.core.findings import Event, Finding
from bench.core.samples import JOINT_SIGNALS, Signal
from bench.core.units import NUMBER, Label
from bench.diagnosis.reporting.trace import MOST_CLOSE_UPS, Curves, Trace, View
from bench.diagnosis.reporting.wording import SAME_MOMENT, clock, fault_name

SCORE_RANGE = 3.0
"""Scores are drawn up to this many times their limit, so that the healthy part stays readable."""
LEAST_LOAD = 1.0
"""N or N·m. A wrench that stays below this shows nothing but the sensor's noise."""
SHORTEST_SCORING = 0.5
"""Seconds. A detector that scored less than this was standing in for a signal that came late."""
LIMITS = (Rule("y", 1, "limit", "ink"), Rule("y", -1, "", "ink"))


def time_axis(origin: float = 0.0) -> Label:
    """The label of an axis of seconds since the stamp ``origin``."""
    return Label(f"Time since {clock(origin)}".removesuffix(" s") if origin else "Time", "s")


def fault_bands(events: Sequence[Event], origin: float, end: float) -> list[Layer]:
    """A shaded band for each injected fault. One that lasts runs to the stamp ``end``."""
    return [
        Band(
            "x",
            event.start - origin,
            (end if event.end is None else event.end) - origin,
            f"fault: {fault_name(event.kind, event.signal)}",
        )
        for event in events[:MOST_CLOSE_UPS]
    ]


def finding_rules(findings: Sequence[Finding], origin: float = 0.0) -> list[Layer]:
    """A numbered line at the moment of each finding."""
    numbered = enumerate(findings[:MOST_CLOSE_UPS], 1)
    return [Rule("x", finding.time - origin, f"finding {number}") for number, finding in numbered]


@dataclass(frozen=True)
class SignalPlots:
    """Draws a trace on a time axis that begins at the stamp ``origin``, with the injected ``events``."""

    trace: Trace
    origin: float
    events: Sequence[Event]

    def whole(self, findings: Sequence[Finding]) -> list[Plot]:
        """The signals beside their residuals."""
        view = self.trace.whole()
        time, readings = view.readings
        if not len(time):
            return []
        marks = [*fault_bands(self.events, self.origin, time.max()), *finding_rules(findings, self.origin)]
        joints = [panel for signal in JOINT_SIGNALS for panel in self._signal_panels(view, signal)]
        caption = (
            "A residual is what a signal and its prediction differ by. Here it is divided by its limit at "
            f"that moment, and cut off at ±{SCORE_RANGE:g}. Beyond ±1 it raises an alarm."
        )
        plots = [
            self._plot("What the joints reported", joints, marks),
            self._plot("Their residuals against the limits", self._score_panels(view, False), marks, caption),
        ]
        loaded = (abs(readings[:, self.trace.sensors.columns("wrench")]) > LEAST_LOAD).any()
        named = [each.signal for each in findings] + [each.signal for each in self.events]
        if not joints or loaded or "wrench" in named:
            plots += [
                self._plot(
                    "What the force sensor reported", list(self._signal_panels(view, "wrench")), marks
                ),
                self._plot("Its residuals against the limits", self._score_panels(view, True), marks),
            ]
        return [plot for plot in plots if plot.panels]

    def close_up(self, finding: Finding) -> list[Plot]:
        """The channels that a finding names, over the residual that shows it best; or nothing."""
        view = self.trace.close_up(finding)
        time = view.readings.time
        if len(time) < 2 or finding.signal not in (*JOINT_SIGNALS, "wrench"):
            return []
        channels = self.trace.sensors.names(finding.signal)
        names = [name for name in channels if name in finding.joints] or channels
        onset = (
            finding.onset
            if finding.onset is not None and finding.time - finding.onset > SAME_MOMENT
            else None
        )
        moments = {"began": onset, "detected": finding.time, "ended": finding.end}
        marks: list[Layer] = [
            Rule("x", stamp - self.origin, label, "bad" if label == "detected" else "ink")
            for label, stamp in moments.items()
            if stamp is not None and time[0] <= stamp <= time[-1]
        ]
        panels = [*self._signal_panels(view, finding.signal, names), *self._largest_score(view, names)]
        return [self._plot("", panels, marks)] if panels else []

    def _plot(self, title: str, panels: Sequence[Panel], marks: Sequence[Layer], caption: str = "") -> Plot:
        """Every panel has the marks, and the top one names them."""
        unnamed = [replace(mark, label="") for mark in marks]
        marked = [
            replace(panel, layers=[*panel.layers, *(unnamed if row else marks)])
            for row, panel in enumerate(panels)
        ]
        return Plot(title, time_axis(self.origin), marked, caption)

    def _signal_panels(self, view: View, signal: Signal, only: Collection[str] = ()) -> Iterator[Panel]:
        sensors, (time, readings) = self.trace.sensors, view.readings
        values, names = readings[:, sensors.columns(signal)], sensors.names(signal)
        curves = Curves(time - self.trace.wrench_delay * (signal == "wrench"), values)
        chosen = [index for index, name in enumerate(names) if not only or name in only]
        groups = (
            {self._joint_label(signal, chosen): chosen}
            if signal != "wrench"
            else {
                Label("Force", "N"): [index for index in chosen if index < 3],
                Label("Torque", "N·m"): [index for index in chosen if index >= 3],
            }
        )
        for label, columns in groups.items():
            if (abs(values[:, columns]) > 0).any():
                yield Panel(label, self._lines(curves, names, columns))

    def _joint_label(self, signal: Signal, joints: Sequence[int]) -> Label:
        """The commonest unit, and any joints that have another: ``Position (rad; m for lift)``."""
        by_unit: dict[str, list[str]] = {}
        for joint in joints if self.trace.units else ():
            position, effort = self.trace.units[joint]
            unit = {"position": position, "velocity": f"{position}/s"}.get(signal, effort)
            by_unit.setdefault(unit, []).append(self.trace.sensors.joints[joint])
        units = sorted(by_unit, key=lambda unit: -len(by_unit[unit]))
        others = [f"{unit} for {', '.join(by_unit[unit])}" for unit in units[1:]]
        return Label(signal.capitalize(), "; ".join([*units[:1], *others]))

    def _score_panels(self, view: View, of_wrench: bool) -> list[Panel]:
        panels, edge = [], 1.05 * SCORE_RANGE
        for title, (time, scores) in view.scores.items():
            signals, names = zip(*self.trace.channels[title], strict=True)
            scored = time[(abs(scores) > 0).any(axis=1)]
            if len(scored) and np.ptp(scored) > SHORTEST_SCORING and (signals[0] == "wrench") == of_wrench:
                clipped = Curves(time, np.clip(scores, -SCORE_RANGE, SCORE_RANGE))
                layers = [*self._lines(clipped, names, range(len(names))), *LIMITS]
                panels.append(Panel(Label(title, NUMBER), layers, y_limits=(-edge, edge)))
        return panels

    def _largest_score(self, view: View, named: Collection[str]) -> list[Panel]:
        """The detector whose score on the named channels goes furthest beyond its limit, if any does."""
        panels, largest = [], 1.0
        for title, curves in view.scores.items():
            names = [name for _, name in self.trace.channels[title]]
            columns = [index for index, name in enumerate(names) if name in named]
            if (peak := np.nan_to_num(abs(curves.values[:, columns])).max(initial=0)) > largest:
                layers = [*self._lines(curves, names, columns), *LIMITS]
                panels, largest = [Panel(Label(f"{title}, in multiples of its limit", NUMBER), layers)], peak
        return panels

    def _lines(self, curves: Curves, names: Sequence[str], columns: Collection[int]) -> list[Layer]:
        time = curves.time - self.origin
        return [Line(time, curves.values[:, index], names[index], index) for index in columns]
