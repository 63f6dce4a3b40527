"""The monitor and the supervisor of picks, either of which a diagnosis node may lack."""

from collections.abc import Collection, Sequence
from pathlib import Path
from typing import TypeVar

import numpy as np

from bench.core.errors import InputError, under
from bench.core.findings import Finding, Problem
from bench.core.outcome import Outcome, Result
from bench.core.samples import Samples
from bench.core.settings import Settings, parse
from bench.core.yamlfile import parse_yaml
from bench.diagnosis.protocol import Model
from bench.diagnosis.reporting.verdict import Record, judge
from bench.picks.recogniser import Recogniser
from bench.picks.settings import Recovery, Stroke
from bench.picks.supervisor import Decision, Supervisor
from bench_ros.live.silence import Silence

S = TypeVar("S", bound=Settings)


def supervisor_of(recogniser: str, stroke: str, recovery: str) -> Supervisor | None:
    """The supervisor that the node's parameters of these names describe, if they name a recogniser."""
    if not recogniser:
        if stroke or recovery:
            raise InputError("picks need a model file from `bench train`", key=("recogniser",))
        return None
    settings = _inline(Stroke, "stroke", stroke), _inline(Recovery, "recovery", recovery)
    return Supervisor(Recogniser.load(Path(recogniser).expanduser()), *settings)


def _inline(model: type[S], name: str, text: str) -> S:
    with under(name):
        return parse(model, parse_yaml(text or "{}", None))


class Analysis:
    """Judges one watch, which a reset divides into streams. With ``trace``, its result has plots.

    Args:
        ignore: The signals that the profile leaves out.

    Attributes:
        start: The stamp of the first row, from which the times of findings are told.
    """

    def __init__(
        self, model: Model | None, supervisor: Supervisor | None, trace: bool, ignore: Collection[str] = ()
    ) -> None:
        self.model, self.supervisor = model, supervisor
        self.ready = bool(model or supervisor)
        if model and model.joints:
            _load_kernels(model)
        self._monitor = model.monitor(trace) if model else None
        self._monitors_wrench = bool(model and _sees_wrench(model)) and "wrench" not in ignore
        self.needs_wrench = self._monitors_wrench or supervisor is not None
        self._ignore, self._picks = ignore, 0
        self.start, self._earlier, self._silence = 0.0, Record(), Silence()

    @property
    def findings(self) -> list[Finding]:
        """Those since the last reset."""
        return self._monitor.findings if self._monitor else []

    @property
    def problems(self) -> list[Problem]:
        """Those since the last reset."""
        return self._monitor.problems if self._monitor else []

    @property
    def judged_at(self) -> float | None:
        """The `time.monotonic` at which a row was last judged, or None before the first."""
        return self._silence.judged_at

    def findings_in(self, block: Samples) -> list[Finding]:
        """Feed the monitor, and return the findings that the block raised or refined."""
        if not (monitor := self._monitor):
            return []
        rows, news = monitor.rows, monitor.feed(block)
        stamps = block.time if block.joints else block.stamps("wrench")
        if monitor.rows > rows and len(stamps):
            if self.judged_at is None:  # the first rows may have been held back to be checked
                self.start = monitor.judged.span[0] if monitor.judged.elapsed else float(stamps[0])
            self._silence.note_rows(float(stamps[0]), float(stamps[-1]), self._elapsed())
        return news

    def decisions_in(self, block: Samples) -> list[Decision]:
        """Feed the supervisor, and return its decisions on the picks that ended in the block."""
        if not self.supervisor:
            return []
        decisions = self.supervisor.feed(block)
        if len(block) and not self._monitor:
            self._silence.note_rows(float(block.time[0]), float(block.time[-1]), self._elapsed())
        self._picks += len(decisions)
        return decisions

    def reset(self, problems: Sequence[Problem]) -> None:
        """Begin a new stream. The old one, which also had these problems, still counts in the verdict."""
        if self._monitor:
            self._monitor.finish()
            record = self._earlier._replace(problems=[*self._earlier.problems, *problems])
            self._earlier = record.including(self._monitor)
        for each in (self._monitor, self.supervisor):
            if each:
                each.reset()

    def forget(self) -> None:
        """Begin a new watch, as each episode of a scenario does."""
        self.start, self._earlier, self._silence = 0.0, Record(), Silence()

    def tare(self) -> bool:
        """Take the wrench that follows as the baseline. Returns whether a monitor watches one."""
        if self._monitor:
            self._monitor.tare()
        return self._monitors_wrench

    def finish(self) -> None:
        """Decide what is still open."""
        if self._monitor:
            self._monitor.finish()

    def result(self, name: str, problems: Sequence[Problem], command: Sequence[str]) -> Result:
        """The verdict on the whole watch, whose present stream also had these problems on its way here."""
        if self.model and self._monitor:
            silence = self._silence.seconds(self._elapsed())
            return judge(
                name,
                self.model,
                self._monitor,
                problems,
                command,
                ignore=self._ignore,
                silence=silence,
                earlier=self._earlier,
            )
        causes = [each.message for each in problems if each.fatal] + ["no pick was seen"] * (not self._picks)
        outcome = Outcome(f"Advice was given on {self._picks:,} picks.", incomplete="; ".join(causes) or None)
        return Result(name, outcome, command=command)

    def _elapsed(self) -> float:
        """The seconds of the watch that the stamps account for."""
        return self._earlier.judged.elapsed + (self._monitor.judged.elapsed if self._monitor else 0.0)


def _load_kernels(model: Model) -> None:
    """Feed a spare monitor. In a new container, compiling at the first message would overflow the queue."""
    time = np.arange(1, 21) / 100
    values = np.outer(time, np.ones(len(model.joints)))
    model.monitor().feed(Samples(time, model.joints, values, values, values, np.outer(time, np.ones(6))))


def _sees_wrench(model: Model) -> bool:
    return not any(
        each.signal == "wrench" and not each.kinds and not each.joints for each in model.unobservable
    )
