"""Puts a bag's messages into the order of their recording times, by which ``ros2 bag play`` sends them.

rosbag2 compresses messages in several threads, and stores each when its thread is done.
"""

from collections.abc import Iterator

import numpy as np

from bench.logs.bags.storage import Messages

_HELD_BACK = 4
"""The last quarter of each block waits for the next one, whose messages may belong before it."""
_LATEST_NANOSECONDS = 10**9
"""A recorder's queue holds a message no longer than this."""
_SEAMS_PER_DESCENT = 10
"""Moving a late run of messages to its place makes three seams; merging two whole runs makes thousands."""


def in_time_order(blocks: Iterator[Messages]) -> Iterator[Messages]:
    """The same messages, sorted within a window of thousands. Memory stays flat."""
    held = Messages()
    for block in blocks:
        parts = (held.channels + block.channels, held.times + block.times, held.payloads + block.payloads)
        joined = _sorted(Messages(*parts, block.done))
        ready, held = joined.split(len(joined.times) - len(block.times) // _HELD_BACK)
        yield ready
    if held.times:
        yield held


def _sorted(messages: Messages) -> Messages:
    times = np.array(
        messages.times, dtype=float
    )  # exact to a microsecond, and a damaged time cannot overflow
    steps = np.diff(times)
    if not (descents := np.count_nonzero(steps < 0)):
        return messages
    order = np.argsort(times, kind="stable")
    # A clock that was set back, as a simulator's is, covers a span twice. Sorting would shuffle two runs.
    seams = np.count_nonzero(np.diff(order) != 1)
    if -steps.min() > _LATEST_NANOSECONDS and seams > _SEAMS_PER_DESCENT * descents:
        return messages
    rows = order.tolist()
    return Messages(
        [messages.channels[row] for row in rows],
        [messages.times[row] for row in rows],
        [messages.payloads[row] for row in rows],
        messages.done,
    )
