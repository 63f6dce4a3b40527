"""Decodes and patches JointState and WrenchStamped messages in bulk, as CDR (ROS 2) or as ROS 1.

A publisher's messages nearly always have one shape, so only the first is parsed. The others are compared
with it as rows of one byte matrix, and their numbers are columns of that matrix.
"""

import struct
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from bench.core.samples import JOINT_SIGNALS, WRENCH_AXES, Array, Signal
from bench.logs.batches import Batch

JOINT_STATE = "sensor_msgs/msg/JointState"
WRENCH = "geometry_msgs/msg/WrenchStamped"

Bytes = NDArray[np.uint8]
_STAMP = 4  # after CDR's encapsulation header, or ROS 1's sequence number
_TEMPLATES = 4


@dataclass(frozen=True)
class Shape:
    """Where one message keeps what.

    Attributes:
        order: The byte order, as `struct` and NumPy write it.
        arrays: Each signal that is not empty, with its offset and its length.
        fixed: The ranges of bytes that any message of this shape shares. Padding is uninitialised.
    """

    order: str
    frame: str
    names: tuple[str, ...]
    arrays: tuple[tuple[Signal, int, int], ...]
    fixed: tuple[range, ...] = field(compare=False)


class _Cursor:
    """Reads a message from the front, and remembers the bytes that gave its structure."""

    def __init__(self, payload: bytes, encoding: str) -> None:
        self._payload, self._padded = payload, encoding == "cdr"
        if self._padded and payload[:2] not in (b"\0\0", b"\0\1"):
            raise ValueError("not plain CDR")
        self.order = ">" if self._padded and payload[1] == 0 else "<"
        self.fixed = [range(2)] if self._padded else []
        self._at = _STAMP + 8

    def take(self, size: int, alignment: int) -> int:
        start = self._at + ((4 - self._at) % alignment if self._padded else 0)
        self._at = start + size
        if self._at > len(self._payload):
            raise ValueError("the message is cut short")
        return start

    def count(self) -> int:
        start = self.take(4, 4)
        self.fixed.append(range(start, start + 4))
        return struct.unpack_from(f"{self.order}I", self._payload, start)[0]

    def text(self) -> str:
        start = self.take(self.count(), 1)
        self.fixed.append(range(start, self._at))
        return self._payload[start : self._at].rstrip(b"\0").decode(errors="replace")


def parse_shape(payload: bytes, message_type: str, encoding: str) -> Shape | None:
    """The shape of one message, or None if it is not a message of this type."""
    try:
        cursor = _Cursor(payload, encoding)
        frame = cursor.text()
        if message_type == WRENCH:
            return Shape(
                cursor.order, frame, WRENCH_AXES, (("wrench", cursor.take(48, 8), 6),), tuple(cursor.fixed)
            )
        names = tuple(cursor.text() for _ in range(cursor.count()))
        arrays = [
            (signal, cursor.take(8 * count, 8), count)
            for signal in JOINT_SIGNALS
            if (count := cursor.count())
        ]
    except ValueError:
        return None
    return Shape(cursor.order, "", names, tuple(arrays), tuple(cursor.fixed))


@dataclass
class Decoded:
    """Messages of one shape and length: their bytes, shape (N, L), and their numbers."""

    shape: Shape
    matrix: Bytes
    batch: Batch

    def payloads(self) -> list[bytes]:
        """The messages, with the batch's values as they are now."""
        return encode(self.shape, self.matrix.copy(), self.batch.values)


def decode(payloads: list[bytes], message_type: str, encoding: str) -> list[Decoded]:
    """Group messages by shape. Those that cannot be decoded are in no group."""
    lengths = np.fromiter(map(len, payloads), dtype=int, count=len(payloads))
    decoded = []
    for length in np.unique(lengths):
        order = np.flatnonzero(lengths == length)
        alike = payloads if len(order) == len(payloads) else [payloads[index] for index in order]
        matrix = np.frombuffer(b"".join(alike), dtype=np.uint8).reshape(len(alike), length)
        for shape, rows in _shapes(matrix, message_type, encoding):
            part = matrix if len(rows) == len(matrix) else matrix[rows]
            stamp = _columns(part, _STAMP, 2, f"{shape.order}i4").astype(np.int64)
            values = {
                signal: _columns(part, at, count, f"{shape.order}f8") for signal, at, count in shape.arrays
            }
            time = (stamp[:, 0] * 10**9 + stamp[:, 1]) / 1e9
            decoded.append(
                Decoded(shape, part, Batch(shape.names, order[rows], time, values, frame=shape.frame))
            )
    return decoded


def encode(
    shape: Shape, matrix: Bytes, values: dict[Signal, Array], stamps: NDArray | None = None
) -> list[bytes]:
    """Write values, and stamps in nanoseconds if given, into the rows of ``matrix``, and return those."""
    for signal, at, count in shape.arrays:
        matrix[:, at : at + 8 * count].view(f"{shape.order}f8")[:] = values[signal]
    if stamps is not None:
        matrix[:, _STAMP : _STAMP + 8].view(f"{shape.order}i4")[:] = np.column_stack(np.divmod(stamps, 10**9))
    return [row.tobytes() for row in matrix]


def _shapes(matrix: Bytes, message_type: str, encoding: str) -> Iterator[tuple[Shape, NDArray[np.intp]]]:
    """Each shape among messages of one length, with its rows."""
    left = np.arange(len(matrix))
    for _ in range(_TEMPLATES):
        if not len(left) or not (shape := parse_shape(matrix[left[0]].tobytes(), message_type, encoding)):
            break
        fixed = np.zeros(matrix.shape[1], dtype=np.uint8)
        fixed[np.concatenate(shape.fixed).astype(int)] = 0xFF
        rest = matrix if len(left) == len(matrix) else matrix[left]
        differs = ((rest ^ rest[0]) & fixed).max(axis=1) > 0
        yield shape, left[~differs]
        left = left[differs]
    others: dict[Shape, list[int]] = defaultdict(list)
    for row in left.tolist():  # a publisher that shuffles its joints, or a damaged bag
        if shape := parse_shape(matrix[row].tobytes(), message_type, encoding):
            others[shape].append(row)
    yield from ((shape, np.array(rows)) for shape, rows in others.items())


def _columns(matrix: Bytes, offset: int, count: int, dtype: str) -> NDArray:
    kind = np.dtype(dtype)
    return (
        matrix[:, offset : offset + count * kind.itemsize]
        .copy()
        .view(kind)
        .astype(kind.newbyteorder("="), copy=False)
    )
