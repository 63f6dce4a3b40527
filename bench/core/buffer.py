"""The recent past of a stream, in bounded memory."""

from collections.abc import Mapping

import numpy as np

from bench.core.samples import Array

Tracks = Mapping[str, Array]
"""Arrays that share their first axis, by name."""


class RollingBuffer:
    """Named arrays that grow together, and keep at least their last ``keep`` rows.

    The rows from `start` up to `stop` are the latest extension. Before the first row there are zeros,
    so a kernel may always look ``keep`` rows back.

    Args:
        keep: How many rows stay readable before each extension.
        room: The longest extension.
        shapes: The shape of one row of each track.
    """

    def __init__(self, keep: int, room: int, shapes: Mapping[str, tuple[int, ...]]) -> None:
        self._keep = keep
        self._length = keep + room
        self._tracks = {name: np.zeros((self._length, *shape)) for name, shape in shapes.items()}
        self.start = self.stop = keep
        self.offset = -keep
        """Add this to an index into a track to count from the stream's first row."""

    def __getitem__(self, name: str) -> Array:
        return self._tracks[name]

    def extend(self, count: int) -> slice:
        """Make room for ``count`` more rows, and say where they go."""
        if self.stop + count > self._length:
            dropped = self.stop - self._keep
            for track in self._tracks.values():
                track[: self._keep] = track[dropped : self.stop]
            self.offset += dropped
            self.stop = self._keep
        self.start, self.stop = self.stop, self.stop + count
        return self.latest

    @property
    def latest(self) -> slice:
        """Where the latest extension is."""
        return slice(self.start, self.stop)

    def ending(self, last: int, count: int) -> Tracks:
        """Views of up to ``count`` rows that end at index ``last``, all in one segment of the stream."""
        count = min(count, self._keep, int(self["age"][last]) + 1)
        return self.view(slice(last + 1 - count, last + 1))

    def view(self, rows: slice) -> Tracks:
        """Views of some rows of every track."""
        return {name: track[rows] for name, track in self._tracks.items()}
