"""The ``FollowJointTrajectory`` action: a thin layer over `GoalFollower`. It needs ``control_msgs``."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial

import numpy as np
from control_msgs.action import FollowJointTrajectory
from control_msgs.msg import JointTolerance
from rclpy.action import ActionServer, CancelResponse, GoalResponse
from rclpy.action.server import ServerGoalHandle
from rclpy.duration import Duration
from rclpy.task import Future
from trajectory_msgs.msg import JointTrajectoryPoint

from bench.core.samples import Array
from bench.motion.goals.follower import GoalFollower, GoalResult
from bench.motion.goals.goal import Goal, Tolerance
from bench_ros import topics
from bench_ros.messages import seconds
from bench_ros.simulation.streams import SimulatedStreams
from bench_ros.simulation.trajectories import goal_of

FEEDBACK_SECONDS = 0.05
"""Simulated time between two feedback messages, as ``action_monitor_rate`` has it by default."""
FLUSH_SECONDS = 0.1
"""Wall time in which the result of an episode's last goal can reach its client."""


class TrajectoryAction:
    """``follower`` gives that of the present episode."""

    def __init__(self, streams: SimulatedStreams, follower: Callable[[], GoalFollower]) -> None:
        self._streams, self._follower = streams, follower
        self._accepted: list[ServerGoalHandle] = []
        self._active: ServerGoalHandle | None = None
        self._began = self._feedback_due = 0.0
        self._server = ActionServer(
            streams.node,
            FollowJointTrajectory,
            topics.TRAJECTORY_ACTION,
            lambda handle: None,  # each goal gets its own callback
            goal_callback=self._on_goal,
            handle_accepted_callback=self._accepted.append,
            cancel_callback=lambda handle: CancelResponse.ACCEPT,
        )

    @property
    def clients(self) -> int:
        return self._streams.node.count_subscribers(f"{topics.TRAJECTORY_ACTION}/_action/feedback")

    def take_goals(self) -> None:
        """Begin the goals that were accepted, and act on a request to cancel."""
        follower = self._follower()
        while self._accepted:
            handle = self._accepted.pop(0)
            answer = Future(executor=self._streams.node.executor)
            follower.begin(self._goal(handle.request), partial(self._on_result, handle, answer))
            self._active, self._began, self._feedback_due = handle, follower.now, follower.now
            handle.execute(partial(_await_result, answer))
        if self._active and self._active.is_cancel_requested:
            follower.cancel()

    def send_feedback(self, time: float, position: Array, velocity: Array) -> None:
        """Publish a tick's state, if that is due."""
        if not self._active or time < self._feedback_due - 1e-9:
            return
        self._feedback_due, follower = time + FEEDBACK_SECONDS, self._follower()
        elapsed, actual = Duration(seconds=time - self._began).to_msg(), np.array([position, velocity])

        def point(state: Array) -> JointTrajectoryPoint:
            positions, velocities = state.tolist()
            return JointTrajectoryPoint(positions=positions, velocities=velocities, time_from_start=elapsed)

        feedback = FollowJointTrajectory.Feedback(
            joint_names=list(follower.joints),
            desired=point(follower.desired),
            actual=point(actual),
            error=point(follower.desired - actual),
        )
        feedback.header.stamp = self._streams.stamp(time)
        self._active.publish_feedback(feedback)

    def flush(self) -> None:
        """Let the last result go out."""
        self._streams.node.pause(FLUSH_SECONDS)

    def close(self) -> None:
        self._server.destroy()

    def _goal(self, request: FollowJointTrajectory.Goal) -> Goal:
        return replace(
            goal_of(request.trajectory, self._streams.origin),
            path_tolerance=_tolerances(request.path_tolerance),
            goal_tolerance=_tolerances(request.goal_tolerance),
            goal_time_tolerance=seconds(request.goal_time_tolerance),
        )

    def _on_goal(self, request: FollowJointTrajectory.Goal) -> GoalResponse:
        return GoalResponse.ACCEPT if self._follower().admit(self._goal(request)) else GoalResponse.REJECT

    def _on_result(self, handle: ServerGoalHandle, answer: Future, result: GoalResult) -> None:
        self._active = None
        ends = {"succeeded": handle.succeed, "aborted": handle.abort, "canceled": handle.canceled}
        ends[result.status]()
        answer.set_result(FollowJointTrajectory.Result(error_code=result.code, error_string=result.message))


async def _await_result(answer: Future, handle: ServerGoalHandle) -> FollowJointTrajectory.Result:
    return await answer


def _tolerances(given: Sequence[JointTolerance]) -> dict[str, Tolerance]:
    return {each.name: Tolerance(each.position, each.velocity) for each in given}
