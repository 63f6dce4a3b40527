"""A user's controller node, behind the `Controller` contract."""

import time

import numpy as np
from geometry_msgs.msg import WrenchStamped
from sensor_msgs.msg import JointState

from bench.core.display import listed
from bench.core.samples import JOINT_SIGNALS, Array
from bench.experiments.motion.episode import Stage
from bench.motion.control import Command, Setpoint
from bench.sim.record import Readings
from bench_ros import topics
from bench_ros.messages import BILLION, doubles, nanoseconds, set_wrench
from bench_ros.simulation.streams import SimulatedStreams
from bench_ros.simulation.user_nodes import UserNodes
from bench_ros.transport import STREAM, Inbox

WAIT_SECONDS = 0.02
"""How long the simulator sleeps for a command before it looks after its other duties."""
REPEAT_SECONDS = 2.0
"""The run's first state is sent again this often, since discovery may not have been complete."""
STAMP_TOLERANCE = 1000
"""Nanoseconds. A stamp that has been through a float is still the same stamp."""


class CommandTopics:
    """Sends each tick's setpoint and state, and reads ``joint_commands``.

    In lock step, a tick waits for a command with its own stamp. In real time, the last command holds.

    Args:
        mode: Which array of a command is read.

    Attributes:
        joints_sent, wrenches_sent: How many rows of the present block have been published.
    """

    def __init__(self, streams: SimulatedStreams, users: UserNodes, stage: Stage, mode: Command) -> None:
        robot, self._servo = stage.rig.robot, stage.control.servo(stage.rig)
        self._streams, self._users, self.mode, self._joints = streams, users, mode, list(robot.joints)
        self._columns = {joint: column for column, joint in enumerate(robot.joints)}
        self._inbox = Inbox(streams.node, JointState, topics.COMMANDS)
        self._setpoints = streams.node.create_publisher(JointState, topics.SETPOINT, STREAM)
        self._setpoint, self._state = JointState(name=self._joints), JointState(name=self._joints)
        self._wrench = WrenchStamped()
        self._wrench.header.frame_id = robot.tip
        self._answered = False
        self.lack = f"subscribes to {streams.joints.topic_name} and publishes {self._inbox.topic}"
        self.begin_block()

    def connected(self) -> bool:
        """Whether a node listens to the joint states, and can answer."""
        can_answer = self._inbox.publishers or self._users.processes
        return bool(can_answer and self._streams.users_of(self._streams.joints) > 0)

    @property
    def reads_setpoints(self) -> bool:
        """A node that does not, such as ros2_control, follows a plan of its own."""
        return self._setpoints.get_subscription_count() > 0

    def begin_episode(self, pose: Array) -> None:
        self._rest = Setpoint(pose, np.zeros_like(pose), np.zeros_like(pose))
        self._inbox.take()
        self._command = np.full(len(self._joints), np.nan)
        self._missing = set(self._joints)

    def begin_block(self) -> None:
        self.joints_sent = self.wrenches_sent = 0
        # The bench's own nodes can wait for the wrench until the block is over, which is much cheaper.
        self._wrench_is_wanted = self._streams.users_of(self._streams.wrench) > 0

    def end_episode(self) -> None:
        """Fail if the node never took the arm over, since the built-in servo has then done its job."""
        if self._missing:
            joints = listed([joint for joint in self._joints if joint in self._missing])
            raise self._users.blame(f"sent no command for {joints} on {self._inbox.topic}", topics.COMMANDS)

    def update(self, time: float, measured: Readings, setpoint: Setpoint) -> Array:
        """The node's command. In real time, the built-in servo holds the arm until the first one comes."""
        self._publish(time, measured, setpoint)
        if not self._streams.realtime:
            self._await_command(time)
            return self._command.copy()
        for message in self._inbox.take():
            # ros2_control sends NaN until a controller is active.
            if not (self._missing and np.isnan(getattr(message, self.mode)).any()):
                self._read(message)
        if not self._missing:
            return self._command.copy()
        if self.mode == "effort":
            return self._servo.update(time, measured, self._rest)
        return getattr(self._rest, self.mode).copy()

    def close(self) -> None:
        self._inbox.close()
        self._streams.node.destroy_publisher(self._setpoints)

    def _publish(self, moment: float, measured: Readings, setpoint: Setpoint) -> None:
        streams, state, plan = self._streams, self._state, self._setpoint
        stamp = streams.stamp(moment)
        streams.clock.publish(stamp)
        if (jittered := measured.page.stamps.item(measured.row)) != moment:
            stamp = streams.stamp(jittered)
        state.header.stamp = plan.header.stamp = stamp
        # JointState has no field for an acceleration, so the plan's travels in ``effort``.
        plan.position, plan.velocity = doubles(setpoint.position), doubles(setpoint.velocity)
        plan.effort = doubles(setpoint.acceleration)
        for signal in JOINT_SIGNALS:
            if (values := getattr(measured, signal)) is not None:
                setattr(state, signal, doubles(values))
        if self._wrench_is_wanted and (wrench := measured.wrench) is not None:
            self._wrench.header.stamp = stamp
            set_wrench(self._wrench.wrench, wrench.tolist())
            streams.send(streams.wrench, self._wrench)
            self.wrenches_sent += 1
        # Sent together, the two can be served in one turn of the controller's executor.
        self._setpoints.publish(plan)
        streams.send(streams.joints, state)
        self.joints_sent += 1

    def _await_command(self, moment: float) -> None:
        inbox, due = self._inbox, nanoseconds(self._state.header.stamp)
        self._missing = set(self._joints)
        asked_at = repeated_at = time.monotonic()
        while True:
            inbox.wait(WAIT_SECONDS)
            for message in inbox.take():
                if (lead := nanoseconds(message.header.stamp) - due) > STAMP_TOLERANCE:
                    raise self._users.blame(
                        self._complaint(moment, "a command of the future"), topics.COMMANDS
                    )
                if lead >= -STAMP_TOLERANCE:
                    self._read(message)
            if not self._missing:
                self._answered = True
                return
            self._streams.node.spin_step(rest=0)
            self._users.check()
            if (now := time.monotonic()) > asked_at + self._users.timeout:
                raise self._users.blame(
                    self._complaint(moment, f"no command in {self._users.timeout:g} s"), topics.COMMANDS
                )
            if self._answered and not inbox.publishers and now > asked_at + REPEAT_SECONDS:
                raise self._users.blame(self._complaint(moment, "no command, and has gone,"))
            if not self._answered and now > repeated_at + REPEAT_SECONDS:
                repeated_at = now
                self._setpoints.publish(self._setpoint)
                self._streams.send(self._streams.joints, self._state)

    def _complaint(self, moment: float, what: str) -> str:
        joints = listed([joint for joint in self._joints if joint in self._missing])
        text = f"sent {what} for {joints} at {moment:.3f} s"
        if (latest := self._inbox.latest) is None:
            return f"{text}: nothing has come on {self._inbox.topic}"
        stamp, due = (nanoseconds(each.header.stamp) / BILLION for each in (latest, self._state))
        return (
            f"{text}: its last one was stamped {stamp:.3f} s, and lock step needs the stamp of the joint "
            f"states, {due:.3f} s. Copy their header, or launch with realtime:=true"
        )

    def _read(self, message: JointState) -> None:
        """Take the values of our joints. ros2_control leaves out those of joints with another interface."""
        names, values = message.name, getattr(message, self.mode)
        if len(values) != len(names):
            names = [name for name in names if name in self._columns]
        if names == self._joints and len(values) == len(names):
            self._command[:], self._missing = values, set()
        elif len(values) == len(names):
            for name, value in zip(names, values, strict=True):
                if name in self._columns:
                    self._command[self._columns[name]] = value
                    self._missing.discard(name)
        elif names:
            filled = [signal for signal in JOINT_SIGNALS if len(getattr(message, signal))]
            hint = f"; to use its {filled[0]}, say `command: {filled[0]}`" if filled and not values else ""
            complaint = f"sent {len(values)} {self.mode} values for {len(message.name)} joints{hint}"
            raise self._users.blame(complaint, topics.COMMANDS)
