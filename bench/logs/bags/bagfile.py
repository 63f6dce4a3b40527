"""A bag as a log: the joint topic and the wrench topic, decoded and kept in step."""

import bisect
from collections.abc import Iterator
from pathlib import Path

from bench.core.display import listed
from bench.core.errors import InputError
from bench.core.problems import ProblemLog
from bench.logs.bags.folder import Bag
from bench.logs.bags.serialised import JOINT_STATE, WRENCH, Decoded, decode
from bench.logs.bags.storage import Channel, Messages
from bench.logs.batches import Batch, Change, Source
from bench.logs.profile import Profile
from bench.logs.topics import choose_topics, report_wrench_left_out
from bench.logs.writing import is_table_name

_TYPES = {"joint_states": JOINT_STATE, "wrench": WRENCH}
_ENCODINGS = ("cdr", "ros1")


class BagFile(Source):
    """A ROS 1 or ROS 2 bag, as a `Source`."""

    def __init__(self, path: Path, profile: Profile) -> None:
        super().__init__()
        self._bag = Bag(path)
        self.format = self._bag.files[0].format
        joints, wrenches = self._candidates(JOINT_STATE), self._candidates(WRENCH)
        self.topics, self._remark = choose_topics(joints, wrenches, profile.topics)
        if not self.topics:
            raise InputError(self._why_nothing_fits())
        self.has_joints = "joint_states" in self.topics
        self.unread = sorted({channel.topic for channel in self._bag.channels} - set(self.topics.values()))

    def read(self, problems: ProblemLog) -> Iterator[tuple[list[Batch], float]]:
        report_wrench_left_out(self._remark, problems)
        self._bag.report_damage(problems)
        self.rows = 0
        main = next(iter(self.topics))
        for stretch in self._in_step():
            self.rows += len(stretch[main].times) if main in stretch else 0
            groups = [group for stream in stretch for group in _decode(stretch[stream], stream, problems)]
            yield [group.batch for group in groups], max(messages.done for messages in stretch.values())
        self._bag.report_damage(problems)

    def copies_to(self, out: Path) -> bool:
        suffix = out.suffix.lower()
        return suffix == ".bag" if self._is_ros1 and suffix else suffix != ".bag" and not is_table_name(out)

    def copy(self, out: Path, change: Change) -> None:
        from bench.logs.bags.writer import bag_writer

        storage = "ros1" if self._is_ros1 else "sqlite3" if "SQLite" in self.format else "mcap"
        with bag_writer(out, storage) as writer:
            for channel in self._bag.channels:
                writer.add(channel)
            for messages in self._bag.messages({channel.topic for channel in self._bag.channels}):
                self._alter(messages, change)
                writer.write(messages)

    @property
    def _is_ros1(self) -> bool:
        return self.format == "ROS 1 bag"

    def _alter(self, messages: Messages, change: Change) -> None:
        groups: list[tuple[list[int], Decoded]] = []
        for stream, topic in self.topics.items():
            rows = [row for row, channel in enumerate(messages.channels) if channel.topic == topic]
            part = Messages(
                [messages.channels[row] for row in rows], [], [messages.payloads[row] for row in rows]
            )
            groups += [(rows, group) for group in _decode(part, stream, ProblemLog())]
        change([group.batch for _, group in groups])
        for rows, group in groups:
            for index, payload in zip(group.batch.order.tolist(), group.payloads(), strict=True):
                messages.payloads[rows[index]] = payload

    def _candidates(self, message_type: str) -> list[str]:
        channels = [c for c in self._bag.channels if _is_of(c, message_type) and c.encoding in _ENCODINGS]
        topics = list(dict.fromkeys(channel.topic for channel in channels))
        return [topic for topic in topics if next(self._bag.messages([topic]), None)]

    def _why_nothing_fits(self) -> str:
        for channel in self._bag.channels:
            if channel.encoding not in _ENCODINGS and (
                "joint" in channel.topic or _is_of(channel, *_TYPES.values())
            ):
                return f"{channel.topic} has {channel.encoding.upper()} encoding; only CDR can be read"
        if empty := [channel.topic for channel in self._bag.channels if _is_of(channel, *_TYPES.values())]:
            cause = f"the log holds no samples: there are no messages on {listed(empty)}"
        else:
            topics = listed(list(dict.fromkeys(channel.topic for channel in self._bag.channels))) or "none"
            cause = f"no joint or wrench topic (JointState or WrenchStamped); its topics are {topics}"
        damage = ProblemLog()
        self._bag.report_damage(damage)
        return cause + "".join(f"; {problem.message}" for problem in damage.problems())

    def _in_step(self) -> Iterator[dict[str, Messages]]:
        """Both topics up to one instant. Each has its own reader: a bag may hold one after the other."""
        readers = {stream: self._bag.messages([topic]) for stream, topic in self.topics.items()}
        waiting = {stream: block for stream, reader in readers.items() if (block := next(reader, None))}
        while waiting:
            shortest = min(waiting, key=lambda stream: waiting[stream].times[-1])
            until, stretch = waiting[shortest].times[-1], {}
            for stream, block in list(waiting.items()):
                count = len(block.times) if stream == shortest else bisect.bisect_right(block.times, until)
                stretch[stream], waiting[stream] = block.split(count)
                if not waiting[stream].times:
                    waiting[stream] = next(readers[stream], Messages())
            waiting = {stream: block for stream, block in waiting.items() if block.times}
            yield stretch


def _is_of(channel: Channel, *types: str) -> bool:
    return channel.type.replace("/msg/", "/") in [each.replace("/msg/", "/") for each in types]


def _decode(messages: Messages, stream: str, problems: ProblemLog) -> list[Decoded]:
    if not messages.payloads:
        return []
    channel = messages.channels[0]
    groups = decode(messages.payloads, _TYPES[stream], channel.encoding)
    if lost := len(messages.payloads) - sum(len(group.matrix) for group in groups):
        problems.add("undecodable", "messages cannot be decoded, and were skipped", channel.topic, count=lost)
    return groups
