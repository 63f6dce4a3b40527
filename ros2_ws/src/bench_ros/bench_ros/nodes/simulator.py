"""The simulator node: streams a scenario's episodes, with their ground truth."""

import json
from functools import cached_property
from typing import NoReturn

from std_msgs.msg import String

from bench.api.run import validate
from bench.core.errors import InputError, RunError
from bench.core.jsontext import dumps
from bench.experiments.base import SCENARIO_LAUNCH, Experiment
from bench.experiments.capillary_recovery import CapillaryRecovery
from bench.experiments.motion import Motion
from bench_ros import topics
from bench_ros.episode_report import EpisodeReport
from bench_ros.node import BenchNode, NodeFailure, run
from bench_ros.simulation.capillary import CapillaryPlayer
from bench_ros.simulation.motion import MotionPlayer
from bench_ros.simulation.streams import SimulatedStreams
from bench_ros.simulation.user_nodes import UserNodes
from bench_ros.transport import LATCHED, Inbox

Player = MotionPlayer | CapillaryPlayer


class Simulator(BenchNode):
    def __init__(self) -> None:
        super().__init__("simulator")
        self._scenario = self.path_setting(
            "scenario", "A scenario file, a folder of them, or a built-in name"
        )
        self._overrides = self.seed_setting()
        self._gui = self.setting("gui", False, "Show PyBullet's window")
        self._conducted = self.setting("conducted", False, "Play what the evaluation node asks for")
        timeout = self.setting("timeout", 60.0, "Give up on a user's node after so many seconds")
        self._streams = SimulatedStreams(
            self,
            self.setting("realtime", False, "Keep to the wall clock"),
            monitors=1 if self._conducted else self.setting("followers", 0, "Diagnosis nodes to wait for"),
            evaluated=self._conducted,
            subscribers=self.setting("subscribers", 0, "Other subscribers to the joint states to wait for"),
        )
        self._users = UserNodes(self, timeout, self._streams.heartbeat)
        self._requests = Inbox(self, String, topics.PLAY, LATCHED)
        self._reports = self.create_publisher(String, topics.TRUE_EPISODE, LATCHED)
        self._player: Player | None = None
        self._point = -1

    def work(self) -> int:
        try:
            if self._conducted:
                self._serve_requests()
            else:
                self._play_all()
        finally:
            self._close_player()
        return 0

    def _play_all(self) -> None:
        if any(isinstance(each, Motion) and each.nodes for each in self._experiments):
            raise InputError(
                "only the launch gives `nodes` a domain of their own, away from any robot: "
                f"run `{' '.join(SCENARIO_LAUNCH)} scenario:={self._scenario}`"
            )
        for point in range(len(self._experiments)):
            for index in range(self._player_of(point).episodes):
                self._publish(report := self._play(point, index))
                if report.failure:
                    raise NodeFailure(report.failure)
        self._streams.close()

    def _serve_requests(self) -> None:
        try:
            while True:
                self.wait_for("a request", self._requests.take)
                request = json.loads(self._requests.latest.data)
                self._users.timeout = request["timeout"]
                try:
                    report = self._play(request["point"], request["episode"])
                except RunError as error:
                    report = EpisodeReport(error=str(error))
                    self._streams.catch_up()  # or its last blocks would pass for the next episode's
                self._publish(report)
        except KeyboardInterrupt:
            return  # how a conducted simulator is told that the run is over

    @cached_property
    def _experiments(self) -> list[Experiment]:
        if not self._scenario:
            raise InputError("name a scenario file or a built-in scenario", key=("scenario",))
        scenarios = validate(self._scenario, settings=self._overrides)
        return [point.experiment for scenario in scenarios for point in scenario.points]

    def _player_of(self, point: int) -> Player:
        if self._player and point == self._point:
            return self._player
        self._close_player()
        self._point, experiment = point, self._experiments[point]
        if isinstance(experiment, Motion):
            self._player = MotionPlayer(experiment, self._streams, self._users, self._gui)
        elif isinstance(experiment, CapillaryRecovery):
            self._player = CapillaryPlayer(experiment, self._streams)
        else:
            raise InputError("only these kinds have a stream: motion, capillary_recovery", self._scenario)
        return self._player

    def _play(self, point: int, index: int) -> EpisodeReport:
        player = self._player_of(point)
        report = player.play(index)
        if report.failure or index == player.episodes - 1:
            self._close_player()
        self._streams.catch_up()
        return report

    def _publish(self, report: EpisodeReport) -> None:
        self._reports.publish(String(data=dumps(report)))

    def _close_player(self) -> None:
        if player := self._player:
            self._player = None
            player.close()


def main() -> NoReturn:
    run(Simulator)
