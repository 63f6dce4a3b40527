"""Plays samples as a robot's driver would, with plain rclpy."""

import json
import random

from builtin_interfaces.msg import Time
from geometry_msgs.msg import Vector3, Wrench, WrenchStamped
from rclpy.qos import qos_profile_sensor_data
from sensor_msgs.msg import JointState
from std_msgs.msg import Header, String

EPOCH = 1_700_000_000
GRIPPER = ("finger_left", "finger_right")


def header(seconds):
    sec, nanosec = divmod(round(float(seconds) * 1e9), 10**9)
    return Header(stamp=Time(sec=sec, nanosec=nanosec))


class Driver:
    """Best effort by default, with the joints in a new order each time and a gripper on the same topic."""

    def __init__(
        self,
        graph,
        samples,
        topic="joint_states",
        qos=qos_profile_sensor_data,
        epoch=EPOCH,
        namespace="",
        gripper=True,
    ):
        self.samples, self.row, self.epoch, self.wrench_epoch = samples, 0, epoch, epoch
        self.groups = [list(samples.joints)]
        self.frozen_stamp = self.frozen_row = None
        self.with_wrench = samples.wrench is not None
        self._graph, self._random = graph, random.Random(0)
        self._progress = graph.listen(String, f"{namespace}/bench/progress")
        self.joints = graph.node.create_publisher(JointState, topic, qos)
        self._gripper = gripper and graph.node.create_publisher(JointState, topic, qos)
        if self.with_wrench:
            self._wrench = graph.node.create_publisher(WrenchStamped, f"{namespace}/wrench", qos)
        # Best effort loses whatever is sent too early, so greet with messages that have no usable stamp.
        greeting = JointState(name=GRIPPER if gripper else samples.joints)
        graph.wait(lambda: self._reached(0), lambda: self.joints.publish(greeting))
        graph.wait(lambda: not self.with_wrench or self._wrench.get_subscription_count())

    @property
    def stamp(self):
        """That of the next row."""
        return self.epoch + self.samples.time[self.row] if self.frozen_stamp is None else self.frozen_stamp

    def step(self):
        """Publish the next row."""
        samples, head = self.samples, header(self.stamp)
        row = self.row if self.frozen_row is None else self.frozen_row
        if self.with_wrench:
            fx, fy, fz, tx, ty, tz = samples.wrench[row].tolist()
            wrench = Wrench(force=Vector3(x=fx, y=fy, z=fz), torque=Vector3(x=tx, y=ty, z=tz))
            self._wrench.publish(
                WrenchStamped(header=header(self.stamp - self.epoch + self.wrench_epoch), wrench=wrench)
            )
        if self._gripper and self.row % 10 == 0:
            self._gripper.publish(JointState(header=head, name=GRIPPER, position=[0.01, 0.01]))
        for group in self.groups:
            names = self._random.sample(group, len(group))
            columns = [samples.joints.index(name) for name in names]
            signals = {
                name: values[row, columns].tolist()
                for name, values in samples.signals.items()
                if name != "wrench"
            }
            self.joints.publish(JointState(header=head, name=names, **signals))
        self.row += 1

    def play(self, rows=None):
        """Publish bursts of rows, each once the last is dealt with, so that a busy machine loses none."""
        end = len(self.samples) if rows is None else self.row + rows
        while self.row < end:
            for _ in range(min(40, end - self.row)):
                stamp = self.stamp
                self.step()
            self._graph.wait(lambda stamp=stamp: self._reached(stamp))

    def _reached(self, stamp):
        return self._progress and json.loads(self._progress[-1].data)["stamp"] >= stamp - 1e-5
