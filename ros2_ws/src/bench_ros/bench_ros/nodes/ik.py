"""The inverse kinematics node: answers each target with joint positions. It commands nothing."""

from typing import NoReturn

from geometry_msgs.msg import PoseStamped
from sensor_msgs.msg import JointState

from bench.core.errors import InputError
from bench.motion.ik.solver import IkSolver
from bench.motion.ik.training import train_solver
from bench.robots import load_robot
from bench_ros import topics
from bench_ros.node import BenchNode, run
from bench_ros.transport import STREAM, Inbox


class InverseKinematics(BenchNode):
    def __init__(self) -> None:
        super().__init__("ik")
        model = self.path_setting("model", "A model file from `bench ik train`")
        robot = self.path_setting("robot", "A built-in robot or a URDF to train on, in place of a model")
        tip = self.setting("tip", "", "That robot's tool link")
        self._refine = self.setting("refine", True, "Refine the network's answer by Newton steps")
        if model and not robot:
            self._solver = IkSolver.load(model)
        elif robot and not model:
            self._solver = train_solver(load_robot(robot, tip or None))
        else:
            raise InputError("give either `model` or `robot`")
        self._solver.solve_poses([[0, 0, 0]], [[0, 0, 0, 1]])  # loads the kernels before anyone waits
        self._solutions = self.create_publisher(JointState, topics.IK_SOLUTION, STREAM)
        self._targets = Inbox(self, PoseStamped, topics.TARGET)
        self.chores.append(self._answer)

    def _answer(self) -> None:
        """Every target gets one answer with its header. One without joints means "no solution"."""
        for target in self._targets.take():
            answer = JointState(header=target.header)
            try:
                answer.position, answer.name = self._solve(target), list(self._solver.joints)
            except InputError as error:
                self.get_logger().warning(f"no solution: {error}", throttle_duration_sec=1.0)
            self._solutions.publish(answer)

    def _solve(self, target: PoseStamped) -> list[float]:
        frame, point, turn = self._solver.frame, target.pose.position, target.pose.orientation
        if target.header.frame_id not in ("", frame):
            raise InputError(f"the target is in the frame {target.header.frame_id!r}, not in {frame!r}")
        found = self._solver.solve_poses(
            [[point.x, point.y, point.z]], [[turn.x, turn.y, turn.z, turn.w]], self._refine
        )
        if not found.reachable[0]:
            raise InputError(f"({point.x:g}, {point.y:g}, {point.z:g}) is out of reach")
        return found.joints[0].tolist()


def main() -> NoReturn:
    run(InverseKinematics)
