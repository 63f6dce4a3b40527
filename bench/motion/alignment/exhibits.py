"""What a report and the terminal say of an alignment."""

import numpy as np

from bench.core.display import counted
from bench.core.exhibits import Cell, Exhibit, Folded, Panel, Plot, Points, Section, Table, Text
from bench.core.units import NUMBER, Label, Metric, Quantity
from bench.motion.alignment.result import Alignment, Placement

METRICS = {
    "error_before": Metric(
        "m",
        "The RMS distance of the measured points from the URDF's arm, with its base and tool fitted.",
        "Tool error before",
    ),
    "error_after": Metric(
        "m",
        "Their RMS distance from the corrected arm, each predicted from the others. It includes the noise.",
        "Tool error after",
    ),
    "noise": Metric("m", "The standard deviation of one measured coordinate, with all that is not modelled."),
    "uncertainty": Metric("m", "The corrected arm's RMS standard error, over the whole joint ranges."),
}
_INTERVAL = "95% interval (±)"
_DRAWN = 3000
_LISTED = 30


def milli(value: float | None, unit: str = "m") -> Quantity:
    """A small length or angle in mm or mrad, to three digits."""
    return Quantity(None if value is None else float(f"{1e3 * value:.3g}"), f"m{unit}")


def summary(found: Alignment) -> str:
    """The result in a few sentences."""
    zeros = {
        name: zero
        for name, zero in found.joint_zero.items()
        if _stands_out(zero, found.joint_zero_interval[name])
    }
    worst = max(zeros, key=lambda name: abs(zeros[name] or 0), default=None)
    text = (
        f"Correcting {found.robot} cuts its RMS error at {counted(found.poses, 'pose')} from "
        f"{milli(found.error_before)} to {milli(found.error_after)}. "
    )
    if worst:
        text += (
            f"The zero that is furthest off is that of {worst}, by {milli(zeros[worst], found.units[worst])}."
        )
    else:
        text += "No joint's zero is off by more than its error bar."
    if wild := len(found.wild_rows):
        text += f" {counted(wild, 'outlier')} {'was' if wild == 1 else 'were'} set aside."
    return text


def zero_table(found: Alignment) -> Table:
    rows: list[list[Cell]] = []
    for name, zero in found.joint_zero.items():
        interval, unit = found.joint_zero_interval[name], found.units[name]
        verdict = "off" if _stands_out(zero, interval) else "within its error bar"
        rows.append(
            [name, milli(zero, unit), milli(interval, unit), "not measurable" if zero is None else verdict]
        )
    caption = "The true position minus the encoder's reading. An interval includes what the links could hide."
    marked = [number for number, row in enumerate(rows) if row[-1] == "off"]
    return Table("Joint zeros", ["Joint", "Zero", _INTERVAL, "Verdict"], rows, caption, marked)


def wild_rows_text(found: Alignment) -> str:
    rows, more = found.wild_rows[:_LISTED], len(found.wild_rows) - _LISTED
    return f"Data rows set aside: {', '.join(map(str, rows))}{f' and {more} more' * (more > 0)}."


def sections(found: Alignment) -> list[Section]:
    """The body of a report."""
    links = sorted(found.links, key=lambda link: -abs(link.value) / link.interval)
    link_rows: list[list[Cell]] = [
        [link.joint, link.part, milli(link.value, link.unit), milli(link.interval, link.unit)]
        for link in links
    ]
    caption = (
        "How far each joint's axis is from where the URDF has it, in the joint's frame; the surest first."
    )
    link_table = Table("Links", ["Joint", "Error", "Size", _INTERVAL], link_rows, caption)
    frames = Table(
        "Frames",
        [
            "Frame",
            *(Label(name, "m") for name in "xyz"),
            *(Label(name, "rad") for name in ("Roll", "Pitch", "Yaw")),
            _INTERVAL,
        ],
        [
            _frame_row("The base, in the measuring frame", found.base),
            _frame_row(f"The measured point, from {found.tip}", found.tool),
        ],
        "Both take up the zeros that are not measurable.",
    )
    note = (
        "Each is counted as the error that it is named beside. The measured point is predicted just as well "
        f"either way, but other frames, such as {found.tip}, may be off by them."
    )
    hidden = Table(
        "Errors that look alike",
        ["These measurements leave open"],
        [[line] for line in found.confounded],
        note,
    )
    return [
        Section("Misalignments", [zero_table(found), _distances(found), *_wild(found)]),
        Section("Geometry", [frames, Folded(f"The {len(links)} errors of the links", [link_table])]),
        Section("What cannot be told apart", [hidden]),
    ]


def _stands_out(value: float | None, interval: float | None) -> bool:
    return value is not None and interval is not None and abs(value) > interval


def _frame_row(name: str, frame: Placement) -> list[Cell]:
    interval = ", ".join(
        str(milli(size, unit))
        for size, unit in ((frame.xyz_interval, "m"), (frame.rpy_interval, "rad"))
        if size
    )
    angles = frame.rpy if frame.rpy_interval else [None] * 3
    return [name, *frame.xyz, *angles, interval]


def _distances(found: Alignment) -> Plot:
    rows = np.arange(1, found.poses + 1)
    wild = np.isin(rows, found.wild_rows)
    shown = ~wild & (rows % -(-found.poses // _DRAWN) == 0)
    layers = [
        Points(rows[shown], 1e3 * found.before[shown], "By the URDF", "muted"),
        Points(rows[shown], 1e3 * found.after[shown], "Corrected", 0),
        *([Points(rows[wild], 1e3 * found.after[wild], "Set aside", "bad")] if wild.any() else []),
    ]
    caption = "A trend along the rows points to drift of the arm or the instrument during the measurement."
    panel = Panel(Label("Distance", "mm"), layers, log_y=True)
    return Plot("Distance of each measured point from the arm", Label("Row", NUMBER), [panel], caption)


def _wild(found: Alignment) -> list[Exhibit]:
    return [Text(wild_rows_text(found))] if found.wild_rows else []
