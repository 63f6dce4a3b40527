"""Calibrates a scenario's monitor, and runs an episode under its watch."""

import pickle
import time
from collections.abc import Sequence
from contextlib import ExitStack, suppress
from copy import copy
from dataclasses import dataclass, replace
from functools import lru_cache
from pathlib import Path
from typing import Any, Literal

from bench.core.errors import InputError, RunError, under
from bench.core.progress import progress, track
from bench.core.samples import Samples
from bench.core.usercode import Code
from bench.diagnosis.calibration import calibrate
from bench.diagnosis.custom import CustomModel
from bench.diagnosis.protocol import Model
from bench.experiments.motion.control import Control
from bench.experiments.motion.episode import BLOCK_TICKS, Episode, Stage
from bench.experiments.motion.results import EpisodeResult
from bench.experiments.motion.settings import MonitorChoice, PythonMonitor
from bench.experiments.scoring import DEADLINE
from bench.faults import Fault
from bench.motion.trajectories.random import RandomMotion

FRAMES_PER_SECOND = 30


def monitor_model(stage: Stage, choice: MonitorChoice | PythonMonitor) -> Model:
    """The model that the key ``monitor`` describes."""
    rig = stage.rig
    if isinstance(choice, MonitorChoice):
        return choice.saved_model(rig.robot, rig.sensors) or calibrated(stage, choice)
    robot, code = stage.control.robot(rig), Code.read(choice.python)
    model = CustomModel(code, robot, rig.rate, robot.joints, period=choice.period, args=choice.args)
    if model.calibrates:
        return replace(model, runs=healthy_runs(stage, choice.episodes, choice.duration))  # type: ignore[return-value]
    return model  # type: ignore[return-value]


def calibrated(stage: Stage, choice: MonitorChoice) -> Model:
    """The built-in monitor, after it has learnt from `healthy_runs`."""
    # The points of a sweep mostly share their calibration. Their stages are equal in content only.
    return _calibrated(pickle.dumps((stage, choice.model_copy(update={"period": None}))))


@lru_cache(maxsize=8)
def _calibrated(pickled: bytes) -> Model:
    stage, choice = pickle.loads(pickled)
    runs = healthy_runs(stage, choice.episodes, choice.duration)
    with under("monitor"):
        return calibrate(runs, stage.rig.robot, choice.tuning)


def healthy_runs(stage: Stage, episodes: int, duration: float) -> list[Samples]:
    """Episodes without faults or obstacles, none of which a scenario ever runs."""
    rig = copy(stage.rig)
    rig.nominal, rig.built = replace(rig.nominal, obstacles=()), replace(rig.built, obstacles=())
    stage = replace(stage, rig=rig)
    # A fixed path may leave joints at rest, so every other episode explores.
    exploring = (
        stage if isinstance(stage.trajectory, RandomMotion) else replace(stage, trajectory=RandomMotion())
    )
    numbers = track(range(1, episodes + 1), "Calibrating", episodes)
    try:
        return [_healthy_run(stage if number % 2 else exploring, -number, duration) for number in numbers]
    except RunError as error:
        raise RunError(f"while calibrating, {error}") from None
    except InputError as error:
        raise InputError(
            f"{error.message}, in a healthy run for the monitor", error.where, error.key
        ) from error


def _healthy_run(stage: Stage, index: int, duration: float) -> Samples:
    """The scored episodes judge a user's controller. Where it fails here, the built-in one stands in."""
    if stage.control.code:
        with suppress(RunError):
            return stage.simulate(index, duration)
    return replace(stage, control=Control(stage.control.gains)).simulate(index, duration)


@dataclass(frozen=True, eq=False)
class Watch:
    """Runs episodes with a monitor on their sensors, or with none. It can be pickled.

    Attributes:
        bags: The folder in which to record each episode, or None.
        period: This and the later attributes are arguments of `Episode`.
    """

    stage: Stage
    model: Model | None
    duration: float
    faults: Sequence[Fault]
    bags: Path | None = None
    gui: bool = False
    period: float | None = None
    on_finding: Literal["continue", "stop"] = "continue"
    metrics: Code | None = None
    within: float = DEADLINE

    def __call__(self, index: int) -> EpisodeResult:
        """Run an episode. Only the first keeps its pictures."""
        return self.run(index, pictures=index == 0)

    def episode(
        self, index: int, faults: Sequence[Fault] | None = None, trace: bool = False, **others: Any
    ) -> Episode:
        """An episode to advance by hand. ``others`` are further or other arguments of `Episode`."""
        if self.model and "monitor" not in others:
            others["monitor"] = self.model.monitor(trace)
        own = {name: getattr(self, name) for name in ("gui", "period", "on_finding", "metrics", "within")}
        return Episode(
            self.stage, index, self.duration, self.faults if faults is None else faults, **own | others
        )

    def run(self, index: int, pictures: bool) -> EpisodeResult:
        rig = self.stage.rig
        with ExitStack() as stack:
            episode = stack.enter_context(self.episode(index, trace=pictures))
            advance = stack.enter_context(progress("Simulating", episode.ticks))
            bag = None
            if self.bags:
                from bench.logs.recorder import Recorder

                folder = self.bags / (f"bag-{index}" if index else "bag")
                bag = stack.enter_context(Recorder(folder, rig.robot.urdf, wrench_frame=rig.robot.tip))
            episode.look_ahead()
            began = time.monotonic()
            for block in episode.blocks(
                max(1, int(rig.rate / FRAMES_PER_SECOND)) if self.gui else BLOCK_TICKS
            ):
                advance(len(block))
                if bag:
                    bag.write(block.measured, truth=block.true)
                if self.gui:
                    time.sleep(max(0.0, began + episode.time - time.monotonic()))
        result = episode.result()
        if not pictures:
            return result.without_pictures()
        return replace(result, sections=episode.monitor.sections(result.events) if episode.monitor else ())
