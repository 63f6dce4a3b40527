"""Simulated picks as the recogniser meets them: cut out of the stream by the same code as in the cell."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from itertools import chain
from typing import TypeVar

import numpy as np

from bench.core.picks import Trial
from bench.core.samples import Array
from bench.core.seeds import stream
from bench.experiments.base import Context
from bench.experiments.capillary import CapillaryExperiment, stroke_of
from bench.faults import Injector
from bench.picks.cutter import PickCutter
from bench.picks.recogniser import Recogniser
from bench.picks.settings import Training
from bench.picks.supervisor import tared
from bench.sim.capillary import slide
from bench.sim.capillary.settings import CellSettings, Distance, Physics

T = TypeVar("T")

BATCH = 20
OWN_FIRST = 100
"""So many training picks come from the cell itself, before any is spent on a varied one."""

_ANYWHERE = Distance(max=0.0052)
_AT_THE_MOUTH = Distance(min=0.001, max=0.0015)
_AT_THE_BORE = Distance(min=0.0032, max=0.0038)
_AT_THE_RIM = Distance(min=0.0043, max=0.0046)
_SYLLABUS = (
    (_AT_THE_RIM, False),
    *[(_ANYWHERE, False)] * 4,
    (_AT_THE_MOUTH, False),
    (_AT_THE_MOUTH, False),
    (_AT_THE_BORE, False),
    (_ANYWHERE, True),
    (Distance(max=0.002), True),
)
"""The offset, and whether the gripper is occupied, of ten training picks. Edges get more than their share,
because a tube does its rarest things there."""


def pick_on_slide(
    offset: Array,
    occupied: bool,
    cell: CellSettings,
    physics: Physics,
    rng: np.random.Generator,
    injector: Injector | None = None,
) -> Trial:
    """One pick's window, labelled with what was truly touched."""
    samples, truth = slide.pick(offset, occupied, cell, physics, rng)
    (window,) = PickCutter(stroke_of(cell)).feed(injector.apply(samples) if injector else samples)
    return replace(window, time=window.time - window.time[0], label=truth)


def each(context: Context, function: Callable[[int], T], count: int, label: str) -> Iterator[T]:
    """``function(index)`` for each index, in batches, since one pick is too small a task to send anywhere."""
    batches = [range(start, min(start + BATCH, count)) for start in range(0, count, BATCH)]
    return chain.from_iterable(context.map(partial(_batch, function), batches, label))


def training_picks(experiment: CapillaryExperiment, context: Context) -> list[Trial]:
    """The picks to learn from. No test uses their random streams."""
    function = partial(
        _training_pick, experiment.seed, experiment.cell, experiment.varied_share, experiment.physics
    )
    return list(each(context, function, experiment.training, "Training picks"))


def learn(picks: Sequence[Trial], seed: int) -> Recogniser:
    """The cell's recogniser."""
    return Recogniser.fit(picks, Training(direction="ignore"), seed)


def _batch(function: Callable[[int], T], indices: range) -> list[T]:
    return [function(index) for index in indices]


def _training_pick(seed: int, cell: CellSettings, varied_share: float, physics: Physics, index: int) -> Trial:
    rng = stream(seed, index, "capillary/training")
    round_, place = divmod(index, len(_SYLLABUS))
    distance, occupied = _SYLLABUS[place]
    source = cell.varied() if index >= OWN_FIRST and is_chosen(round_, varied_share) else cell
    pick = pick_on_slide(distance.draw(rng), occupied, source, physics, rng)
    return replace(tared(pick), name=str(index + 1))


def is_chosen(index: int, share: float) -> bool:
    """Picks an evenly spread ``share`` of the indices."""
    return int((index + 1) * share) > int(index * share)
