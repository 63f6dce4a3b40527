"""Counts the messages that were sent on a topic but never taken."""

from collections.abc import Sequence
from itertools import pairwise
from statistics import median


class SequenceGaps:
    """Counts by each publisher's sequence numbers, which Fast DDS gives.

    rclpy does not say who sent a message, so each number goes to the sequence that it continues best.
    """

    def __init__(self) -> None:
        self.lost = 0
        self._latest: list[int] = []

    def restart(self) -> None:
        """Forget the sequences, as a new subscription must."""
        self._latest = []

    def continued_by(self, number: int) -> bool:
        """Take a number if it is the next of a known sequence, and say whether it is."""
        if found := number - 1 in self._latest:
            self._latest[self._latest.index(number - 1)] = number
        return found

    def add(self, number: int, publishers: int) -> None:
        """Take a number that continues no sequence: a new publisher's, or the first after a loss."""
        latest = self._latest
        if len(latest) >= max(publishers, 1):
            before = max((seen for seen in latest if seen < number), default=None)
            self.lost += 0 if before is None else number - before - 1
            latest.remove(latest[0] if before is None else before)
        latest.append(number)


def overwritten(last_sent: int, sent: Sequence[int]) -> int:
    """How many messages a full queue dropped, for a middleware without sequence numbers.

    A full queue drops its oldest message. So the loss lies between the last message that was taken and the
    first that is still queued, and is that gap divided by the publisher's usual interval.

    Args:
        last_sent: When the last message that was taken had been sent, in nanoseconds.
        sent: The same for each message in the queue.
    """
    interval = median(later - earlier for earlier, later in pairwise(sent))
    return max(round((sent[0] - last_sent) / max(interval, 1)) - 1, 0)
