"""The detectability map: for each channel, signal and kind of fault, the smallest that is noticed."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import chain

import numpy as np
from scipy.special import gammaincinv

from bench.core.errors import InputError
from bench.core.findings import Finding
from bench.core.samples import Samples, Signal
from bench.core.seeds import stream
from bench.diagnosis.protocol import Model, Unobservable
from bench.experiments.base import Context
from bench.experiments.detectability.holdout import hold_out
from bench.experiments.detectability.moments import survey
from bench.experiments.detectability.search import Smallest, Target, find_smallest
from bench.experiments.detectability.settings import MapSettings, mappable_kinds

CONFIDENCE = 0.95
LARGEST_SHARE = 10.0
"""The largest gain tried. It is so high for channels that read little, such as a level wrist's side force."""


@dataclass(frozen=True)
class Cell:
    """What the monitor makes of one kind of fault on one channel.

    Attributes:
        joint: The joint, or the axis of the wrench.
        size: The smallest size that was isolated often enough, in ``unit``; None if there is none.
        delay: The longest time to a finding at that size, s.
        isolation_rate: The share of the ``trials`` that isolated that size.
        reason: Why there is no size.
    """

    joint: str
    signal: Signal
    kind: str
    size: float | None
    unit: str
    delay: float | None
    isolation_rate: float | None
    trials: int
    reason: str | None


@dataclass(frozen=True)
class DetectabilityMap:
    """The cells, and what the same monitor raised on the healthy data.

    Attributes:
        false_alarms: Each finding on the healthy runs, with its run's name.
        hours: How much healthy data was judged.
        basis: Which data was scored, and by which model.
    """

    cells: Sequence[Cell]
    false_alarms: Sequence[tuple[str, Finding]]
    hours: float
    basis: str
    unobservable: Sequence[Unobservable]
    settings: MapSettings

    @property
    def false_alarms_per_hour(self) -> float:
        return len(self.false_alarms) / self.hours

    @property
    def false_alarms_per_hour_bound(self) -> float:
        """The exact one-sided 95% upper bound, if false alarms come as a Poisson process."""
        return float(gammaincinv(len(self.false_alarms) + 1, CONFIDENCE)) / self.hours

    def cell(self, joint: str, signal: Signal, kind: str) -> Cell:
        """One cell; a `KeyError` if it was not tried."""
        return {(each.joint, each.signal, each.kind): each for each in self.cells}[joint, signal, kind]


def chart(
    model: Model, runs: Sequence[tuple[str, Samples]], settings: MapSettings, seed: int, context: Context
) -> DetectabilityMap:
    """Map what ``model`` notices when faults are added to named healthy runs."""
    held_out, basis = hold_out(model, runs)
    signals = [
        each for each in dict.fromkeys(settings.signals) if all(each in run.signals for _, run in runs)
    ]
    if not signals:
        raise InputError(f"no {' or '.join(settings.signals)} signal is in all of the logs", runs[0][0])
    # Twice the trials, so that enough remain where a joint must be moving.
    healthy = survey(held_out, 2 * settings.trials, settings.within, stream(seed, 0, "detectability"))
    settings = settings.model_copy(update={"signals": signals, "within": healthy.within})
    rows = list(_targets([each.run for each in held_out], settings, healthy.within))
    found = context.map(partial(find_smallest, healthy.moments, settings, seed), rows, "Trying faults")
    cells = [
        _cell(target, each, model, settings) for target, each in zip(chain(*rows), chain(*found), strict=True)
    ]
    return DetectabilityMap(
        cells, healthy.false_alarms, healthy.seconds / 3600, basis, model.unobservable, settings
    )


def _targets(runs: Sequence[Samples], settings: MapSettings, within: float) -> Iterator[list[Target]]:
    """The cells of the map, a channel at a time."""
    kinds = mappable_kinds()
    for signal in settings.signals:
        for column, channel in enumerate(runs[0].channels(signal)):
            reach = _reach(signal, np.concatenate([run.signals[signal][:, column] for run in runs]))
            largest = {"s": within, "": LARGEST_SHARE}
            yield [
                Target(signal, channel, name, largest.get(kinds[name].unit, reach))
                for name in dict.fromkeys(settings.kinds or kinds)
            ]


def _reach(signal: Signal, values: np.ndarray) -> float:
    """The largest fault worth trying: a few times the healthy readings, corrupt rows aside."""
    if signal == "position":
        return 1.0
    typical = float(np.percentile(np.abs(np.nan_to_num(values)), 90))
    return max(5 * typical, 50.0 if signal == "wrench" else 5.0)


def _cell(target: Target, found: Smallest, model: Model, settings: MapSettings) -> Cell:
    unit = _unit(target, model)
    place = (target.channel, target.signal, target.kind)
    if found.size is not None:
        rate = len(found.delays) / found.trials
        return Cell(*place, found.size, unit, max(found.delays), rate, found.trials, None)
    tried = f"No size up to {target.largest:.3g} {unit}".rstrip()
    reason = next(
        (blind.reason for blind in model.unobservable if _covers(blind, target)),
        f"{tried} was isolated in {settings.share:.0%} of the trials.",
    )
    return Cell(*place, None, unit, None, None, found.trials, reason)


def _unit(target: Target, model: Model) -> str:
    """A profile that does not state the effort's unit leaves it unknown."""
    fault, stated = target.fault(target.largest), (model.profile or {"effort_unit": "Nm"}).get("effort_unit")
    if target.signal == "effort" and not stated:
        return fault.unit.format(signal="unit")
    return fault.size_unit(getattr(model, "robot", None), stated)


def _covers(blind: Unobservable, target: Target) -> bool:
    return (
        not blind.from_start
        and blind.signal == target.signal
        and target.kind in (blind.kinds or [target.kind])
        and target.channel in (blind.joints or [target.channel])
    )
