"""Tries one cell's fault over sizes and start times, with the monitor and without it."""

import math
from bisect import bisect_right
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from enum import IntEnum
from itertools import product

import numpy as np

from bench.core.bounds import Bounds
from bench.core.errors import RunError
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
        trials = _Trials(self, case, sorted(set(starts)))
        sizes = Ladder.of_round_numbers(case.smallest, case.largest).values
        ladder = Ladder(sorted({case.smallest, *sizes, case.largest}))
        by_size = explore(trials.worst_at, ladder, MOST_SIZES).trials
        rng = stream(self.watch.stage.seed, 0, f"spot checks/{case.keys}")
        for _ in range(self.spot_checks):
            if any(trial.verdict == Effect.HARMFUL_AND_MISSED for trial in by_size.values()):
                break
            size, start = trials.draw(rng)
            expected = by_size[max(each for each in by_size if each <= abs(size))]
            if trial := trials.worse_than(expected, size, start):
                by_size[abs(size)] = trial
        return CellTrials([by_size[size] for size in sorted(by_size)], trials.count)


class _Trials:
    """Runs faults as branches of two healthy episodes, so that no lead-in is simulated twice."""

    def __init__(self, study: Study, case: Case, starts: list[float]) -> None:
        self._study, self._case, self.count = study, case, 0
        self._signs = (1, -1) if case.signed else (1,)
        self._moments = list(product(starts, self._signs))
        self._forks = sorted({study.on_tick(study.window[0]), *starts})
        self._protected = self._lead_ins(study.watch)
        self._unprotected = self._lead_ins(replace(study.watch, model=None, on_finding="continue"))

    def worst_at(self, size: float) -> Trial:
        """The first of the worst trials at one magnitude, over start times and signs."""
        worst = Trial(size, self._forks[0], Effect.HARMLESS, {})
        for place, (start, sign) in enumerate(self._moments):
            worst = self.worse_than(worst, sign * size, start) or worst
            if worst.verdict == Effect.HARMFUL_AND_MISSED:
                # The same moment is the likeliest to be missed at the next size too.
                self._moments.insert(0, self._moments.pop(place))
                break
        return worst

    def draw(self, rng: np.random.Generator) -> tuple[float, float]:
        """A size, even on a logarithmic scale, and a start."""
        case, study = self._case, self._study
        size = float(f"{math.exp(rng.uniform(math.log(case.smallest), math.log(case.largest))):.3g}")
        size = min(max(size, case.smallest), case.largest) * int(rng.choice(self._signs))
        return size, study.on_tick(rng.uniform(*study.window))

    def worse_than(self, known: Trial, size: float, start: float) -> Trial | None:
        """Try a fault, and return the trial if its verdict is worse than the ``known`` one."""
        self.count += 1
        study, unprotected = self._study, {}
        if known.verdict == Effect.HARMLESS:
            unprotected = study.harm_done(self._run(self._unprotected, size, start))
            # A stop can only help, unless it takes the arm into an obstacle or the user's metrics see it.
            if not (unprotected or study.watch.stage.rig.built.obstacles or study.watch.metrics):
                return None
        result = self._run(self._protected, size, start)
        stopped_after = round(result.stop.began - start, 6) if result.stop else None
        if stopped_after is not None and stopped_after <= 0:
            raise RunError(
                f"a trial was stopped before its fault began at {start:g} s, though the same healthy run was "
                "not: the monitor and the controller must repeat their answers, also after copy.deepcopy"
            )
        if harm := study.harm_done(result) or ({} if result.stop else unprotected):
            return Trial(size, start, Effect.HARMFUL_AND_MISSED, harm, stopped_after)
        return Trial(size, start, Effect.STOPPED_IN_TIME, unprotected, stopped_after) if unprotected else None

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
                with healthy.branch(()) as lead_in:  # Once closed, it holds no world but can still branch.
                    lead_ins.append(lead_in)
        return lead_ins
