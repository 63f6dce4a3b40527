"""The global indices of one arm, and what a report shows of them."""

from dataclasses import dataclass

import numpy as np

from bench.core.exhibits import Cell, Panel, Plot, Points, Section, Table
from bench.core.uncertainty import standard_error
from bench.core.units import NUMBER, Label, Metric, Quantity, metric_label
from bench.design.indices import estimate
from bench.design.isotropy import local_indices
from bench.design.mobility import mobility_of
from bench.design.sampling import REPLICATES, replicate_points, replicate_size
from bench.design.settings import INDICES, MEASURES, Sampling, index_meanings
from bench.robots import Robot
from bench.robots.chain import chain_of
from bench.robots.kinematics import forward

MAP_POSES = 2**18
MAP_CELLS = 56


@dataclass(frozen=True)
class ArmIndices:
    """How dexterous an arm is over its joint limits."""

    robot: str
    tip: str
    joints: tuple[str, ...]
    samples: int
    indices: dict[str, float]
    """The six global indices, each from 0 to 1."""
    manipulability: float
    reach: float
    workspace_volume: float
    errors: dict[str, float]
    """The standard error of each of the nine."""
    axes: dict[str, int]
    """How many axes each index is taken on. On fewer than two, nothing can be uneven, so it is 1."""

    @property
    def values(self) -> dict[str, float]:
        """The six indices and the three measures."""
        return self.indices | {name: getattr(self, name) for name in MEASURES}

    @property
    def meanings(self) -> dict[str, Metric]:
        return index_meanings(self.axes["workspace_volume"])

    def table(self, plain_words: bool = False) -> tuple[list[str], list[list[Cell]]]:
        """A header, and a row for each value."""
        rows: list[list[Cell]] = []
        for name, value in self.values.items():
            label, error = metric_label(name, self.meanings[name]), float(f"{self.errors[name]:.1g}")
            sizes = (Quantity(each, label.unit) for each in (value, error))
            rows.append([label.name if plain_words else name, *sizes, self.axes.get(name)])
        return ["index", "value", "standard error", "axes"], rows


def measure_arm(robot: Robot, sampling: Sampling, seed: int = 0) -> ArmIndices:
    """Every index and measure of one arm."""
    names, mobility = [*INDICES, *MEASURES], mobility_of(robot)
    limits = robot.lower, robot.upper
    replicates = estimate([chain_of(robot)], limits, mobility, names, sampling, seed)[:, 0]
    values = dict(zip(names, replicates.mean(axis=0).tolist(), strict=True))
    return ArmIndices(
        robot.name,
        robot.tip,
        robot.joints,
        REPLICATES * replicate_size(sampling.samples),
        {name: values[name] for name in INDICES},
        **{name: values[name] for name in MEASURES},
        errors=dict(zip(names, standard_error(replicates).round(12).tolist(), strict=True)),
        axes=dict(zip(INDICES, mobility.ranks, strict=True)) | {"workspace_volume": mobility.linear},
    )


def index_section(arm: ArmIndices) -> Section:
    """The table of an arm's values."""
    caption = f"From {arm.samples:,} poses, on the axes that the arm spans. On one or none, an index is 1."
    header, rows = arm.table(plain_words=True)
    table = Table(
        f"{arm.robot}, to {arm.tip}", [Label(name.capitalize(), NUMBER) for name in header], rows, caption
    )
    return Section("Global indices", [table])


def dexterity_section(robot: Robot, sampling: Sampling, seed: int = 0) -> Section:
    """Maps of the local linear-velocity index over the workspace, from above and from the side."""
    chain = chain_of(robot)
    q = replicate_points(robot.lower, robot.upper, MAP_POSES, seed).reshape(-1, chain.size)
    dexterity = local_indices(chain, mobility_of(robot), q, sampling.norm == "frobenius")[0]
    x, y, z = forward(chain, q)[0].T
    views = [("From above", Label("x", "m"), Label("y", "m"), x, y)]
    if np.ptp(z) > 1e-2 * np.ptp(x + y):
        views.append(
            (
                "From the side",
                Label("Distance from the base's z axis", "m"),
                Label("z", "m"),
                np.hypot(x, y),
                z,
            )
        )
    caption = "Each dot is the mean over the poses that put the tip there. 0 is singular, and 1 is isotropic."
    plots = [
        Plot(title, across, [Panel(up, [_cell_means(np.array(points), dexterity)])], caption, equal=True)
        for title, across, up, *points in views
    ]
    return Section("Dexterity over the workspace", plots)


def _cell_means(points: np.ndarray, values: np.ndarray) -> Points:
    """One dot for each square cell that holds some of the `points` (2, N)."""
    pitch = max(np.ptp(points, axis=1).max(), 1e-6) / MAP_CELLS
    corner = points.min(axis=1, keepdims=True)
    columns, rows = ((points - corner) / pitch).round().astype(int)
    cells, cell_of = np.unique(columns * (MAP_CELLS + 1) + rows, return_inverse=True)
    x, y = corner + pitch * np.array(np.divmod(cells, MAP_CELLS + 1))
    means = np.bincount(cell_of, values) / np.bincount(cell_of)
    return Points(x, y, Label("Linear-velocity dexterity", NUMBER), values=means, size=22)
