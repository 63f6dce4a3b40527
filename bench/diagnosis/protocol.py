"""What every monitor offers to a simulation, a log and a live node, and how its model is loaded."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from importlib import import_module
from pathlib import Path
from typing import Any, Protocol

from bench.core.exhibits import Section
from bench.core.findings import Event, Finding, Problem
from bench.core.modelfile import open_model
from bench.core.samples import Samples
from bench.stream.judged import JudgedTime

_READERS = {"monitor": "bench.diagnosis.model", "classifier": "bench.classifier"}
"""For each kind of model file, the module whose ``from_file`` builds it."""


@dataclass(frozen=True)
class Unobservable:
    """Faults that a model cannot see.

    Attributes:
        signal: The signal that would be faulty, or None for a change to the plant.
        kinds: The kinds of fault; empty for every kind.
        joints: The joints or wrench axes; empty for all of them.
        reason: The physical cause, in one sentence.
        from_start: Whether it only applies to a fault that is there before the first sample.
    """

    signal: str | None
    kinds: tuple[str, ...]
    joints: tuple[str, ...]
    reason: str
    from_start: bool = False


class Monitor(Protocol):
    """Judges one stream. It is causal, and any cutting into blocks gives the same findings."""

    @property
    def findings(self) -> list[Finding]:
        """Every finding so far, each in its latest form."""

    @property
    def problems(self) -> list[Problem]:
        """The defects of the stream so far."""

    @property
    def rows(self) -> int:
        """How many rows it has judged."""

    @property
    def judged(self) -> JudgedTime:
        """For how long it has judged each signal that it watches."""

    def feed(self, block: Samples) -> list[Finding]:
        """Take the next samples, and return the findings that they raised or refined."""

    def finish(self) -> list[Finding]:
        """Decide what is still open, because the stream has ended. Returns as `feed` does."""

    def reset(self) -> None:
        """Forget the findings and the stream so far."""

    def tare(self) -> None:
        """Take the wrench that follows as the new baseline."""

    def sections(self, events: Sequence[Event] = ()) -> list[Section]:
        """The findings, and if traced the signals, for a report. ``events`` are shaded in the plots."""


class Model(Protocol):
    """What was learnt about an arm. It is immutable and can be pickled."""

    @property
    def joints(self) -> tuple[str, ...]:
        """The joints that it judges."""

    @property
    def profile(self) -> Mapping[str, Any] | None:
        """The profile of the logs that it learnt from, as plain data."""

    @property
    def unobservable(self) -> Sequence[Unobservable]:
        """What it cannot see."""

    def monitor(self, trace: bool = False) -> Monitor:
        """A monitor for a new stream. With ``trace``, it keeps a bounded outline of the signals for plots."""

    def save(self, path: Path) -> None:
        """Write the model file."""


def load_model(path: Path | str) -> Model:
    """Read a calibrated monitor or a trained classifier."""
    with open_model(Path(path), *_READERS, newest={"monitor": 2, "classifier": 2}) as file:
        return import_module(_READERS[file.kind]).from_file(file)
