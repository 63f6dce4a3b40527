"""The simulator node: streams a scenario's episodes, with their ground truth."""

import json
from functools import cached_property
from typing import Any, NoReturn

from std_msgs.msg import String

from bench.api.run import validate
from bench.core.errors import InputError, RunError
from bench.core.jsontext import dumps
from bench.experiments.base import Experiment
from bench_ros import topics
from bench_ros.broadcast import Broadcast
from bench_ros.kinds import STREAMED, streamed
from bench_ros.node import BenchNode, run
from bench_ros.transport import LATCHED, Inbox


class Simulator(BenchNode):
    def __init__(self) -> None:
        super().__init__("simulator")
        self._scenario = self.path_setting(
            "scenario", "A scenario file, a folder of them, or a built-in name"
        )
        self._overrides = self.seed_setting()
        self._gui = self.setting("gui", False, "Show PyBullet's window")
        self._conducted = self.setting("conducted", False, "Play what the evaluation node asks for")
        self._broadcast = Broadcast(
            self,
            self.setting("realtime", False, "Keep to the wall clock"),
            followers=2 if self._conducted else self.setting("followers", 0, "Diagnosis nodes to wait for"),
            subscribers=self.setting("subscribers", 0, "Other subscribers to the joint states to wait for"),
        )
        self._requests = Inbox(self, String, topics.PLAY, LATCHED)
        self._reports = self.create_publisher(String, topics.TRUE_EPISODE, LATCHED)
        self._players: dict[int, Any] = {}

    def work(self) -> int:
        if self._conducted:
            self._serve_requests()
        else:
            for point in range(len(self._experiments)):
                for index in range(self._player(point).episodes):
                    self._play(point, index)
            self._broadcast.close()
        return 0

    def _serve_requests(self) -> None:
        try:
            while True:
                self.wait_for("a request", self._requests.take)
                request = json.loads(self._requests.latest.data)
                try:
                    self._play(request["point"], request["episode"])
                except RunError as error:
                    self._reports.publish(String(data=dumps({"error": str(error)})))
        except KeyboardInterrupt:
            return  # how a conducted simulator is told that the run is over

    @cached_property
    def _experiments(self) -> list[Experiment]:
        if not self._scenario:
            raise InputError("name a scenario file or a built-in scenario", key=("scenario",))
        scenarios = validate(self._scenario, settings=self._overrides)
        return [point.experiment for scenario in scenarios for point in scenario.points]

    def _player(self, point: int) -> Any:
        if point not in self._players:
            experiment = self._experiments[point]
            if (kind := streamed(experiment)) is None:
                raise InputError(f"only these kinds have a stream: {', '.join(STREAMED)}", self._scenario)
            self._players = {point: kind.Player(experiment, self._broadcast, self._gui)}
        return self._players[point]

    def _play(self, point: int, index: int) -> None:
        truth = self._player(point).play(index)
        self._broadcast.catch_up()
        self._reports.publish(String(data=dumps({"origin": self._broadcast.origin, "truth": truth})))


def main() -> NoReturn:
    run(Simulator)
