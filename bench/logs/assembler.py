"""Turns JointState and wrench messages into `Samples`, matching joints by name in every message.

Files and live topics go through the same code, and give the same rows however they are cut up.
"""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from bench.core.display import listed
from bench.core.errors import InputError
from bench.core.findings import Problem
from bench.core.problems import ProblemLog
from bench.core.samples import JOINT_SIGNALS, WRENCH_AXES, Array, Samples, Signal
from bench.logs.batches import Batch
from bench.logs.merging import Merger
from bench.logs.profile import MAX_JOINTS, Profile
from bench.logs.units import Conversion, Stated

SURVEY_MESSAGES = 100
SURVEY_SECONDS = 1.0
"""Where nobody names the joints of a live topic, messages are held up to either limit to find them."""

_NO_STAMPS = np.zeros(0)


class Assembler:
    """Collects messages, and hands them on as blocks.

    Args:
        profile: Gives the joints, their units, the signals to ignore, and the wrench's sign and frame.
        joints: The columns of the blocks, in place of the profile's. Other joints are ignored.
        log: Where to note problems, if they are to go with others.
        stated: The units that the file states.

    Attributes:
        joints: Empty until they are known.
        wrench_frame: The profile's, or else that of the first message.
    """

    def __init__(
        self,
        profile: Profile | None = None,
        joints: Sequence[str] | None = None,
        log: ProblemLog | None = None,
        stated: Stated | None = None,
    ) -> None:
        profile = profile or Profile()
        self.joints = tuple((profile.joints or ()) if joints is None else joints)
        self.wrench_frame = profile.wrench.frame
        self._surveying = joints is None and not self.joints
        self._conversion, self._ignored = Conversion(profile, stated), profile.ignore
        self._log = log or ProblemLog()
        self._messages: list[tuple] = []
        self._wrenches: list[tuple[float, ...]] = []
        self._provided: set[Signal] = set()
        self._merger = Merger(self.joints, self._log)

    @property
    def problems(self) -> list[Problem]:
        """The defects of the messages so far."""
        return self._log.problems()

    def add_joints(
        self,
        stamp: float,
        names: Sequence[str],
        position: Sequence[float],
        velocity: Sequence[float],
        effort: Sequence[float],
    ) -> None:
        """Keep one JointState message for `flush`. Its arrays must not change until then."""
        self._messages.append((stamp, names, position, velocity, effort))

    def add_wrench(self, stamp: float, wrench: Sequence[float], frame: str = "") -> None:
        """Keep one wrench, fx to tz, for `flush`."""
        self._wrenches.append((stamp, *wrench))
        self.wrench_frame = self.wrench_frame or frame or None

    def flush(self) -> Samples | None:
        """The rows of the messages since the last call, or None if there are none yet."""
        batches = _batched(self._messages)
        if self._surveying and batches:
            seconds = self._messages[-1][0] - self._messages[0][0]
            if len(self._messages) < SURVEY_MESSAGES and seconds <= SURVEY_SECONDS:
                return None
            self.joints, self._surveying = survey_joints(batches, self._log), False
            self._merger = Merger(self.joints, self._log)
        if self._wrenches:
            rows = np.array(self._wrenches, dtype=float)
            batches.append(Batch(WRENCH_AXES, np.arange(len(rows)), rows[:, 0], {"wrench": rows[:, 1:]}))
        self._messages, self._wrenches = [], []
        return self.assemble(batches)

    def assemble(self, batches: list[Batch]) -> Samples | None:
        """The rows of messages that were decoded in bulk. The joints must be known."""
        if self._ignored or not self._conversion.is_identity:
            batches = [each for each in map(self._converted, batches) if each.values]
        ours = [
            batch for batch in batches if not batch.is_wrench and not set(batch.names).isdisjoint(self.joints)
        ]
        time, signals = self._joint_rows(ours) if ours else (_NO_STAMPS, {})
        if wrenches := [batch for batch in batches if batch.is_wrench]:
            self.wrench_frame = self.wrench_frame or wrenches[0].frame or None
            order = np.argsort(np.concatenate([batch.order for batch in wrenches]))
            signals["wrench_time"] = np.concatenate([batch.time for batch in wrenches])[order]
            signals["wrench"] = np.concatenate([batch.values["wrench"] for batch in wrenches])[order]
        return Samples(time, self.joints, **signals) if len(time) or wrenches else None

    def _converted(self, batch: Batch) -> Batch:
        values = {signal: given for signal, given in batch.values.items() if signal not in self._ignored}
        for signal, given in values.items():
            if given.shape[1] == len(batch.names):
                values[signal] = self._conversion.to_si(signal, batch.names, given)
        return replace(batch, values=values)

    def _joint_rows(self, batches: list[Batch]) -> tuple[Array, dict[str, Array]]:
        first = batches[0]
        whole = all(values.shape[1] == len(first.names) for values in first.values.values())
        if len(batches) == 1 and whole and self._merger.idle and set(first.names).issuperset(self.joints):
            columns = [first.names.index(joint) for joint in self.joints]
            self._provided.update(first.values)
            self._merger.pass_whole(first.time)
            return first.time, {
                signal: values.take(columns, axis=1) for signal, values in first.values.items()
            }
        time, values = self._merger.merge(*self._scatter(batches))
        return time, {signal: values[i] for i, signal in enumerate(JOINT_SIGNALS) if signal in self._provided}

    def _scatter(self, batches: list[Batch]) -> tuple[Array, Array, np.ndarray]:
        """A row for each sound message: stamps (N,), values (3, N, J), and which joints it holds (N, J)."""
        count = 1 + max(int(batch.order[-1]) for batch in batches)
        time, present = np.empty(count), np.zeros((count, len(self.joints)), dtype=bool)
        values = np.full((len(JOINT_SIGNALS), *present.shape), np.nan)
        provided_from = dict.fromkeys(self._provided, 0)
        malformed: list[tuple[Batch, Signal]] = []
        for batch in sorted(batches, key=lambda batch: batch.order[0]):
            ours = [index for index, joint in enumerate(self.joints) if joint in batch.names]
            theirs = [batch.names.index(self.joints[index]) for index in ours]
            time[batch.order], present[batch.order[:, None], ours] = batch.time, True
            for signal, given in batch.values.items():
                if given.shape[1] == len(batch.names):
                    values[JOINT_SIGNALS.index(signal)][batch.order[:, None], ours] = given[:, theirs]
                    provided_from.setdefault(signal, batch.order[0])
                else:
                    malformed.append((batch, signal))
        for batch, signal in malformed:
            # Losing a message is harmless, while a hole in one signal would look like a sensor's dropout.
            present[batch.order[batch.order >= provided_from.get(signal, count)]] = False
        for batch in {id(batch): batch for batch, _ in malformed}.values():
            self._report_lengths(batch)
        self._provided.update(provided_from)
        rows = present.any(axis=1)
        return time[rows], values[:, rows], present[rows]

    def _report_lengths(self, batch: Batch) -> None:
        lengths = (f"{batch.values[s].shape[1] if s in batch.values else 0} {s}" for s in JOINT_SIGNALS)
        self._log.add(
            "array_lengths",
            "the arrays of a message differ in length, so their values were not used",
            f"{len(batch.names)} names with {', '.join(lengths)} values",
            time=batch.time[0],
            count=len(batch.time),
        )


def survey_joints(batches: list[Batch], log: ProblemLog) -> tuple[str, ...]:
    """The arm's joints: those of the widest message, and any others that are sent about as often."""
    batches = sorted((batch for batch in batches if not batch.is_wrench), key=lambda batch: batch.order[0])
    counts: Counter[str] = Counter()
    for batch in batches:
        counts.update(dict.fromkeys(batch.names, len(batch.time)))
    widest = max(batches, key=lambda batch: (len(batch.names), len(batch.time))).names
    often = 0.8 * max((counts[name] for name in widest), default=0)
    if rare := [name for name, count in counts.items() if count < often]:
        cause = "joints that are sent less often than the arm's were ignored; a profile can name them"
        log.add("other_joints", cause, listed(rare), count=len(rare))
    if len(counts) - len(rare) > MAX_JOINTS:
        raise InputError(f"there are more than {MAX_JOINTS} joints; name those of the arm in a profile")
    return tuple(name for name, count in counts.items() if count >= often)


def _batched(messages: list[tuple]) -> list[Batch]:
    shapes: dict[tuple, list[int]] = defaultdict(list)
    for index, (_, names, position, velocity, effort) in enumerate(messages):
        shapes[tuple(names), len(position), len(velocity), len(effort)].append(index)
    batches = []
    for (names, *lengths), order in shapes.items():
        time, _, *arrays = zip(*(messages[index] for index in order), strict=True)
        signals = zip(JOINT_SIGNALS, arrays, lengths, strict=True)
        values = {signal: np.array(rows, dtype=float) for signal, rows, length in signals if length}
        batches.append(Batch(names, np.array(order), np.array(time, dtype=float), values))
    return batches
