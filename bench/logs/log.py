"""One way to open every kind of recording."""

import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from bench.core.display import listed
from bench.core.errors import InputError, in_file
from bench.core.files import PathLike
from bench.core.findings import Problem
from bench.core.problems import ProblemLog
from bench.core.progress import progress
from bench.core.samples import SIGNALS, Array, Samples, concatenate
from bench.core.tables import read_blocks
from bench.logs.arrays import array_format, open_arrays
from bench.logs.assembler import Assembler, survey_joints
from bench.logs.bags.bagfile import BagFile
from bench.logs.bags.folder import is_bag
from bench.logs.batches import Batch, Source
from bench.logs.profile import Profile, load_profile
from bench.logs.publishers import PublisherCheck
from bench.logs.samples_source import SamplesSource
from bench.logs.tables.file import Blocks, TableSource, TextFile

LogSource = PathLike | Samples | Mapping[str, Any] | Any
"""A file, or a log in memory: `Samples`, a pandas or Polars data frame, or a mapping of names to arrays."""

_OPENING_MESSAGES = 1000
_IN_MEMORY = Path("the given data")


class Log:
    """A recording, read a block at a time. Rows come as recorded: a `StreamGuard` weeds out corrupt ones.

    Attributes:
        path: The file as it was typed. For a log in memory, words that stand for one in a message.
        name: The last part of ``path``.
        joints: The columns of every block; empty if the log holds a wrench alone.
        effort_unit: The format's or else the profile's; None if neither says.
        wrench_frame: The profile's or else the log's, once a wrench has been read; None if neither says.
        source: The file's format.
    """

    def __init__(self, log: LogSource, profile: Profile, joints: Sequence[str] | None = None) -> None:
        self.path = Path(log) if isinstance(log, str | os.PathLike) else _IN_MEMORY
        self.name, self.profile = self.path.name, profile
        self._problems = ProblemLog()
        self.wrench_frame = profile.wrench.frame
        wanted = tuple((profile.joints or ()) if joints is None else joints)
        with in_file(self.path):
            self.source = _source(log, profile, wanted)
            self._opening = self._first_batches(wanted)
            self._surveyed = self.source.has_joints and not wanted
            self.joints = self._choose_joints(wanted, needed=bool(joints))
            self.effort_unit = self._effort_unit()

    @property
    def problems(self) -> list[Problem]:
        """The defects of the file that `blocks` has met so far."""
        return self._problems.problems()

    def blocks(self) -> Iterator[Samples]:
        """Yield the log from its start, in flat memory."""
        self._problems = ProblemLog()
        if self._surveyed:
            survey_joints(self._opening, self._problems)  # to report the joints that it leaves out
        # Samples are in SI units by definition, whatever the profile says of the files they came from.
        profile = (
            Profile(ignore=self.profile.ignore) if isinstance(self.source, SamplesSource) else self.profile
        )
        assembler = Assembler(profile, self.joints, self._problems, self.source.units)
        publishers, done = PublisherCheck(self._problems), 0.0
        with progress(f"Reading {self.path.name}", 1.0) as advance, in_file(self.path):
            for batches, share in self.source.read(self._problems):
                block = assembler.assemble(batches)
                self.wrench_frame = assembler.wrench_frame or self.wrench_frame
                if block is not None:
                    yield publishers.clean(block)
                advance(share - done)
                done = share

    def read(self) -> Samples:
        """The whole log as one block."""
        if blocks := list(self.blocks()):
            return concatenate(blocks)
        raise self._no_samples()

    def labels(self, column: str) -> tuple[Array, np.ndarray]:
        """The stamp of each sample of a table, and the text of one more of its columns, such as a label."""
        with in_file(self.path):
            stamps, cells = self.source.labels(column)
        return stamps, np.array(cells, dtype=object)

    def _first_batches(self, wanted: tuple[str, ...]) -> list[Batch]:
        """The start of the main stream. It reads on for missing joints: a gripper may start first."""
        opening: list[Batch] = []
        names: dict[str, None] = {}
        messages = 0
        for batches, _ in self.source.read(self._problems):
            self.wrench_frame = self.wrench_frame or next((b.frame for b in batches if b.frame), None)
            main = [batch for batch in batches if batch.is_wrench != self.source.has_joints]
            opening += main if messages < _OPENING_MESSAGES else []
            messages += sum(len(batch.time) for batch in main)
            names |= {name: None for batch in main for name in batch.names}
            if messages >= _OPENING_MESSAGES and (names.keys() >= set(wanted) or not self.source.has_joints):
                return opening
        if not opening:
            raise self._no_samples()
        if self.source.has_joints and (missing := [joint for joint in wanted if joint not in names]):
            raise InputError(f"the log has no joint {listed(missing)}; it has {listed(list(names))}")
        return opening

    def _no_samples(self) -> InputError:
        causes = "".join(f"; {problem.message}" for problem in self.problems)
        topic = next(iter(self.source.topics.values()), None)
        return InputError(f"the log holds no samples{f' on {topic}' if topic else ''}{causes}", self.path)

    def _choose_joints(self, wanted: tuple[str, ...], needed: bool) -> tuple[str, ...]:
        if not self.source.has_joints:
            if needed:
                raise InputError(f"the log has no joint {listed(wanted)}; it has only a wrench")
            return ()
        if joints := wanted or survey_joints(self._opening, ProblemLog()):
            return joints
        raise InputError("its JointState messages name no joints")

    def _effort_unit(self) -> str | None:
        stated, fixed = self.profile.effort_unit, self.source.effort_unit
        if stated and fixed and stated != fixed and any("effort" in batch.values for batch in self._opening):
            raise InputError(
                f"a {self.source.format} log gives effort in {fixed}, but the profile says {stated}"
            )
        return stated or fixed


def _source(log: LogSource, profile: Profile, joints: tuple[str, ...]) -> Source:
    if isinstance(log, Samples):
        return SamplesSource(log)
    if isinstance(log, str | os.PathLike) and not array_format(path := Path(log)):
        return BagFile(path, profile) if is_bag(path) else TextFile(path, profile, joints)
    return TableSource(*table_of(log, profile), profile, joints)


def table_of(log: LogSource, profile: Profile) -> tuple[Blocks, str]:
    """The blocks of a log that is no bag, and the name of its format."""
    columns = profile.columns
    named = (
        [columns.time, *(entry for s in SIGNALS for entry in getattr(columns, s) or ())] if columns else []
    )
    wanted = [entry.partition("[")[0] for entry in (*named, "time") if isinstance(entry, str)]
    if not isinstance(log, str | os.PathLike):
        from bench.logs.arrays.memory import arrays_in

        path, arrays = _IN_MEMORY, arrays_in(log, wanted)
    elif format := array_format(path := Path(log)):
        arrays = open_arrays(path, format, wanted)
    else:
        return partial(read_blocks, path), "CSV"
    return partial(arrays.blocks, path), arrays.format


def as_logs(logs: LogSource | Iterable[LogSource]) -> list[LogSource]:
    """One log or several, as a list."""
    return list(logs) if isinstance(logs, Sequence | Iterator | set) and not isinstance(logs, str) else [logs]


def open_log(
    path: LogSource,
    profile: Profile | PathLike | dict[str, Any] | None = None,
    joints: Sequence[str] | None = None,
) -> Log:
    """Open a log: CSV, xlsx, Parquet, HDF5, MAT, NPZ, a ROS bag, `Samples`, a data frame or named arrays.

    Args:
        profile: Anything that `load_profile` takes.
        joints: The joints to read, in this order. Default: the profile's, or else the log's.

    Raises:
        InputError: The log is empty or unreadable, or lacks one of the joints.
    """
    return Log(path, load_profile(profile), joints)
