"""Reads healthy logs into unbroken runs, and refuses those from which no twin can come."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import pairwise

import numpy as np

from bench.core.errors import InputError
from bench.core.findings import Problem
from bench.core.samples import Samples, concatenate
from bench.identification.observations import CREEP
from bench.motion.trajectory import is_prismatic, travel_limits
from bench.robots import Robot
from bench.stream.intake import Intake

SHORTEST_RUN = 0.5
"""s. A shorter piece between two gaps is left out."""
FEWEST_ROWS = 20
"""So is one with fewer rows."""
LONGEST_RUN = 60.0
"""s. Longer runs are cut, so that a long log can be thinned out."""
MOST_SECONDS = 480.0
"""Of more data, runs that are spread evenly over it are kept. More would not improve the fit."""
LEAST_MOTION = 1.5
"""s. Some joint must move for this long, or nothing is left to check the fit on."""
LIMIT_SLACK = {"rad": 0.2, "m": 0.02}
"""How far a real joint may be beyond its URDF's limits, which often keep a margin."""
SLOWEST_RATE = 5.0
"""Hz. Slower logs do not show an arm's acceleration."""


def clean_runs(blocks: Iterable[Samples], robot: Robot, problems: list[Problem]) -> Iterator[Samples]:
    """The unbroken parts of one log, without its corrupt rows, whose defects are added to ``problems``."""
    intake, parts = Intake(robot.joints), list[Samples]()
    for piece in (piece for block in blocks for piece in intake.pieces(block)):
        if piece.restarts:
            yield from _cut(parts, keep_rest=False)
        parts.append(piece.samples)
        if sum(len(part) for part in parts) * _period(piece.samples) > 2 * LONGEST_RUN:
            yield from _cut(parts, keep_rest=True)
    yield from _cut(parts, keep_rest=False)
    problems += intake.guard.problems


def spread(runs: Iterable[Samples]) -> list[Samples]:
    """Every run, or every second, or every fourth: as many as `MOST_SECONDS` allows."""
    kept, stride = list[Samples](), 1
    for index, run in enumerate(runs):
        kept += [run] * (index % stride == 0)
        if len(kept) > 1 and sum(map(seconds, kept)) > MOST_SECONDS:
            kept, stride = kept[::2], 2 * stride
    return kept


def seconds(run: Samples) -> float:
    return float(run.time[-1] - run.time[0])


def rate_of(runs: Sequence[Samples]) -> float:
    """Rows a second."""
    return sum(len(run) - 1 for run in runs) / sum(map(seconds, runs))


def check_run(run: Samples, robot: Robot) -> None:
    """Refuse a run that cannot be of this arm, in SI units."""
    if (rate := rate_of([run])) < SLOWEST_RATE:
        raise InputError(
            f"the rows are {1 / rate:.3g} s apart, and a fit needs at least {SLOWEST_RATE:g} a second; "
            "if the stamps are not in seconds, give `time_unit` in the profile"
        )
    assert run.position is not None  # `_cut` keeps no other
    lower, upper = travel_limits(robot)
    beyond = np.maximum(run.position - upper, lower - run.position)
    for j, joint in enumerate(robot.joints):
        row, unit = beyond[:, j].argmax(), "m" if is_prismatic(robot)[j] else "rad"
        if beyond[row, j] > LIMIT_SLACK[unit]:
            raise InputError(
                f"the log contradicts the URDF: {joint} is at {run.position[row, j]:.4g}, outside its limits "
                f"of {lower[j]:.3g} to {upper[j]:.3g} {unit}. Check `robot`, the order of `joints`, and "
                "`position_unit` (for degrees), `scale` and `offset` in the profile"
            )


def check_content(runs: Sequence[Samples]) -> None:
    """Refuse runs without efforts, or without motion."""
    if not runs:
        raise InputError(
            f"no unbroken stretch has a position for every joint over {SHORTEST_RUN:g} s and "
            f"{FEWEST_ROWS} rows; if the stamps are not in seconds, give `time_unit` in the profile"
        )
    if not any(run.effort is not None and (abs(run.effort - run.effort[0]) > 0).any() for run in runs):
        raise InputError(
            "there is no effort to fit: it is missing, zero or constant. Record torques or currents"
        )
    if (moving := sum(_seconds_in_motion(run) for run in runs)) < LEAST_MOTION:
        raise InputError(
            f"there is too little motion to fit: the arm moves for {moving:.2g} s, and a fit needs "
            f"{LEAST_MOTION:g} s at the least. Record it while every joint moves both ways"
        )


def _seconds_in_motion(run: Samples) -> float:
    assert run.position is not None
    stride = max(round(SHORTEST_RUN / 4 * rate_of([run])), 1)
    elapsed, travel = np.diff(run.time[::stride]), abs(np.diff(run.position[::stride], axis=0))
    return float(elapsed[travel.max(axis=1) > CREEP * elapsed].sum())


def _period(samples: Samples) -> float:
    return seconds(samples) / (len(samples) - 1) if len(samples) > 1 else 0.0


def _cut(parts: list[Samples], keep_rest: bool) -> Iterator[Samples]:
    """Empty ``parts`` into runs. With ``keep_rest``, the last of them stays, to grow on."""
    if not any(map(len, parts)):
        return parts.clear()
    whole = concatenate(parts)
    parts.clear()
    if whole.position is None:
        return
    count = max(round(seconds(whole) / LONGEST_RUN), 1)
    edges = [-np.inf, *np.linspace(whole.time[0], whole.time[-1], count + 1)[1:-1], np.inf]
    runs = [whole.between(*span) for span in pairwise(edges)]
    parts += [runs.pop()] if keep_rest else []
    for run in runs:
        assert run.position is not None
        run = run.take(np.isfinite(run.position.sum(axis=1)), slice(None))
        if len(run) >= FEWEST_ROWS and seconds(run) >= SHORTEST_RUN:
            yield run
