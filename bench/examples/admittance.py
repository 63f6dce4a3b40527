"""An admittance controller and its metrics, written as a user would write them."""

from typing import Any

import numpy as np
import pinocchio as pin

from bench.robots import Robot


class Admittance:
    """The tool gives way to the force on it as a mass on a damped spring would: m·ẍ + d·ẋ + k·x = f."""

    def __init__(self, robot: Robot, rate: float, mass: float = 4.0, stiffness: float = 1000.0) -> None:
        self.model = robot.pinocchio()
        self.data, self.tip = self.model.createData(), self.model.getFrameId(robot.tip)
        self.step, self.mass, self.stiffness = 1 / rate, mass, stiffness
        self.damping = 2 * np.sqrt(mass * stiffness)
        self.shift, self.speed = np.zeros(3), np.zeros(3)

    def update(self, time: float, measured: Any, setpoint: Any) -> np.ndarray:
        model, data, tip = self.model, self.data, self.tip
        jacobian = pin.computeFrameJacobian(model, data, setpoint.position, tip, pin.LOCAL_WORLD_ALIGNED)[:3]
        pin.framesForwardKinematics(model, data, measured.position)
        force = data.oMf[tip].rotation @ measured.wrench[:3]
        self.speed += (
            (force - self.damping * self.speed - self.stiffness * self.shift) / self.mass * self.step
        )
        self.shift += self.speed * self.step
        return setpoint.position + np.linalg.lstsq(jacobian, self.shift, rcond=1e-3)[0]


def metrics(truth: Any) -> dict[str, float]:
    """How far the tool had given way when the push ended, and how far off it was at the end, in metres."""
    shift = np.linalg.norm(truth.tool_position - truth.tool_position[0], axis=1)
    return {"deflection_m": shift[truth.time < truth.events[0].end][-1], "final_offset_m": shift[-1]}
