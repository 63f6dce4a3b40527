"""Force/torque trials in a table: ``trial,label,time,fx,fy,fz,tx,ty,tz``, a row a sample."""

import re
from collections.abc import Iterable
from pathlib import Path

import numpy as np

from bench.core.display import listed
from bench.core.errors import InputError
from bench.core.files import PathLike
from bench.core.picks import Trial
from bench.core.samples import WRENCH_AXES
from bench.core.tables import Table, read_table, write_table

COLUMNS = ("trial", "label", "time", *WRENCH_AXES)
MAX_TRIALS = 100_000

_WHOLE = re.compile(r"^(\d+)\.0+$")  # trial 7, once a program has taken the column for floats


def read_trials(path: PathLike, *, labelled: bool = False) -> list[Trial]:
    """The trials of a CSV or xlsx file, in order of first appearance. Their rows may come in any order.

    A label need only stand in one row of its trial. Labels that differ in letter case alone are one label.

    Args:
        labelled: Whether the ``label`` column must be there.
    """
    table = read_table(Path(path))
    needed = [name for name in COLUMNS if labelled or name != "label"]
    if missing := [name for name in needed if table.find(name) is None]:
        raise InputError(f"no column named {listed(missing)}; trials need {', '.join(needed)}", path)
    numbers = table.numbers(COLUMNS[2:])
    labels = _labels(table)
    trials = []
    for name, rows in _rows_by_trial(table).items():
        rows.sort(key=numbers[:, 0].__getitem__)
        time = numbers[rows, 0]
        for at in np.flatnonzero(np.diff(time) == 0)[:1]:
            message = f"trial {name!r} has the time {time[at]:g} twice; give each trial a name of its own"
            raise InputError(message, table.where(rows[at + 1], "time"))
        trials.append(Trial(name, time, numbers[rows, 1:], _label_of(table, name, rows, labels)))
    return trials


def _rows_by_trial(table: Table) -> dict[str, list[int]]:
    rows: dict[str, list[int]] = {}
    for row, name in enumerate(table.text("trial")):
        if not name:
            raise InputError("the cell is empty; every row must name its trial", table.where(row, "trial"))
        rows.setdefault(_WHOLE.sub(r"\1", name) if "." in name else name, []).append(row)
    if len(rows) > MAX_TRIALS:
        raise InputError(f"the file has {len(rows):,} trials; the limit is {MAX_TRIALS:,}", table.path)
    return rows


def _labels(table: Table) -> list[str]:
    """Each row's label in the spelling that came first, or an empty string."""
    if table.find("label") is None:
        return [""] * len(table)
    spellings: dict[str, str] = {}
    return [spellings.setdefault(label.casefold(), label) for label in table.text("label")]


def _label_of(table: Table, name: str, rows: Iterable[int], labels: list[str]) -> str | None:
    row_of = {labels[row]: row for row in rows if labels[row]}
    if len(row_of) > 1:
        message = f"trial {name!r} has more than one label: {listed(list(row_of))}"
        raise InputError(message, table.where(max(row_of.values()), "label"))
    return next(iter(row_of), None)


def write_trials(path: PathLike, trials: Iterable[Trial]) -> None:
    """Write trials as `read_trials` reads them, rounded to a microsecond, a micronewton and 1 µN·m."""
    rows = (
        (trial.name, trial.label, *row)
        for trial in trials
        for row in np.column_stack([trial.time, trial.wrench]).round(6).tolist()
    )
    write_table(path, COLUMNS, rows)
