"""``kind: motion`` over ROS."""

from collections.abc import Iterator
from contextlib import ExitStack
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from bench.core.findings import Event
from bench.core.outcome import Outcome
from bench.core.progress import track
from bench.core.samples import Samples
from bench.diagnosis.protocol import Model
from bench.experiments.base import Context
from bench.experiments.motion import Motion
from bench.experiments.motion.episode import Episode
from bench.experiments.motion.experiment import MODEL_FILE
from bench.experiments.motion.outcome import Tally
from bench.experiments.motion.results import EpisodeResult, Outline, Tracking
from bench.logs.recorder import Recorder
from bench.robots import Robot
from bench_ros.broadcast import Broadcast
from bench_ros.conductor import Conductor, Heard, Witness


class Player:
    """Plays the episodes of one experiment."""

    def __init__(self, experiment: Motion, broadcast: Broadcast, gui: bool) -> None:
        self.episodes = experiment.episodes
        self._experiment, self._broadcast, self._gui = experiment, broadcast, gui
        self._stage = experiment.stage(experiment.seed)

    def play(self, index: int) -> EpisodeResult:
        """Stream an episode, and return its truth."""
        experiment, broadcast = self._experiment, self._broadcast
        with Episode(self._stage, index, experiment.duration, experiment.faults, self._gui) as episode:
            broadcast.begin(self._stage.rig.robot)
            while not episode.done:
                broadcast.faults.serve(episode.inject, episode.clear_faults)
                broadcast.publish_events(episode.events)
                block = episode.advance(broadcast.block_rows(experiment.rate))
                broadcast.publish(block.measured, block.true)
            return episode.result()


def conduct(experiment: Motion, context: Context, conductor: Conductor) -> Outcome:
    """What `Motion.run` does, with the findings that the diagnosis node publishes."""
    stage = experiment.stage(experiment.seed)
    model, robot = experiment.calibrate(stage), stage.rig.robot
    conductor.prepare(robot, experiment.sensors.wrench is not None, {"model": model})
    if experiment.record and context.folder:
        model.save(context.folder / MODEL_FILE)
    return Tally(_results(experiment, context, conductor, model, robot)).outcome(robot)


def _results(
    experiment: Motion, context: Context, conductor: Conductor, model: Model, robot: Robot
) -> Iterator[EpisodeResult]:
    worst = -1
    for index in track(range(experiment.episodes), "Episodes", experiment.episodes):
        # This monitor only draws the report's residuals. What it finds is not scored.
        artist = model.monitor(trace=True)
        with ExitStack() as stack:
            measured: list[Witness] = [artist.feed]
            true: list[Witness] = []
            if experiment.record and context.folder:
                folder = context.folder / (f"bag-{index}" if index else "bag")
                bag = stack.enter_context(Recorder(folder, robot_description=robot.urdf))
                measured.append(bag.write)
                true.append(partial(bag.write, Samples(np.zeros(0), ())))
            result = _result(conductor.episode(index, measured, true))
        artist.finish()
        if result.trouble > worst:  # the report shows the first of those that went worst
            worst = result.trouble
            yield replace(result, sections=artist.sections(result.events))
        else:
            yield result.without_pictures()


def _result(heard: Heard) -> EpisodeResult:
    """The `EpisodeResult` that `Player.play` returned, with the diagnosis node's part filled in."""
    truth = heard.truth
    outline = {name: np.array(values, dtype=float) for name, values in truth["tracking"]["outline"].items()}
    restored: dict[str, Any] = {
        "events": [Event(**event | {"joints": tuple(event["joints"])}) for event in truth["events"]],
        "tracking": Tracking(**truth["tracking"] | {"outline": Outline(**outline)}),
        "findings": heard.findings,
        "problems": heard.problems,
    }
    return EpisodeResult(**truth | restored)
