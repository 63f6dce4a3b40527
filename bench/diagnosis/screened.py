"""Puts the stream's checks and the account of judged time in front of a user's monitor."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import compress
from pathlib import Path
from typing import Any

import numpy as np

from bench.core.exhibits import Section
from bench.core.findings import Event, Finding, Problem
from bench.core.samples import Samples, concatenate
from bench.diagnosis.custom import CustomModel
from bench.diagnosis.fitting.stretches import opening_of, timing_of
from bench.diagnosis.protocol import Unobservable
from bench.robots import Robot
from bench.stream.expected import Watched, learn_holds, spans_of
from bench.stream.intake import Intake
from bench.stream.judged import JudgedTime


def expected_of(blocks: Iterator[Samples], robot: Robot | None, profile: Mapping[str, Any]) -> Watched:
    """What to expect of a stream for which nothing was calibrated: that it goes on as it begins."""
    opening = concatenate(opening_of(blocks))
    channels = {
        signal: tuple(compress(opening.channels(signal), np.ravel(np.isfinite(values).any(axis=0))))
        for signal, values in opening.signals.items()
        if signal == "position" or (abs(values) > 0).any()
    }
    holds, resends = learn_holds([opening])
    spans = spans_of(opening.joints, robot, profile)
    return replace(timing_of(opening, profile), channels=channels, holds=holds, resends=resends, spans=spans)


@dataclass(frozen=True, eq=False)
class ScreenedModel:
    """A user's detector that sees only the rows that ours would. It is a `bench.diagnosis.protocol.Model`."""

    custom: CustomModel
    watched: Watched

    @property
    def joints(self) -> tuple[str, ...]:
        return self.custom.joints

    @property
    def robot(self) -> Robot | None:
        return self.custom.robot

    @property
    def profile(self) -> Mapping[str, Any] | None:
        return self.custom.profile

    @property
    def unobservable(self) -> Sequence[Unobservable]:
        return self.custom.unobservable

    def monitor(self, trace: bool = False) -> "ScreenedMonitor":
        return ScreenedMonitor(self)

    def save(self, path: Path) -> None:
        self.custom.save(path)


class ScreenedMonitor:
    """`bench.diagnosis.protocol.Monitor` has the methods."""

    def __init__(self, model: ScreenedModel) -> None:
        self._watched = model.watched
        self._monitor = model.custom.monitor()
        self._intake = Intake(model.joints, model.watched)

    @property
    def findings(self) -> list[Finding]:
        return self._monitor.findings

    @property
    def problems(self) -> list[Problem]:
        return self._intake.guard.problems

    @property
    def rows(self) -> int:
        return self._monitor.rows

    @property
    def judged(self) -> JudgedTime:
        return self._intake.judged

    def feed(self, block: Samples) -> list[Finding]:
        return [each for piece in self._intake.pieces(block) for each in self._monitor.feed(piece.samples)]

    def finish(self) -> list[Finding]:
        self._intake.guard.finish()
        return self._monitor.finish()

    def reset(self) -> None:
        self._monitor.reset()
        self._intake = Intake(self._intake.joints, self._watched)

    def tare(self) -> None:
        self._monitor.tare()

    def sections(self, events: Sequence[Event] = ()) -> list[Section]:
        return self._monitor.sections(events)
