"""What the three kinds of bag file have in common."""

import sys
from abc import ABC, abstractmethod
from collections.abc import Collection, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from bench.core.errors import InputError

MAX_RECORD = 512 * 2**20
"""Bytes in one chunk or message, unpacked."""
BLOCK_MESSAGES = 16_384
BLOCK_BYTES = 16 * 2**20


@dataclass(frozen=True)
class Channel:
    """One topic of a bag file.

    Attributes:
        type: In ROS 2's spelling, such as ``sensor_msgs/msg/JointState``.
        encoding: ``cdr``, ``ros1`` or another serialisation.
        definition: The text of the message type, if the bag has it.
        digest: The type's hash, if the bag has it.
        offer: How it was published: QoS profiles as YAML, or for ROS 1 the caller and whether it latched.
    """

    topic: str
    type: str
    encoding: str
    definition: str = ""
    digest: str = ""
    offer: tuple[str, ...] = ()


@dataclass
class Messages:
    """Serialised messages in the order in which they were recorded.

    Attributes:
        times: When each was recorded, in nanoseconds.
        done: The share of the recording that has been read with them.
    """

    channels: list[Channel] = field(default_factory=list)
    times: list[int] = field(default_factory=list)
    payloads: list[bytes] = field(default_factory=list)
    done: float = 0.0

    def split(self, count: int) -> tuple["Messages", "Messages"]:
        """The first ``count`` messages, and the rest."""
        first, rest = (
            Messages(self.channels[part], self.times[part], self.payloads[part], self.done)
            for part in (slice(count), slice(count, None))
        )
        return first, rest


class Storage(ABC):
    """One file of a bag, read from the front so that it needs no index.

    Attributes:
        channels: By their numbers in this file.
        damage: What was found wrong with the file so far, or "".
    """

    format: str

    def __init__(self, path: Path) -> None:
        self.path = path
        self.size = path.stat().st_size
        self.channels: dict[int, Channel] = {}
        self.damage = ""

    @abstractmethod
    def messages(self, topics: Collection[str]) -> Iterator[Messages]:
        """Yield every message on these topics that can still be read, in blocks."""

    def _numbers_of(self, topics: Collection[str]) -> dict[int, Channel]:
        return {number: channel for number, channel in self.channels.items() if channel.topic in topics}


class ChunkedStorage(Storage):
    """A file of records, most of them inside chunks that may be compressed."""

    @abstractmethod
    def _chunks(self) -> Iterator[tuple[bytes, int]]:
        """Yield runs of plain records, the last perhaps cut, each with the file position after it."""

    @abstractmethod
    def _collect(self, records: bytes, wanted: dict[int, Channel], into: Messages) -> None:
        """Append the wanted messages among some records, and learn the channels among them."""

    def messages(self, topics: Collection[str]) -> Iterator[Messages]:
        wanted, block, size = self._numbers_of(topics), Messages(), 0
        for records, position in self._chunks():
            before = len(block.payloads)
            self._collect(records, wanted, block)
            block.done = min(position / self.size, 1.0)
            size += sum(map(len, block.payloads[before:]))
            if len(block.times) >= BLOCK_MESSAGES or size >= BLOCK_BYTES:
                yield block
                block, size = Messages(), 0
        if block.times:
            yield block

    def _scan_for_channels(self) -> None:
        for records, _ in self._chunks():
            self._collect(records, {}, Messages())

    def _unpack(self, data: bytes, compression: str, size: int) -> bytes:
        """As much of a chunk as can be unpacked; nothing if it is garbled."""
        if compression in ("", "none"):
            return data
        try:
            return decompressor(compression).decompress(data, min(size, MAX_RECORD))
        except InputError:
            raise
        except Exception:  # each library has an error class of its own
            self.damage = self.damage or "a chunk is damaged"
            return b""


def decompressor(compression: str) -> Any:
    """A decompressor that gives what it can of a stream that is cut short."""
    if compression == "zstd":
        return zstd().ZstdDecompressor()
    if compression == "lz4":
        from lz4.frame import LZ4FrameDecompressor

        return LZ4FrameDecompressor()
    if compression == "bz2":
        from bz2 import BZ2Decompressor

        return BZ2Decompressor()
    raise InputError(f"the bag is damaged, or has the unknown compression {compression[:20]!r}")


def zstd() -> Any:
    """The Zstandard module, which is in the standard library from Python 3.14."""
    if sys.version_info >= (3, 14):
        from compression import zstd
    else:
        from backports import zstd
    return zstd
