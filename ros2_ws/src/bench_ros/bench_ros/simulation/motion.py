"""``kind: motion`` at the simulator: the `Episode` of ``bench run``, with the user's nodes in its loop."""

from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import ExitStack, closing, suppress
from dataclasses import replace
from typing import Any

import numpy as np
from std_srvs.srv import Trigger

from bench.core.errors import RunError
from bench.diagnosis.custom import DEFAULT_PERIOD
from bench.experiments.motion import Motion
from bench.experiments.motion.episode import Episode
from bench.experiments.motion.monitoring import Watch
from bench.experiments.motion.ros_settings import RosCommands, RosFindings, RosTrajectories
from bench_ros import topics
from bench_ros.episode_report import EpisodeReport
from bench_ros.monitor_placement import refuse_other_detectors, runs_in_diagnosis_node
from bench_ros.node import NodeFailure
from bench_ros.simulation.commands import CommandTopics
from bench_ros.simulation.findings import FindingPublisher, FindingTopic
from bench_ros.simulation.streams import SimulatedStreams
from bench_ros.simulation.trajectories import TrajectoryTopics
from bench_ros.simulation.user_nodes import UserNodes

LOCK_STEP_TICKS = 100
"""A block's length under a controller in lock step, after which requests such as a fault are served."""


class MotionPlayer:
    """Plays the episodes of one experiment. The user's nodes run from its first episode to its last."""

    def __init__(self, experiment: Motion, streams: SimulatedStreams, users: UserNodes, gui: bool) -> None:
        self.episodes = experiment.episodes
        self._experiment, self._streams, self._node = experiment, streams, streams.node
        self._stop_is_due = self._stop_was_called = self._started = False
        self._takes_stops = True
        self._users = users
        self._watch = replace(self._calibrated(), gui=gui)
        robot, controller = self._watch.stage.rig.robot, experiment.controller
        streams.describe(robot)

        self._commands = self._trajectories = self._detector = self._findings = None
        if isinstance(controller, RosCommands):
            self._commands = CommandTopics(streams, users, self._watch.stage, controller.command)
        if isinstance(controller, RosTrajectories):
            self._trajectories = TrajectoryTopics(streams, users, robot)
        if isinstance(experiment.monitor, RosFindings):
            self._detector = FindingTopic(streams, users, robot.joints)
        elif self._watch.model:
            self._findings = FindingPublisher(streams)
        self._roles = [each for each in (self._commands, self._trajectories, self._detector) if each]

        self._resources = ExitStack()
        self._resources.callback(
            self._node.destroy_service, self._node.create_service(Trigger, topics.STOP, self._on_stop)
        )
        for each in (*self._roles, self._findings, users):
            if each:
                self._resources.enter_context(closing(each))

    def play(self, index: int) -> EpisodeReport:
        streams, users = self._streams, self._users
        try:
            self._connect()
            with self._open(index) as episode:
                self._run(episode)
                real_time = streams.real_time
                users.require_answers()
                for role in self._roles if not episode.failure else ():
                    role.end_episode()
                users.check(now=True)
                report = EpisodeReport(streams.origin, episode.result(), real_time=real_time)
        except NodeFailure as failure:
            report = EpisodeReport(streams.origin, failure=str(failure))
        finally:
            # A call that comes late for one episode must not stop the next.
            self._takes_stops = self._stop_is_due = False
        if goals := self._trajectories:
            report = replace(report, goals=goals.results, goal_counts={**goals.follower.counts})
        pace_matters = self._experiment.needs_ros or self._stop_was_called
        return replace(report, outputs=users.outputs(), pace_matters=pace_matters)

    def close(self) -> None:
        self._resources.close()

    def _calibrated(self) -> Watch:
        experiment = self._experiment
        if runs_in_diagnosis_node(experiment):
            experiment = experiment.model_copy(update={"monitor": None})
        with ThreadPoolExecutor(1) as pool:
            watch = pool.submit(_warmed_up, experiment)
            while not wait([watch], timeout=0.05).done:
                self._streams.heartbeat()
                self._node.spin_step(rest=0)
        return watch.result()

    def _connect(self) -> None:
        """Start the user's nodes, and wait until they and the bench's own are listening."""
        if self._started:
            return
        self._started, users, streams = True, self._users, self._streams
        streams.connect(users=0)
        users.start(self._experiment.nodes, may_be_brief=self._trajectories is not None)
        for role in self._roles:
            users.require(role.connected, role.lack)
        streams.connect(streams.subscribers if self._roles else streams.audience)
        if self._roles or streams.audience:
            users.settle()
        if self._node.count_clients(topics.STOP):  # a supervisor must hear the first finding
            users.await_repair()
        if not self._detector:
            refuse_other_detectors(self._node)

    def _open(self, index: int) -> Episode:
        watch, given = self._watch, dict[str, Any]()
        pose = watch.stage.plan(index)(np.zeros(1)).position[0]
        if self._commands:
            self._commands.begin_episode(pose)
            given |= {"controller": self._commands, "command": self._commands.mode}
            given["knows_plan"] = self._commands.reads_setpoints
        if self._trajectories:
            self._trajectories.begin_episode(pose)
            given["reference"] = self._trajectories.follower.plan
        if self._detector:
            self._detector.begin_episode()
            given["monitor"] = self._detector
        elif self._experiment.needs_ros:  # a supervisor node needs each finding when it is made
            given["period"] = watch.period or DEFAULT_PERIOD
        return watch.episode(index, **given)

    def _run(self, episode: Episode) -> None:
        streams, commands, goals = self._streams, self._commands, self._trajectories
        streams.begin(episode.index, episode.rig.rate, self._users_run_freely())
        self._takes_stops = True
        while not episode.done:
            ticks = streams.next_block()
            self._users.check()
            if self._stop_is_due:
                episode.stop()
            streams.faults.serve(episode.inject, episode.clear_faults)
            streams.publish_events(episode.events)
            if goals:
                goals.take_goals(episode)
            if commands:
                commands.begin_block()
                block = episode.advance(min(ticks, LOCK_STEP_TICKS))
                streams.publish(block.measured, block.true, commands.joints_sent, commands.wrenches_sent)
            else:
                block = episode.advance(ticks)
                streams.publish(block.measured, block.true)
            if goals and len(block):
                goals.observe(block)
            if self._findings and episode.monitor:
                self._findings.show(episode.monitor.findings)

    def _users_run_freely(self) -> bool:
        """Whether a node takes part that no tick waits for. A controller in lock step sets its own pace."""
        streams = self._streams
        if not self._commands or streams.realtime:
            return self._experiment.needs_ros or streams.audience > 0
        nodes = max(streams.users_of(streams.joints), self._users.count_listeners())
        return bool(nodes > 1 or self._detector or self._node.count_clients(topics.STOP))

    def _on_stop(self, request: Trigger.Request, response: Trigger.Response) -> Trigger.Response:
        """A call may be served in the middle of a tick, so it only takes note."""
        if not self._takes_stops:
            return Trigger.Response(success=False, message="the episode has ended")
        self._stop_is_due = self._stop_was_called = True
        return Trigger.Response(success=True, message="the brakes come on at the next tick")


def _warmed_up(experiment: Motion) -> Watch:
    """The experiment's watch, after two ticks that load the kernels. In real time, loading would be lag."""
    watch = experiment.watch()
    if watch.stage.control.code is None:
        with suppress(RunError):  # the episode itself reports it
            watch.stage.simulate(0, 2 / experiment.rate)
    return watch
