"""The part of a live watch that its stamps cannot show: wall time in which no row was judged."""

import time

SILENT_SECONDS = 0.5
"""A longer wait for a message is a silence. A shorter one is the jitter of a driver or of the network."""


def is_silent(heard_at: float | None) -> bool:
    """Whether a `time.monotonic` lies too long ago."""
    return heard_at is None or time.monotonic() - heard_at > SILENT_SECONDS


class Silence:
    """Adds up the silences of a watch. It begins with the first row, so a late driver costs nothing.

    The monitor counts a gap between two stamps itself. It cannot see the time after the last row, across a
    reset, or before a clock that has started again.

    Attributes:
        judged_at: The `time.monotonic` at which a row was last judged, or None before the first.
    """

    def __init__(self) -> None:
        self.judged_at: float | None = None
        self._seconds = self._stamp = self._elapsed = 0.0

    def note_rows(self, first: float, last: float, elapsed: float) -> None:
        """Rows with stamps from ``first`` to ``last`` were judged. ``elapsed`` is the monitor's own count."""
        # Stamps that go on where they stopped were only held up, in a queue or by a paused simulation.
        if not 0 < first - self._stamp <= SILENT_SECONDS:
            self._seconds = self.seconds(elapsed - (last - first))
        self.judged_at, self._stamp, self._elapsed = time.monotonic(), last, elapsed

    def seconds(self, elapsed: float) -> float:
        """The total so far, without what the monitor has counted, which is now ``elapsed`` seconds."""
        if self.judged_at is None:
            return 0.0
        unseen = time.monotonic() - self.judged_at - (elapsed - self._elapsed)
        return self._seconds + (unseen if unseen > SILENT_SECONDS else 0.0)
