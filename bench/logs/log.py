"""One way to open every kind of recording."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from bench.core.display import listed
from bench.core.errors import InputError, in_file
from bench.core.files import PathLike
from bench.core.findings import Problem
from bench.core.problems import ProblemLog
from bench.core.progress import progress
from bench.core.samples import Samples, concatenate
from bench.logs.assembler import Assembler, survey_joints
from bench.logs.bags.bagfile import BagFile
from bench.logs.bags.folder import is_bag
from bench.logs.batches import Batch, Source
from bench.logs.profile import Profile, load_profile
from bench.logs.tablefile import TableFile

_OPENING_MESSAGES = 1000


class Log:
    """A recording, read a block at a time. Rows come as recorded: a `StreamGuard` weeds out corrupt ones.

    Attributes:
        joints: The columns of every block; empty if the log holds a wrench alone.
        effort_unit: The format's or else the profile's; None if neither says.
        wrench_frame: The profile's or else the log's, once a wrench has been read; None if neither says.
        source: The file's format.
    """

    def __init__(self, path: Path, profile: Profile, joints: Sequence[str] | None = None) -> None:
        self.path, self.profile = path, profile
        self._problems = ProblemLog()
        self.wrench_frame = profile.wrench.frame
        wanted = tuple((profile.joints or ()) if joints is None else joints)
        with in_file(self.path):
            self.source: Source = BagFile(path, profile) if is_bag(path) else TableFile(path, profile, wanted)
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
        assembler = Assembler(self.profile, self.joints, self._problems, self.source.units)
        done = 0.0
        with progress(f"Reading {self.path.name}", 1.0) as advance, in_file(self.path):
            for batches, share in self.source.read(self._problems):
                block = assembler.assemble(batches)
                self.wrench_frame = assembler.wrench_frame or self.wrench_frame
                if block is not None:
                    yield block
                advance(share - done)
                done = share

    def read(self) -> Samples:
        """The whole log as one block."""
        if blocks := list(self.blocks()):
            return concatenate(blocks)
        raise self._no_samples()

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


def open_log(
    path: PathLike,
    profile: Profile | PathLike | dict[str, Any] | None = None,
    joints: Sequence[str] | None = None,
) -> Log:
    """Open a CSV file, a workbook, a ROS 2 bag (folder, .mcap or .db3) or a ROS 1 bag.

    Args:
        profile: Anything that `load_profile` takes.
        joints: The joints to read, in this order. Default: the profile's, or else the log's.

    Raises:
        InputError: The log is empty or unreadable, or lacks one of the joints.
    """
    return Log(Path(path), load_profile(profile), joints)
