"""Writes samples as a log."""

import csv
import gzip
import itertools
from collections.abc import Iterable
from pathlib import Path

import numpy as np

from bench.core.errors import InputError
from bench.core.files import PathLike, writing
from bench.core.samples import SIGNALS, Samples, Signal
from bench.core.tables.workbook import is_workbook
from bench.core.tables.writing import defused
from bench.logs.arrays import SUFFIXES
from bench.logs.profile import Topics


def is_csv_name(path: Path) -> bool:
    """Whether a file of this name is to be text: it has a suffix, and none of another format."""
    return not is_workbook(path) and path.suffix.lower() not in ("", ".bag", ".mcap", ".db3", *SUFFIXES)


def is_table_name(path: Path) -> bool:
    """Whether a name asks for a table or for arrays."""
    return is_workbook(path) or path.suffix.lower() in (".csv", ".gz", *SUFFIXES)


def write_log(path: PathLike, samples: Samples | Iterable[Samples], topics: Topics | None = None) -> None:
    """Write a log whole, or not at all: CSV, or a ROS 2 bag if ``path`` has no suffix or is .mcap or .db3.

    A CSV file has the columns of the signals that the first three blocks provide; a later one is refused.
    """
    path = Path(path)
    blocks = iter([samples] if isinstance(samples, Samples) else samples)
    if not is_csv_name(path) and path.suffix.lower() not in ("", ".mcap", ".db3"):
        raise InputError("samples can be written as .csv, .csv.gz, .mcap, .db3 or a ROS 2 bag folder", path)
    if path.suffix.lower() in ("", ".mcap", ".db3"):
        from bench.logs.recorder import Recorder

        with Recorder(path, topics=topics) as recorder:
            for block in blocks:
                recorder.write(block)
        return
    # Either stream may start a little before the other.
    head = list(itertools.islice(blocks, 3))
    channels = {signal: block.labels(signal) for block in head for signal in block.signals}
    channels = {signal: channels[signal] for signal in SIGNALS if signal in channels}
    names = itertools.chain(*channels.values())
    create = gzip.open if path.suffix.lower() == ".gz" else open
    with writing(path) as draft, create(draft, "wt", encoding="utf-8", newline="") as file:
        csv.writer(file, lineterminator="\n").writerow(map(defused, ["time", *names]))
        for block in itertools.chain(head, blocks):
            if late := block.signals.keys() - channels.keys():
                raise InputError(
                    f"the {min(late)} starts after the CSV header is written; write a bag instead", path
                )
            file.writelines(_lines(block, channels))


def _lines(block: Samples, channels: dict[Signal, list[str]]) -> list[str]:
    """Where the wrench has stamps of its own it has rows of its own, in which the joints are blank."""
    widths = {signal: len(names) for signal, names in channels.items() if signal != "wrench"}
    arrays = [
        block.signals.get(signal, np.full((len(block), width), np.nan)) for signal, width in widths.items()
    ]
    time = block.time if widths else block.time[:0]
    if "wrench" not in channels:
        return _text("", [time, *arrays], "")
    if block.wrench is not None and np.array_equal(time, block.stamps("wrench")):
        return _text("", [time, *arrays, block.wrench], "")
    lines = _text("", [time, *arrays], "," * 6)
    if block.wrench is None:
        return lines
    wrench_time = block.stamps("wrench")
    lines += _text("," * sum(widths.values()), [wrench_time, block.wrench], "")
    # Running maxima keep each stream in its own order, even where its stamps go back.
    order = np.argsort(
        np.concatenate([np.fmax.accumulate(time), np.fmax.accumulate(wrench_time)]), kind="stable"
    )
    return [lines[index] for index in order]


def _text(blanks_before: str, columns: list[np.ndarray], blanks_after: str) -> list[str]:
    rows = np.column_stack(columns).tolist()
    return [
        f"{time!r},{blanks_before}{','.join(map(repr, values))}{blanks_after}\n" for time, *values in rows
    ]
