"""Calibrates a scenario's monitor, and runs an episode under its watch."""

import pickle
import time
from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import dataclass, replace
from functools import lru_cache
from pathlib import Path

from bench.core.errors import RunError, under
from bench.core.progress import progress, track
from bench.diagnosis.calibration import calibrate
from bench.diagnosis.protocol import Model
from bench.experiments.motion.episode import BLOCK_TICKS, Episode, Stage
from bench.experiments.motion.results import EpisodeResult
from bench.experiments.motion.settings import MonitorChoice
from bench.faults import Fault
from bench.motion.trajectories.random import RandomMotion

FRAMES_PER_SECOND = 30


def calibrated(stage: Stage, choice: MonitorChoice) -> Model:
    """A monitor that has learnt from healthy episodes, none of which a scenario ever runs."""
    # The points of a sweep mostly share their calibration. Their stages are equal in content only.
    return _calibrated(pickle.dumps((stage, choice)))


@lru_cache(maxsize=8)
def _calibrated(pickled: bytes) -> Model:
    stage, choice = pickle.loads(pickled)
    # A fixed path may leave joints at rest, so every other episode explores.
    exploring = (
        stage if isinstance(stage.trajectory, RandomMotion) else replace(stage, trajectory=RandomMotion())
    )
    numbers = track(range(1, choice.episodes + 1), "Calibrating", choice.episodes)
    try:
        runs = [(stage if number % 2 else exploring).simulate(-number, choice.duration) for number in numbers]
    except RunError as error:
        raise RunError(f"while calibrating, {error}") from None
    with under("monitor"):
        return calibrate(runs, stage.rig.robot, choice.tuning)


@dataclass(frozen=True, eq=False)
class Watch:
    """Runs episodes with a monitor on their sensors. It can be pickled.

    Attributes:
        bags: The folder in which to record each episode, or None.
    """

    stage: Stage
    model: Model
    duration: float
    faults: Sequence[Fault]
    bags: Path | None = None
    gui: bool = False

    def __call__(self, index: int) -> EpisodeResult:
        """Run an episode. Only the first keeps its pictures."""
        return self.run(index, pictures=index == 0)

    def run(self, index: int, pictures: bool) -> EpisodeResult:
        monitor, rig = self.model.monitor(trace=pictures), self.stage.rig
        with ExitStack() as stack:
            episode = stack.enter_context(Episode(self.stage, index, self.duration, self.faults, self.gui))
            advance = stack.enter_context(progress("Simulating", episode.ticks))
            bag = None
            if self.bags:
                from bench.logs.recorder import Recorder

                folder = self.bags / (f"bag-{index}" if index else "bag")
                bag = stack.enter_context(Recorder(folder, rig.robot.urdf, wrench_frame=rig.robot.tip))
            began = time.monotonic()
            for block in episode.blocks(
                max(1, int(rig.rate / FRAMES_PER_SECOND)) if self.gui else BLOCK_TICKS
            ):
                monitor.feed(block.measured)
                advance(len(block))
                if bag:
                    bag.write(block.measured, truth=block.true)
                if self.gui:
                    time.sleep(max(0.0, began + episode.time - time.monotonic()))
        monitor.finish()
        result = episode.result(monitor.findings, monitor.problems)
        return (
            replace(result, sections=monitor.sections(result.events))
            if pictures
            else result.without_pictures()
        )
