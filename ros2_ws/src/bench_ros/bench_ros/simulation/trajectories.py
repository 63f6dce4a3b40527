"""The topic of ``joint_trajectory_controller``, and its action where ``control_msgs`` is installed."""

from importlib.util import find_spec
from typing import TYPE_CHECKING

from trajectory_msgs.msg import JointTrajectory

from bench.core.samples import Array
from bench.experiments.motion.episode import Episode
from bench.motion.goals.follower import GoalFollower, GoalResult
from bench.motion.goals.goal import Goal, Point
from bench.robots import Robot
from bench.sim.record import Block
from bench_ros import topics
from bench_ros.messages import nanoseconds, seconds
from bench_ros.simulation.streams import SimulatedStreams
from bench_ros.simulation.user_nodes import UserNodes
from bench_ros.transport import Inbox

if TYPE_CHECKING:
    from bench_ros.simulation.trajectory_action import TrajectoryAction

LISTED_RESULTS = 100
"""How many of an episode's goals are kept for the report."""


def goal_of(trajectory: JointTrajectory, origin: int) -> Goal:
    """A message as a goal on the clock of the episode that began at ``origin``."""
    points = [
        Point(seconds(each.time_from_start), each.positions, each.velocities, each.accelerations, each.effort)
        for each in trajectory.points
    ]
    stamp = trajectory.header.stamp
    return Goal(trajectory.joint_names, points, seconds(stamp) - origin if nanoseconds(stamp) else None)


class TrajectoryTopics:
    """Takes the goals of a user's node. One that comes between two episodes waits for the next.

    Attributes:
        follower: That of the present episode.
        results: How its first goals ended.
    """

    def __init__(self, streams: SimulatedStreams, users: UserNodes, robot: Robot) -> None:
        self._streams, self._users, self._robot = streams, users, robot
        self._inbox = Inbox(streams.node, JointTrajectory, topics.TRAJECTORY)
        self.lack = f"publishes {self._inbox.topic} or is a client of the action beside it"
        self._action: TrajectoryAction | None = None
        self.begin_episode((robot.lower + robot.upper) / 2)
        if find_spec("control_msgs"):
            from bench_ros.simulation import trajectory_action

            self._action = trajectory_action.TrajectoryAction(streams, lambda: self.follower)
        else:
            streams.node.get_logger().info(
                "no FollowJointTrajectory action: apt install ros-jazzy-control-msgs"
            )

    def connected(self) -> bool:
        return bool(
            self._users.processes or self._inbox.publishers or (self._action and self._action.clients)
        )

    def begin_episode(self, pose: Array) -> None:
        self.results: list[GoalResult] = []
        self.follower = GoalFollower(self._robot, pose, self._note)
        self._followed = self.follower.plan

    def end_episode(self) -> None:
        """Fail if the arm never got a goal, since it has then followed its plan by standing still."""
        self.follower.abort("the episode ended")
        if self._action:
            self._action.flush()
        if self.follower.counts.total() == self.follower.counts["rejected"]:
            why = f"; the last was rejected because {self.results[-1].message}" if self.results else ""
            raise self._users.blame(f"sent no valid goal to {self._inbox.topic}{why}", topics.TRAJECTORY)

    def take_goals(self, episode: Episode) -> None:
        """Act on what has come. Call it before each tick."""
        for message in self._inbox.take():
            if self.follower.admit(goal := goal_of(message, self._streams.origin)):
                self.follower.begin(goal)
        if self._action:
            self._action.take_goals()
        if episode.stopped_at is not None:
            self.follower.abort("the arm was stopped")
        elif self.follower.plan is not self._followed:
            self._followed = self.follower.plan
            episode.follow(self._followed)

    def observe(self, block: Block) -> None:
        """Judge the goal by the ticks that have just run."""
        position, velocity = block.measured.signals["position"], block.measured.signals["velocity"]
        for row, time in enumerate(block.true.time.tolist()):
            self.follower.observe(time, position[row], velocity[row])
            if self._action:
                self._action.send_feedback(time, position[row], velocity[row])

    def close(self) -> None:
        self._inbox.close()
        if self._action:
            self._action.close()

    def _note(self, result: GoalResult) -> None:
        text, logger = (
            f"a goal {_WORDS[result.status]} at {result.time:.3f} s",
            self._streams.node.get_logger(),
        )
        if result.status == "succeeded":
            logger.info(text)
        else:
            logger.warning(f"{text}: {result.message}")
        if len(self.results) < LISTED_RESULTS:
            self.results.append(result)


_WORDS = {
    "succeeded": "succeeded",
    "aborted": "was aborted",
    "canceled": "was canceled",
    "rejected": "was rejected",
}
