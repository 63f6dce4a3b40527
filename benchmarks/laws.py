"""The control law of the benchmark's script, as the class that a user would make of it."""

import pinocchio as pin

KP, KD = 1400.0, 75.0


class ComputedTorque:
    def __init__(self, robot, rate):
        self.model = robot.pinocchio()
        self.data = self.model.createData()

    def update(self, time, measured, setpoint):
        position, velocity = measured.position, measured.velocity
        wanted = (
            setpoint.acceleration + KD * (setpoint.velocity - velocity) + KP * (setpoint.position - position)
        )
        return pin.rnea(self.model, self.data, position, velocity, wanted)
