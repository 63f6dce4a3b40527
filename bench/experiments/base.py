"""The contract of a scenario kind."""

from abc import abstractmethod
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, ClassVar, Literal, TypeVar

from pydantic import Field, StringConstraints

from bench.core.outcome import Outcome
from bench.core.progress import track
from bench.core.registry import Registry
from bench.core.settings import Settings

Task = TypeVar("Task")
Value = TypeVar("Value")


@dataclass
class Context:
    """What a running experiment may use. This one works in-process; a campaign's spreads `map` over workers.

    Attributes:
        folder: Where to put further files, such as a bag or a URDF. They appear beside the report once
            the run has finished. None if nothing is to be written.
        gui: Whether to show the simulation in a window.
    """

    folder: Path | None = None
    gui: bool = False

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
    """The name and meaning of each metric that `run` reports."""
    costs: ClassVar[frozenset[str]] = frozenset()
    """The metrics of which less is better."""

    version: Literal[1] = 1
    """The version of the file format."""
    kind: Annotated[str, StringConstraints(to_lower=True)]
    """What sort of experiment this is."""
    seed: int = Field(default=0, ge=0, lt=2**63)
    """The source of all randomness."""

    @property
    def writes_files(self) -> bool:
        """Whether `run` may put files in the context's folder. If not, a sweep's points run side by side."""
        return True

    def check(self) -> None:
        """Raise `InputError`, with its ``key``, for any mistake that only shows once inputs are read."""

    @abstractmethod
    def run(self, context: Context) -> Outcome:
        """Do the experiment. `check` has passed."""


KINDS: Registry[type[Experiment]] = Registry("scenario kind", "bench.experiments", "bench.scenario_kinds")
