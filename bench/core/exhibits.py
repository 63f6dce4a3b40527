"""What a report shows, as plain data. Only `bench.report` knows how it is drawn.

All text is shown as typed. ``colour`` is an index into the report's palette, or one of `Tone`;
None takes the next one. A column or an axis of measured values is named by a `Label`, which holds their unit.
"""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal

from numpy.typing import ArrayLike

from bench.core.units import Quantity

Tone = Literal["good", "bad", "warning", "muted", "ink"]
Colour = int | Tone | None


@dataclass(frozen=True)
class Note:
    """A few words that lead to their evidence. It can be a table's cell.

    Attributes:
        text: Such as ``the fault was missed in episode 3``.
        section: The title of the section, card or fold that shows it, to which the words link.
        time: The moment on that section's time axes, on which the link zooms in.
        within: The title of the section or fold that holds it, where several have a section of that title.
    """

    text: str
    section: str = ""
    time: float | None = None
    within: str = ""

    def __str__(self) -> str:
        return self.text


Cell = str | float | int | bool | Quantity | Note | None


@dataclass(frozen=True)
class Line:
    """A curve, or one for each column of a 2-D ``y``. NaN breaks it; thinning keeps its peaks."""

    x: ArrayLike
    y: ArrayLike
    label: str = ""
    colour: Colour = None
    dashed: bool = False
    markers: bool = False


@dataclass(frozen=True)
class Points:
    """A scatter. With ``values``, they colour the points, on a scale titled ``label``."""

    x: ArrayLike
    y: ArrayLike
    label: str = ""
    colour: Colour = None
    values: ArrayLike | None = None
    size: float = 12


@dataclass(frozen=True)
class Bars:
    """Bars over named categories. Several in one panel stand side by side."""

    names: Sequence[str]
    heights: ArrayLike
    label: str = ""
    colour: Colour = None


@dataclass(frozen=True)
class Rule:
    """A straight line across the panel where ``axis`` equals ``at``: a threshold (y) or a moment (x)."""

    axis: Literal["x", "y"]
    at: float
    label: str = ""
    colour: Colour = "bad"


@dataclass(frozen=True)
class Band:
    """A shaded range of ``axis``: a fault's duration (x) or a reference band (y)."""

    axis: Literal["x", "y"]
    low: float
    high: float
    label: str = ""
    colour: Colour = "warning"


Layer = Line | Points | Bars | Rule | Band


@dataclass(frozen=True)
class Panel:
    """One pair of axes. If it shows a ``metric``, the bounds that a scenario expects of that are drawn."""

    y_label: str
    layers: Sequence[Layer]
    log_y: bool = False
    y_limits: tuple[float, float] | None = None
    metric: str = ""


@dataclass(frozen=True)
class Plot:
    """Panels stacked over one x axis. ``equal`` gives both axes one scale, as for a map."""

    title: str
    x_label: str
    panels: Sequence[Panel]
    caption: str = ""
    log_x: bool = False
    equal: bool = False


@dataclass(frozen=True)
class Heatmap:
    """A coloured grid of ``values``, shape (rows, columns). NaN is grey.

    Attributes:
        labels: The text in each cell. By default, the values of a small grid.
        categories: If given, the values are indices into these (name, colour) pairs, shown as a legend.
    """

    title: str
    values: ArrayLike
    rows: Sequence[str]
    columns: Sequence[str]
    value_label: str = ""
    y_label: str = ""
    x_label: str = ""
    labels: Sequence[Sequence[str]] | None = None
    categories: Sequence[tuple[str, Colour]] = ()
    log: bool = False
    caption: str = ""


@dataclass(frozen=True)
class Box:
    """A box with edges ``size`` (3,) about ``centre`` (3,), in metres, turned by a (3, 3) ``rotation``."""

    centre: ArrayLike
    size: ArrayLike
    rotation: ArrayLike | None = None


@dataclass(frozen=True)
class Sphere:
    """A ball about ``centre`` (3,), in metres."""

    centre: ArrayLike
    radius: float


@dataclass(frozen=True)
class Plane:
    """A plane through ``point`` (3,), in metres. The part near the arm is drawn."""

    point: ArrayLike
    normal: ArrayLike


Solid = Box | Sphere | Plane


@dataclass(frozen=True)
class ArmPicture:
    """A picture of an arm.

    Attributes:
        points: The base, each joint's origin and the tip, in metres, shape (J + 2, 3).
        joints: The J joint names.
        flagged: The joints to mark as faulty.
        path: Where the tool went, shape (N, 3).
        axes: Each joint's unit axis, shape (J, 3).
        obstacles: What stands around the arm, in the frame of ``points``.
    """

    title: str
    points: ArrayLike
    joints: Sequence[str]
    flagged: Sequence[str] = ()
    path: ArrayLike | None = None
    axes: ArrayLike | None = None
    caption: str = ""
    obstacles: Sequence[Solid] = ()


@dataclass(frozen=True)
class Shape:
    """A filled polygon, or with ``width`` (in the drawing's units) a stroke. ``points`` is (frames, N, 2)."""

    points: ArrayLike
    colour: Colour = None
    width: float = 0


@dataclass(frozen=True)
class Animation:
    """Shapes that move, drawn to scale with y up, in a loop of ``seconds``."""

    title: str
    shapes: Sequence[Shape]
    seconds: float
    caption: str = ""


@dataclass(frozen=True)
class Text:
    """A paragraph, or with ``code`` a preformatted block."""

    text: str
    code: bool = False


@dataclass(frozen=True)
class Table:
    """A table. Numbers are rounded for display, and only the first rows of a long one are shown.

    Attributes:
        columns: A `Label` for each column of values in one unit. Where units differ, cells are `Quantity`.
        marked: The indices of the rows that failed.
    """

    title: str
    columns: Sequence[str]
    rows: Sequence[Sequence[Cell]]
    caption: str = ""
    marked: Collection[int] = ()


@dataclass(frozen=True)
class Folded:
    """Bulk that few readers need. Only the title shows until it is opened."""

    title: str
    exhibits: Sequence["Exhibit"]


@dataclass(frozen=True)
class Card:
    """Facts about one thing, each under its heading, with any ``exhibits`` beside them."""

    title: str
    facts: Mapping[str, Cell]
    exhibits: Sequence["Exhibit"] = ()


@dataclass(frozen=True)
class Section:
    """Exhibits under one heading. It can be an exhibit of another."""

    title: str
    exhibits: Sequence["Exhibit"] = field(default_factory=list)


Exhibit = Text | Table | Plot | Heatmap | ArmPicture | Animation | Folded | Card | Section
