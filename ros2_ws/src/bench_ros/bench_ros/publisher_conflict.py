"""Notices two publishers that send the same joints, before their mixed rows can look like a broken encoder.

One publisher's sequence numbers only rise. So a number that does not exceed the last one for the same joint
is another publisher's. Nothing says which of the two is the arm, so neither is judged while both send.
"""

import time
from collections.abc import Callable, Collection

from sensor_msgs.msg import JointState

from bench.core.findings import Problem
from bench_ros.messages import seconds
from bench_ros.transport import Inbox

OVERLAP_SECONDS = 0.5
"""A new publisher that follows a longer silence has replaced the old one, as a restarted driver does."""
HOLD_SECONDS = 2.0
"""A conflict lasts for this long after its last sign, which spans the interval of a slow publisher."""


class PublisherConflict:
    """A `Screen` for the joint states. ``joints`` gives the arm's, or nothing while they are unknown."""

    def __init__(self, inbox: Inbox, joints: Callable[[], Collection[str]]) -> None:
        self._inbox, self._joints = inbox, joints
        self._latest: dict[str, tuple[int, float]] = {}
        self._until, self._began, self._dropped = 0.0, 0.0, 0

    @property
    def problems(self) -> list[Problem]:
        cause = (
            f"two publishers send the same joints on {self._inbox.topic}, so neither was judged meanwhile; "
            "stop the stray one, such as joint_state_publisher"
        )
        return [Problem("two_publishers", cause, self._began, self._dropped)] if self._dropped else []

    def __call__(self, message: JointState, number: int, follows: bool) -> bool:
        # Rows of zeros are plainly not the arm's, so the monitor skips them and goes on with the others.
        if not any(message.position):
            return True
        joints, now = self._joints(), time.monotonic()
        if not (ours := [name for name in message.name if name in joints or not joints]):
            return True
        contested = False
        for joint in ours:
            last_number, heard_at = self._latest.get(joint, (0, -OVERLAP_SECONDS))
            contested |= now - heard_at < OVERLAP_SECONDS
            if number <= last_number and now - heard_at < OVERLAP_SECONDS:
                self._until = now + HOLD_SECONDS
            self._latest[joint] = number, now
        if now < self._until:
            self._began = self._began if self._dropped else seconds(message.header.stamp)
            self._dropped += 1
            return False
        # A rival's first message shows itself only by the next one, so it must not be judged either.
        return follows or not contested or self._inbox.publishers < 2
