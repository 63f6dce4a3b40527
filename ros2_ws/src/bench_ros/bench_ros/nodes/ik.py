"""The inverse kinematics node: answers each target with joint positions. It commands nothing."""

from typing import NoReturn

import numpy as np
from geometry_msgs.msg import PoseStamped
from sensor_msgs.msg import JointState

from bench.core.errors import InputError
from bench.motion.ik.chain_solver import ChainSolver
from bench.motion.ik.solver import IkSolver
from bench.motion.trajectory import travel_limits
from bench.robots import load_robot
from bench_ros import topics
from bench_ros.node import BenchNode, run
from bench_ros.transport import STREAM, Inbox


class InverseKinematics(BenchNode):
    def __init__(self) -> None:
        super().__init__("ik")
        model = self.path_setting("model", "A model file from `bench ik train`")
        robot = self.path_setting("robot", "A built-in robot or any arm's URDF, in place of a model")
        tip = self.setting("tip", "", "That robot's tool link")
        self._refine = self.setting("refine", True, "Refine a model's answer by Newton steps")
        if bool(model) == bool(robot):
            raise InputError("give either `model` or `robot`")
        self._solver: IkSolver | ChainSolver
        self._pose: dict[str, float] = {}
        if robot:
            arm = load_robot(robot, tip or None)
            self._solver, self._limits = ChainSolver(arm), travel_limits(arm)
            self._states = Inbox(self, JointState, topics.JOINT_STATES)
            self.pollers.append(self._follow_arm)
        elif model:
            self._solver = IkSolver.load(model)
        self._orients = self.setting(
            "orientation", self._solver.orients, "Reach the target's orientation as well as its position"
        )
        self._solver.solve_poses([[0, 0, 0]], [[0, 0, 0, 1]])  # loads the kernels before anyone waits
        self._solutions = self.create_publisher(JointState, topics.IK_SOLUTION, STREAM)
        self._targets = Inbox(self, PoseStamped, topics.TARGET)
        self.pollers.append(self._answer)

    def _follow_arm(self) -> None:
        for message in self._states.take():
            if len(message.position) == len(message.name):
                self._pose.update(zip(message.name, message.position, strict=True))

    def _answer(self) -> None:
        """Every target gets one answer with its header. One without joints means "no solution"."""
        for target in self._targets.take():
            answer = JointState(header=target.header)
            try:
                solution = self._solve(target)
                answer.name, answer.position = list(solution), list(solution.values())
                self._pose.update(solution)
            except InputError as error:
                self.get_logger().warning(f"no solution: {error}", throttle_duration_sec=1.0)
            self._solutions.publish(answer)

    def _solve(self, target: PoseStamped) -> dict[str, float]:
        solver, point, turn = self._solver, target.pose.position, target.pose.orientation
        if target.header.frame_id not in ("", solver.frame):
            raise InputError(
                f"the target is in the frame {target.header.frame_id!r}, not in {solver.frame!r}"
            )
        position, quaternion = [[point.x, point.y, point.z]], [turn.x, turn.y, turn.z, turn.w]
        orientation = [quaternion] if self._orients and any(quaternion) else None
        if isinstance(solver, IkSolver):
            found = solver.solve_poses(position, orientation, self._refine)
        else:
            # The answer lies near the arm's latest state, or else near the last answer.
            start = np.array([self._pose.get(joint, np.nan) for joint in solver.joints])
            found = solver.solve_poses(
                position, orientation, start.clip(*self._limits) if np.isfinite(start).all() else None
            )
        if not found.reachable[0]:
            how = " in that orientation; for the position alone, set orientation:=false" * bool(orientation)
            raise InputError(f"({point.x:g}, {point.y:g}, {point.z:g}) is out of reach{how}")
        return dict(zip(found.joint_names, found.joints[0].tolist(), strict=True))


def main() -> NoReturn:
    run(InverseKinematics)
