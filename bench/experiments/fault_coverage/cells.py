"""The verdict on one kind of fault in one place."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import groupby
from operator import attrgetter
from typing import Any

from bench.experiments.fault_coverage.families import fault_keys
from bench.experiments.fault_coverage.study import CellTrials, Effect, Trial
from bench.faults.fault import Case

Range = tuple[float, float]


@dataclass(frozen=True)
class Cell:
    """One row of the failure modes table. Sizes are magnitudes in ``unit``.

    Attributes:
        joint: The joint or axis; empty for a fault of the whole arm.
        signal: The faulty signal, or None for a change to the plant.
        verdict: ``harmless``, ``stopped in time`` or ``harmful and missed``: the worst of its trials.
        sizes: The smallest and the largest size that were tried.
        smallest_harmful: The smallest size that did harm without the monitor; None if none did.
        stopped: The ranges of sizes that can do harm, and that the monitor stopped in time at every start.
        missed: The ranges of sizes that did harm before any stop, at some start.
        fault: The smallest fault that was missed, or else the smallest harmful one, as a scenario gives it.
        harm: The metrics that it took out of bounds: with the monitor if it was missed, or else without.
        stopped_after: Seconds from its start to the brakes; None if they never came on.
        trials: How many faults were tried.
        scenario: The file that reproduces a miss, relative to the report.
    """

    joint: str
    signal: str | None
    kind: str
    verdict: str
    unit: str
    sizes: Range
    smallest_harmful: float | None
    stopped: Sequence[Range]
    missed: Sequence[Range]
    fault: Mapping[str, Any] | None
    harm: Mapping[str, float | None]
    stopped_after: float | None
    trials: int
    scenario: str | None = None

    @property
    def effect(self) -> Effect:
        return next(effect for effect in Effect if str(effect) == self.verdict)


def cell_of(case: Case, tried: CellTrials) -> Cell:
    keys, worst = case.keys, max(tried.by_size, key=attrgetter("verdict"))
    harmful = [abs(trial.size) for trial in tried.by_size if trial.verdict != Effect.HARMLESS]
    return Cell(
        ", ".join(keys.get("joints") or keys.get("axes") or ()),
        keys.get("signal"),
        keys["kind"],
        str(worst.verdict),
        case.unit,
        (case.smallest, case.largest),
        min(harmful, default=None),
        _ranges(tried.by_size, Effect.STOPPED_IN_TIME),
        _ranges(tried.by_size, Effect.HARMFUL_AND_MISSED),
        fault_keys(case, worst.size, worst.start) if harmful else None,
        worst.harm,
        worst.stopped_after if harmful else None,
        tried.count,
    )


def _ranges(trials: Sequence[Trial], effect: Effect) -> list[Range]:
    stretches = [
        list(group) for verdict, group in groupby(trials, attrgetter("verdict")) if verdict == effect
    ]
    return [(abs(stretch[0].size), abs(stretch[-1].size)) for stretch in stretches]
