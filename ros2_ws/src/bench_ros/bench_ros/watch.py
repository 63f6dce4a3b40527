"""The monitor and the supervisor of picks, either of which a diagnosis node may lack."""

from collections.abc import Sequence
from pathlib import Path
from typing import TypeVar

from bench.core.errors import InputError, under
from bench.core.findings import Finding, Problem
from bench.core.outcome import Outcome, Result
from bench.core.samples import Samples
from bench.core.settings import Settings, parse
from bench.core.yamlfile import parse_yaml
from bench.diagnosis.protocol import Model
from bench.diagnosis.reporting.verdict import judge
from bench.picks.recogniser import Recogniser
from bench.picks.settings import Recovery, Stroke
from bench.picks.supervisor import Decision, Supervisor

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


class Watch:
    """Judges one stream. With ``trace``, its result has plots."""

    def __init__(self, model: Model | None, supervisor: Supervisor | None, trace: bool) -> None:
        self.model, self.supervisor = model, supervisor
        self.ready = bool(model or supervisor)
        self._monitor = model.monitor(trace) if model else None
        self._monitors_wrench = bool(model and _sees_wrench(model))
        self.needs_wrench = self._monitors_wrench or supervisor is not None
        self._rows_supervised = self._picks = 0

    @property
    def findings(self) -> list[Finding]:
        return self._monitor.findings if self._monitor else []

    @property
    def problems(self) -> list[Problem]:
        return self._monitor.problems if self._monitor else []

    @property
    def rows(self) -> int:
        """How many rows have been judged."""
        return self._monitor.rows if self._monitor else self._rows_supervised

    def findings_in(self, block: Samples) -> list[Finding]:
        """Feed the monitor, and return the findings that the block raised or refined."""
        return self._monitor.feed(block) if self._monitor else []

    def decisions_in(self, block: Samples) -> list[Decision]:
        """Feed the supervisor, and return its decisions on the picks that ended in the block."""
        if not self.supervisor:
            return []
        decisions = self.supervisor.feed(block)
        self._rows_supervised += len(block)
        self._picks += len(decisions)
        return decisions

    def reset(self) -> None:
        """Forget the stream so far."""
        for each in (self._monitor, self.supervisor):
            if each:
                each.reset()

    def tare(self) -> bool:
        """Take the wrench that follows as the baseline. Returns whether a monitor watches one."""
        if self._monitor:
            self._monitor.tare()
        return self._monitors_wrench

    def finish(self) -> None:
        """Decide what is still open."""
        if self._monitor:
            self._monitor.finish()

    def result(self, name: str, problems: Sequence[Problem]) -> Result:
        """The verdict on the stream, which also had these problems on its way here."""
        if self.model and self._monitor:
            return judge(name, self.model, self._monitor, problems)
        silence = None if self._picks else "no pick was seen"
        return Result(name, Outcome(f"Advice was given on {self._picks:,} picks.", incomplete=silence))


def _sees_wrench(model: Model) -> bool:
    return not any(
        each.signal == "wrench" and not each.kinds and not each.joints for each in model.unobservable
    )
