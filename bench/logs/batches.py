"""Messages as a log or a topic holds them, before joints are matched by name."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from bench.core.errors import InputError
from bench.core.problems import ProblemLog
from bench.core.samples import Array, Signal
from bench.logs.units import Stated


@dataclass
class Batch:
    """Messages of one shape: the same names, and arrays of the same lengths.

    Attributes:
        names: The joints, or the axes of a wrench.
        order: Each message's place among all that were read together, ascending, shape (N,).
        time: Stamps in seconds, shape (N,).
        values: The signals that are not empty, each (N, K). K differs from the count of names only in
            malformed messages.
        slots: In a table, the column that each of those K values came from.
        frame: A wrench's ``frame_id``.
    """

    names: tuple[str, ...]
    order: NDArray[np.intp]
    time: Array
    values: dict[Signal, Array]
    slots: dict[Signal, Sequence[int | None]] = field(default_factory=dict)
    frame: str = ""

    @property
    def is_wrench(self) -> bool:
        return "wrench" in self.values


Change = Callable[[list[Batch]], None]
"""Alters the values of the next batches in place."""


class Source(ABC):
    """A file format.

    Attributes:
        format: Its name, for people.
        has_joints: Whether joint messages are to be expected.
        effort_unit: The unit of effort, if the format fixes it.
        units: The units that the file states.
        topics: The topic that each stream is read from, if the format has topics.
        unread: The columns, arrays or topics that are not read.
        rows: The samples of the main stream that `read` has met so far, malformed ones included.
    """

    format: str
    has_joints: bool

    def __init__(self) -> None:
        self.effort_unit: str | None = None
        self.units: Stated = {}
        self.topics: dict[str, str] = {}
        self.unread: list[str] = []
        self.rows = 0

    @abstractmethod
    def read(self, problems: ProblemLog) -> Iterator[tuple[list[Batch], float]]:
        """Yield the log from its start, a stretch at a time, with the share of it that is done."""

    def labels(self, column: str) -> tuple[Array, list[str]]:
        """The stamp of each sample, and the text of a further column in its row."""
        raise InputError(f"{self.format} has no columns, so none named {column!r}")

    def copies_to(self, out: Path) -> bool:
        """Whether a file of this name can be a copy in this format."""
        return False

    def copy(self, out: Path, change: Change) -> None:
        """Write a copy that differs only in the values that ``change`` alters, if `copies_to` allows it."""
        raise InputError(f"a copy cannot be written as {self.format}", out)
