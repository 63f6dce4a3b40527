"""Tries one cell's fault over sizes and start times, with the monitor and without it."""

import math
from bisect import bisect_right
from collections.abc import Mapping, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, replace
from enum import IntEnum
from itertools import product

import numpy as np

from bench.core.bounds import Bounds
from bench.core.seeds import stream
from bench.experiments.boundary import Ladder, explore
from bench.experiments.fault_coverage.families import fault_of
from bench.experiments.motion.episode import Episode
from bench.experiments.motion.monitoring import Watch
from bench.experiments.motion.results import EpisodeResult
from bench.faults.fault import Case

MOST_SIZES = 16
"""How many sizes the search tries in one cell."""


class Effect(IntEnum):
    """What a fault does to the protected arm, from best to worst."""

    HARMLESS = 0
    STOPPED_IN_TIME = 1
    HARMFUL_AND_MISSED = 2

    def __str__(self) -> str:
        return self.name.lower().replace("_", " ")


@dataclass(frozen=True)
class Trial:
    """One fault, and what came of it.

    Attributes:
        harm: The metrics that left their bounds: with the monitor if it was missed, and otherwise without.
        stopped_after: Seconds from the fault's start to the brakes, or None if they never came on.
    """

    size: float
    start: float
    verdict: Effect
    harm: Mapping[str, float | None]
    stopped_after: float | None = None
    margin = None


@dataclass(frozen=True)
class CellTrials:
    """The trials of one cell.

    Attributes:
        by_size: The worst trial at each size of the search, and each spot check that was worse than those
            beside it, in the order of their magnitudes.
        count: How many faults were tried in all.
    """

    by_size: Sequence[Trial]
    count: int


@dataclass(frozen=True, eq=False)
class Study:
    """What the cells share. It can be pickled.

    Attributes:
        watch: Runs the motion under the monitor, which stops the arm.
        window: The earliest and the latest start of a fault, s.
        trials: At how many start times each size is tried.
        spot_checks: How many faults of random size and start check a cell in which none was missed.
    """

    watch: Watch
    harm: Mapping[str, Bounds]
    window: tuple[float, float]
    trials: int
    spot_checks: int

    def harm_done(self, result: EpisodeResult) -> dict[str, float | None]:
        """The metrics that are out of bounds. An arm that is lost has done harm, whatever they say."""
        metrics = result.metrics()
        broken = {
            name: metrics.get(name) for name in self.harm if not self.harm[name].admits(metrics.get(name))
        }
        return broken or (dict.fromkeys(self.harm) if result.failure else {})

    def on_tick(self, seconds: float) -> float:
        """The stamp of a tick near ``seconds``, after the first."""
        rate = self.watch.stage.rig.rate
        return max(1, round(seconds * rate)) / rate

    def __call__(self, case: Case) -> CellTrials:
        # One start falls at random in each equal slice of the window. All cells get the same ones.
        slices = (
            np.arange(self.trials) + stream(self.watch.stage.seed, 0, "starts").random(self.trials)
        ).tolist()
        starts = [self.on_tick(np.interp(place, (0, self.trials), self.window).item()) for place in slices]
        with _Trials(self, case, sorted(set(starts))) as trials:
            sizes = Ladder.of_round_numbers(case.smallest, case.largest).values
            ladder = Ladder(sorted({case.smallest, *sizes, case.largest}))
            by_size = explore(trials.worst_at, ladder, MOST_SIZES).trials
            rng = stream(self.watch.stage.seed, 0, f"spot checks/{case.keys}")
            for _ in range(self.spot_checks):
                if any(trial.verdict == Effect.HARMFUL_AND_MISSED for trial in by_size.values()):
                    break
                trial = trials.at_random(rng)
                below = max((size for size in by_size if size <= abs(trial.size)), default=case.smallest)
                if trial.verdict > by_size[below].verdict:
                    by_size[abs(trial.size)] = trial
            return CellTrials([by_size[size] for size in sorted(by_size)], trials.count)


class _Trials(ExitStack):
    """Runs faults as branches of two healthy episodes, so that no lead-in is simulated twice."""

    def __init__(self, study: Study, case: Case, starts: list[float]) -> None:
        super().__init__()
        self._study, self._case, self.count = study, case, 0
        self._signs = (1, -1) if case.signed else (1,)
        self._moments = list(product(starts, self._signs))
        self._forks = sorted({study.on_tick(study.window[0]), *starts})
        self._protected = self._lead_ins(study.watch)
        self._unprotected = self._lead_ins(replace(study.watch, model=None, on_finding="continue"))

    def worst_at(self, size: float) -> Trial:
        """The worst of the trials at one magnitude, over start times and signs."""
        trials = []
        for place, (start, sign) in enumerate(self._moments):
            trials.append(self._trial(sign * size, start))
            if trials[-1].verdict == Effect.HARMFUL_AND_MISSED:
                # The same moment is the likeliest to be missed at the next size too.
                self._moments.insert(0, self._moments.pop(place))
                break
        return max(trials, key=lambda trial: (trial.verdict, trial.stopped_after or 0.0))

    def at_random(self, rng: np.random.Generator) -> Trial:
        case, study = self._case, self._study
        size = float(f"{math.exp(rng.uniform(math.log(case.smallest), math.log(case.largest))):.3g}")
        size = min(max(size, case.smallest), case.largest) * int(rng.choice(self._signs))
        return self._trial(size, study.on_tick(rng.uniform(*study.window)))

    def _trial(self, size: float, start: float) -> Trial:
        self.count += 1
        unprotected = self._study.harm_done(self._run(self._unprotected, size, start))
        # A stop can only help, unless braking takes the arm off its path and into something.
        watch = self._study.watch
        if not (unprotected or watch.stage.rig.built.obstacles or watch.metrics):
            return Trial(size, start, Effect.HARMLESS, {})
        result = self._run(self._protected, size, start)
        stopped_after = round(result.stop.began - start, 6) if result.stop else None
        if harm := self._study.harm_done(result):
            return Trial(size, start, Effect.HARMFUL_AND_MISSED, harm, stopped_after)
        verdict = Effect.STOPPED_IN_TIME if unprotected else Effect.HARMLESS
        return Trial(size, start, verdict, unprotected, stopped_after)

    def _run(self, lead_ins: list[Episode], size: float, start: float) -> EpisodeResult:
        lead_in = lead_ins[bisect_right(self._forks, start) - 1]
        with lead_in.branch([fault_of(self._case, size, start)]) as episode:
            return episode.run()

    def _lead_ins(self, watch: Watch) -> list[Episode]:
        """The healthy episode as it stands at each fork."""
        lead_ins = []
        with watch.episode(0, faults=()) as healthy:
            for fork in self._forks:
                healthy.advance(round((fork - healthy.time) * healthy.rig.rate))
                lead_ins.append(self.enter_context(healthy.branch(())))
        return lead_ins
