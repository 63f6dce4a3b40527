"""A force controller and its metrics, written as a user would write them."""

from typing import Any

import numpy as np
import pinocchio as pin

from bench.robots import Robot

TARE_SECONDS = 0.2
"""The sensor is zeroed over this long, before the tool starts down."""


class Press:
    """Lowers the tool at a speed that is proportional to the missing force, until it presses with `force`."""

    def __init__(self, robot: Robot, rate: float, force: float = 20.0, gain: float = 1e-3) -> None:
        self.model = robot.pinocchio()
        self.data, self.tip = self.model.createData(), self.model.getFrameId(robot.tip)
        self.force, self.gain = force, gain
        self.unloaded: list[float] = []

    def update(self, time: float, measured: Any, setpoint: Any) -> np.ndarray:
        model, data, tip = self.model, self.data, self.tip
        jacobian = pin.computeFrameJacobian(model, data, measured.position, tip, pin.LOCAL_WORLD_ALIGNED)[:3]
        upwards = (data.oMf[tip].rotation @ measured.wrench[:3])[2]
        if time < TARE_SECONDS:
            self.unloaded.append(upwards)
            return np.zeros(model.nv)
        missing = self.force - (upwards - sum(self.unloaded) / len(self.unloaded))
        return np.linalg.lstsq(jacobian, [0, 0, -self.gain * missing], rcond=1e-3)[0]


def metrics(truth: Any) -> dict[str, float]:
    """The true force on the surface when the sensor begins to drift, and at the end, in newtons."""
    drift = next(event for event in truth.events if event.kind == "drift")
    before = truth.contact_force[truth.time < drift.start][-1]
    return {"force_before_drift": before, "final_force": truth.contact_force[-1]}
