"""A user's detector as an ordinary model and monitor: the bench cuts the stream, and stamps the findings."""

from collections.abc import Iterable, Mapping, Sequence
from copy import deepcopy
from dataclasses import asdict, dataclass, field, fields, replace
from pathlib import Path
from typing import Any

import numpy as np

from bench.core.errors import InputError, unknown
from bench.core.exhibits import Section
from bench.core.findings import Event, Finding, Problem
from bench.core.samples import SIGNALS, WRENCH_AXES, Samples, concatenate
from bench.core.usercode import Code
from bench.diagnosis.protocol import Unobservable
from bench.robots import Robot

DEFAULT_PERIOD = 0.01
"""Seconds between the calls of a monitor's ``feed``."""


def period_rows(period: float, rate: float) -> int:
    """How many samples make one period: the nearest whole number, and at least one."""
    return max(1, round(period * rate))


@dataclass(frozen=True, eq=False)
class CustomModel:
    """All that it takes to build a user's detector. It is a `bench.diagnosis.protocol.Model`.

    Attributes:
        code: The class, which is built as ``NAME(robot, rate, **args)`` for each stream.
        runs: Healthy samples for its ``calibrate``, if it has one.
    """

    code: Code
    robot: Robot | None
    rate: float
    joints: tuple[str, ...]
    runs: Sequence[Samples] = ()
    period: float = DEFAULT_PERIOD
    args: Mapping[str, Any] = field(default_factory=dict)
    profile: Mapping[str, Any] | None = None
    unobservable: Sequence[Unobservable] = ()

    @property
    def calibrates(self) -> bool:
        """Whether the class learns from healthy runs. A factory function may return one that does."""
        detector = self.code.load("feed")
        return hasattr(detector, "calibrate") or not isinstance(detector, type)

    def monitor(self, trace: bool = False) -> "CustomMonitor":
        return CustomMonitor(self)

    def save(self, path: Path) -> None:
        raise InputError("a monitor written in Python has no model file", self.code)


def custom_model(
    reference: str,
    robot: Robot | None,
    rate: float,
    runs: Sequence[Samples] = (),
    joints: Sequence[str] = (),
    period: float = DEFAULT_PERIOD,
    profile: Mapping[str, Any] | None = None,
    args: Mapping[str, Any] | None = None,
) -> CustomModel:
    """The model of ``FILE.py:NAME`` or ``module:NAME``. ``joints`` default to the robot's, or the runs'."""
    joints = joints or (robot.joints if robot else runs[0].joints if runs else ())
    return CustomModel(Code.read(reference), robot, rate, tuple(joints), runs, period, args or {}, profile)


class CustomMonitor:
    """Feeds a user's detector one period at a time. `bench.diagnosis.protocol.Monitor` has the methods.

    A finding is stamped with the last sample that the detector had been given, whatever time it claims.
    One that it repeats in consecutive periods is a single finding.
    """

    def __init__(self, model: CustomModel) -> None:
        self.model = model
        self.problems: list[Problem] = []
        self._period_rows = period_rows(model.period, model.rate)
        self.reset()

    def reset(self) -> None:
        model, build = self.model, self.model.code.load("feed")
        self.rows, self._joints = 0, model.joints
        self._findings: list[Finding] = []
        self._raised: set[tuple[object, ...]] = set()
        self._waiting: Samples | None = None
        with model.code.running("while it was built"):
            self._detector = build(model.robot, model.rate, **deepcopy(dict(model.args)))
        if model.runs and hasattr(self._detector, "calibrate"):
            with model.code.running("while it was calibrated"):
                self._detector.calibrate([_copied(run) for run in model.runs])

    def __deepcopy__(self, memo: dict[int, Any]) -> "CustomMonitor":
        memo.update({id(shared): shared for shared in (self.model, self.model.robot)})
        twin = object.__new__(CustomMonitor)
        with self.model.code.running("while it was copied for a trial, which takes copy.deepcopy"):
            vars(twin).update(deepcopy(vars(self), memo))
        return twin

    @property
    def findings(self) -> list[Finding]:
        return list(self._findings)

    def feed(self, block: Samples) -> list[Finding]:
        self._joints = block.joints or self._joints
        stream = block if self._waiting is None else concatenate([self._waiting, block])
        # A stream without joints is paced by its wrench.
        clock, wrench_clock = stream.stamps("position" if self._joints else "wrench"), stream.stamps("wrench")
        news, done, wrench_done = [], 0, 0
        for end in range(self._period_rows, len(clock) + 1, self._period_rows):
            now = float(clock[end - 1])
            wrench_end = end if wrench_clock is clock else _rows_until(wrench_clock, now, wrench_done)
            news += self._judge(stream.take(slice(done, end), slice(wrench_done, wrench_end)), now)
            done, wrench_done = end, wrench_end
        is_left = done < len(clock) or wrench_done < len(wrench_clock)
        self._waiting = _copied(stream.take(slice(done, None), slice(wrench_done, None))) if is_left else None
        return news

    def finish(self) -> list[Finding]:
        rest, self._waiting = self._waiting, None
        if rest is None or not len(clock := rest.stamps("position" if self._joints else "wrench")):
            return []
        return self._judge(rest, float(clock[-1]))

    def tare(self) -> None:
        """A user's detector keeps its own baseline."""

    def sections(self, events: Sequence[Event] = ()) -> list[Section]:
        from bench.diagnosis.reporting.exhibits import finding_sections

        return finding_sections(self.findings, self.problems, ())

    def _judge(self, block: Samples, now: float) -> list[Finding]:
        code, when = self.model.code, f"on the samples up to {now:.3f} s"
        with code.running(when):
            answer = self._detector.feed(_copied(block))
            is_many = isinstance(answer, Iterable) and not isinstance(answer, Mapping | str)
            claims = list(answer) if is_many else [] if answer is None else [answer]
        self.rows += len(block)
        first_new, earlier, self._raised = len(self._findings), self._raised, set()
        for claim in claims:
            try:
                finding = checked_finding(claim, now, self._joints)
            except (TypeError, ValueError) as error:
                raise InputError(f"`feed` returned a wrong finding {when}: {error}", code) from None
            key = (frozenset(finding.joints), finding.signal, finding.kind)
            if key not in earlier and key not in self._raised:
                self._findings.append(replace(finding, number=len(self._findings)))
            self._raised.add(key)
        return self._findings[first_new:]


def _rows_until(stamps: np.ndarray, now: float, least: int) -> int:
    return max(least, int(stamps.searchsorted(now, side="right")))


def _copied(block: Samples) -> Samples:
    """A block that its reader may keep or change."""
    signals: dict[str, Any] = {name: values.copy() for name, values in block.signals.items()}
    if block.wrench_time is not None and block.wrench_time is not block.time:
        signals["wrench_time"] = block.wrench_time.copy()
    return Samples(block.time.copy(), block.joints, **signals)


def checked_finding(claim: object, now: float, joints: Sequence[str]) -> Finding:
    """A `Finding`, or a mapping with some of its keys, checked and stamped ``now``."""
    keys = asdict(claim) if isinstance(claim, Finding) else claim
    if not isinstance(keys, Mapping) or "joints" not in keys:
        raise ValueError(f"expected a bench.Finding or a mapping with 'joints', not {claim!r:.60}")
    known = [each.name for each in fields(Finding)]
    names = _words(keys["joints"])
    signal = keys.get("signal") or ("wrench" if names and set(names).isdisjoint(joints) else "position")
    for what, given, choices in (
        ("key", keys, known),
        ("joint or axis", names, [*joints, *WRENCH_AXES]),
        ("signal", [signal], SIGNALS),
    ):
        for name in given:
            if name not in choices:
                raise ValueError(unknown(what, name, choices))
    given = {key: value for key, value in keys.items() if value is not None}
    checked: dict[str, Any] = {
        **{key: str(given[key]) for key in ("kind", "evidence", "unit", "link", "advice") if key in given},
        **{key: tuple(map(float, np.ravel(given[key]))) for key in ("size", "uncertainty") if key in given},
        **{key: min(float(given[key]), now) for key in ("onset", "end") if key in given},
        "signal": signal,
        "alternatives": _words(given.get("alternatives", ())),
    }
    return Finding(now, names, **checked)


def _words(value: Any) -> tuple[str, ...]:
    return (value,) if isinstance(value, str) else tuple(map(str, value))
