"""From what truly happened on each plate to the metrics and the report of ``capillary_recovery``."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import asdict
from itertools import groupby
from string import ascii_uppercase

import numpy as np

from bench.core.display import counted
from bench.core.exhibits import Cell, Colour, Exhibit, Heatmap, Note, Section, Table
from bench.core.outcome import Outcome
from bench.core.uncertainty import share_error
from bench.core.units import Label
from bench.experiments.capillary import pictures
from bench.experiments.capillary.cell import Attempt, PlateRun
from bench.picks.paper import AUTHORS
from bench.sim.capillary.settings import COLUMNS

RETRIES = 2
"""A tube counts as recovered if it is held within this many."""
MAPS = 2
LISTED_STOPS = 200
FATES: Mapping[str, Colour] = {
    "held at once": "good",
    "held on a retry": 0,
    "skipped": "warning",
    "stopped": "muted",
    "failed but passed": "bad",
}


def tubes_of(runs: Sequence[PlateRun]) -> list[list[Attempt]]:
    """The attempts at each tube."""
    return [list(group) for run in runs for _, group in groupby(run.attempts, lambda attempt: attempt.well)]


def fate(attempts: Sequence[Attempt]) -> str:
    """What became of a tube: one of `FATES`."""
    last = attempts[-1]
    if last.action != "continue":
        return "skipped" if last.action == "skip" else "stopped"
    if last.truth != "normal":
        return "failed but passed"
    return "held at once" if len(attempts) == 1 else "held on a retry"


def outcome(runs: Sequence[PlateRun], rivals: Mapping[str, Sequence[PlateRun]], seed: int) -> Outcome:
    """Score the scenario's own ``runs``, beside the ``rivals``' runs of its first plates."""
    tubes = tubes_of(runs)
    attempts = [attempt for tube in tubes for attempt in tube]
    small = [tube for tube in tubes if tube[0].truth == "small_offset"]
    compared = {**rivals, "compared": runs[: len(rivals["paper"])]}
    successes = {
        "recovery_rate": [_saved(tube) and len(tube) <= 1 + RETRIES for tube in small],
        "occupied_stop_rate": [
            attempt.action == "stop" for attempt in attempts if attempt.truth == "occupied"
        ],
        "saved": [_saved(tube) for tube in tubes],
        **{f"saved_{name}": [_saved(tube) for tube in tubes_of(each)] for name, each in compared.items()},
    }
    fates = Counter(map(fate, tubes))
    metrics = {
        "small_offsets": len(small),
        **{name: float(np.mean(each)) if each else None for name, each in successes.items()},
        "failures_passed": fates["failed but passed"],
        "stops": fates["stopped"],
    }
    examples = {label: pick for run in reversed(runs) for label, pick in run.examples.items()}
    maps = [_map(number, run) for number, run in enumerate(runs[:MAPS], 1) if run.attempts]
    stops = [
        (number, each) for number, run in enumerate(runs, 1) for each in run.attempts if each.action == "stop"
    ]
    recovered, saved = sum(successes["recovery_rate"]), sum(successes["saved"])
    return Outcome(
        f"{recovered:,} of {counted(len(small), 'tube')} with a small offset were recovered. "
        f"In all, {saved:,} of {counted(len(tubes), 'tube')} were saved.",
        metrics,
        [
            Section("Recovery", [*_comparison(runs, compared), *maps, *_stop_table(stops)]),
            Section("The pick", [pictures.traces(examples), pictures.animation(seed)]),
        ],
        {
            "fates": {name: fates[name] for name in FATES},
            "stopped": [{"plate": number, **asdict(attempt)} for number, attempt in stops[:LISTED_STOPS]],
        },
        {name: share_error(sum(each) / len(each), len(each)) for name, each in successes.items() if each},
        next((run.divergence for run in runs if run.divergence), None),
        notes=dict.fromkeys(metrics, Note("", "Recovery")),
    )


def _saved(tube: Sequence[Attempt]) -> bool:
    return fate(tube).startswith("held")


def _comparison(runs: Sequence[PlateRun], compared: Mapping[str, Sequence[PlateRun]]) -> Sequence[Exhibit]:
    policies = {
        "No recovery": compared["no_recovery"],
        AUTHORS: compared["paper"],
        "Ours": compared["compared"],
        "Ours, all plates": runs,
    }
    rows: list[Sequence[Cell]] = []
    for name, each in policies.items():
        if tubes := tubes_of(each):
            fates = Counter(map(fate, tubes))
            rows.append((name, len(tubes), sum(map(_saved, tubes)), *(fates[kind] for kind in FATES)))
    caption = (
        "Each policy meets the same plates with the same recogniser. The published one takes torque over "
        "force for the offset, and carries it to later tubes at once."
    )
    return [Table("Tubes saved", ("Policy", "Tubes", "Saved", *map(str.capitalize, FATES)), rows, caption)]


def _stop_table(stops: Sequence[tuple[int, Attempt]]) -> Sequence[Exhibit]:
    rows: list[Sequence[Cell]] = []
    for plate, attempt in stops[:LISTED_STOPS]:
        row, column = divmod(attempt.well, COLUMNS)
        truth = pictures.words(attempt.truth)
        rows.append(
            (plate, f"{ascii_uppercase[row]}{column + 1}", attempt.reason, truth, 1000 * attempt.offset)
        )
    columns = ("Plate", "Well", "Why it stopped", "What truly happened", Label("True offset", "mm"))
    return [Table(counted(len(stops), "stop"), columns, rows)] if rows else []


def _map(number: int, run: PlateRun) -> Heatmap:
    tubes = tubes_of([run])
    rows = max(tube[0].well for tube in tubes) // COLUMNS + 1
    values, labels = np.full((rows, COLUMNS), np.nan), [[""] * COLUMNS for _ in range(rows)]
    for tube in tubes:
        row, column = divmod(tube[0].well, COLUMNS)
        values[row, column] = list(FATES).index(fate(tube))
        labels[row][column] = f"{1000 * tube[0].offset:.1f}"
    return Heatmap(
        f"Plate {number}",
        values,
        list(ascii_uppercase[:rows]),
        [str(column + 1) for column in range(COLUMNS)],
        labels=labels,
        categories=list(FATES.items()),
        caption="The number is the true offset of the first pick, in millimetres.",
    )
