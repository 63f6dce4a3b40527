"""The contract of a scenario kind."""

from abc import abstractmethod
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Annotated, Any, ClassVar, Literal, TypeVar

from pydantic import BaseModel, Field, StringConstraints

from bench.core.errors import Key
from bench.core.outcome import Metrics, Outcome
from bench.core.progress import track
from bench.core.registry import Registry
from bench.core.settings import Settings
from bench.core.units import NUMBER, Unit

Task = TypeVar("Task")
Value = TypeVar("Value")

SCENARIO_LAUNCH = ("ros2", "launch", "bench_ros", "scenario.launch.py")


def _nothing_unmet(metrics: Metrics) -> list[str]:
    return []


@dataclass
class Context:
    """What a running experiment may use. This one works in-process; a campaign's spreads `map` over workers.

    Attributes:
        folder: Where to put further files, such as a bag or a URDF. They appear beside the report once
            the run has finished. None if nothing is to be written.
        gui: Whether to show the simulation in a window.
        home: The folder in which the files of `folder` finally lie.
        unmet: Names those of some metrics that miss the scenario's expectations. It may choose what the
            report shows, such as the failing episode, but must not change what is measured.
    """

    folder: Path | None = None
    gui: bool = False
    home: Path | None = field(default=None, kw_only=True)
    unmet: Callable[[Metrics], list[str]] = field(default=_nothing_unmet, kw_only=True)

    def map(
        self, function: Callable[[Task], Value], tasks: Sequence[Task], label: str, *, local: bool = False
    ) -> Iterator[Value]:
        """Yield ``function(task)`` for each task, in order, with progress under ``label``.

        ``function`` (a `functools.partial` over shared data, say), tasks (a `range`, say) and values must
        be picklable. A value must depend on nothing else, since it may come from another machine or from
        an interrupted run. With ``local``, tasks run in this process every time, and may write to `folder`.
        """
        return track(map(function, tasks), label, len(tasks))


class Experiment(Settings):
    """A scenario kind: its settings, and how to run them. The docstring's first line shows in ``bench list``.

    ``name``, ``sweep``, ``expect`` and ``rank`` are common to all kinds and handled by `bench.scenario`.
    """

    metrics: ClassVar[Mapping[str, str]]
    """The name and meaning of each metric that `run` reports. A `Metric` gives the unit too."""
    costs: ClassVar[frozenset[str]] = frozenset()
    """The metrics of which less is better."""

    version: Literal[1, 2] = 2
    """The version of the file format."""
    kind: Annotated[str, StringConstraints(to_lower=True)]
    """What sort of experiment this is."""
    seed: int = Field(default=0, ge=0, lt=2**63)
    """The source of all randomness."""

    @property
    def writes_files(self) -> bool:
        """Whether `run` may put files in the context's folder. If not, a sweep's points run side by side."""
        return True

    @property
    def open_metrics(self) -> bool:
        """Whether `run` reports further metrics, whose names are known only afterwards."""
        return False

    @property
    def needs_ros(self) -> bool:
        """Whether a ROS node of the user's is in the loop, so that only `SCENARIO_LAUNCH` can run it."""
        return False

    def unit_of(self, key: Key) -> str:
        """The unit of a setting, from its `Unit` mark. Override it where that depends on other settings."""
        unit = NUMBER
        value: Any = self
        for part in key:
            if isinstance(value, BaseModel):
                fields = type(value).model_fields
                name = next((name for name in fields if part in (name, fields[name].alias)), None)
                if name is None:
                    break
                unit = next((mark.symbol for mark in fields[name].metadata if isinstance(mark, Unit)), unit)
                value = getattr(value, name)
            elif isinstance(value, Mapping):
                value = value.get(part)
            elif isinstance(value, list | tuple) and isinstance(part, int) and part < len(value):
                value = value[part]
        return unit

    def check(self) -> None:
        """Raise `InputError`, with its ``key``, for any mistake that only shows once inputs are read."""

    @abstractmethod
    def run(self, context: Context) -> Outcome:
        """Do the experiment. `check` has passed."""


KINDS: Registry[type[Experiment]] = Registry("scenario kind", "bench.experiments", "bench.scenario_kinds")
