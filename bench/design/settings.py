"""The options of global indices and of rankings."""

from typing import Annotated, Literal

from pydantic import Field, field_validator

from bench.core.errors import InputError
from bench.core.settings import Settings, refusal
from bench.core.units import NUMBER, Metric
from bench.design.rankers import RANKERS

INDICES = {
    "linear_velocity": Metric(
        NUMBER, "How evenly the tip moves in all directions, 0 to 1", "Linear-velocity index"
    ),
    "angular_velocity": Metric(
        NUMBER, "How evenly it turns about all axes, 0 to 1", "Angular-velocity index"
    ),
    "force": Metric(NUMBER, "How evenly it pushes in all directions, 0 to 1", "Force index"),
    "torque": Metric(NUMBER, "How evenly it twists about all axes, 0 to 1", "Torque index"),
    "x_acceleration": Metric(
        NUMBER, "How evenly the positioning joints accelerate it along x, 0 to 1", "X-acceleration index"
    ),
    "y_acceleration": Metric(
        NUMBER, "How evenly the positioning joints accelerate it along y, 0 to 1", "Y-acceleration index"
    ),
}
MEASURES = {
    "manipulability": Metric("SI units", "The mean product of the Jacobian's singular values"),
    "reach": Metric("m", "The tip's greatest distance from the first joint's axis"),
    "workspace_volume": Metric("m³", "What the tip can reach; for a planar arm, an area"),
}

RANKING_FILES = ("ranking.csv", "ranking.xlsx")
"""The tables that go beside the report of a ranking."""
Scaling = Literal["z-score", "0-1", "1-2"]


def index_meanings(axes: int) -> dict[str, Metric]:
    """The indices and measures of an arm whose tip moves along so many `axes`."""
    unit = {1: "m", 2: "m²"}.get(axes, "m³")
    return INDICES | MEASURES | {"workspace_volume": Metric(unit, MEASURES["workspace_volume"])}


class Sampling(Settings):
    """How global indices are averaged."""

    samples: int = Field(default=4096, ge=16, le=2**28)
    """The number of poses, rounded up to a multiple of 8. Powers of two are the most accurate."""
    measure: Literal["joint", "workspace"] = "joint"
    """Average over joint space, or over the workspace by weighting each pose with |det J|."""
    norm: Literal["spectral", "frobenius"] = "spectral"
    """The norm of the condition number. The spectral one gives σmin/σmax."""


class RankingSettings(Settings):
    """How the rows of a table are ranked."""

    method: str = "default"
    """The ranking method; `bench list` names them."""
    costs: list[str] = Field(default_factory=list)
    """The columns of which less is better."""
    weights: dict[str, Annotated[float, Field(ge=0)]] = Field(default_factory=dict)
    """How much each named column counts. The others count 1, and 0 leaves a column out."""
    parameter: float | None = None
    """A kernel method's degree, width or offset. Default: a particle swarm chooses it."""
    scaling: Scaling | None = None
    """How a kernel method scales each column. Default: what suits the kernel."""
    groups: tuple[list[str], list[str]] | None = None
    """Two lists of row names, such as good and poor ones. The swarm then tunes the kernel to part them."""
    resamples: int | None = Field(default=None, ge=0, le=10_000)
    """How many resamples count each row's wins. Default: 200, or fewer for a kernel on many rows."""
    seed: int = Field(default=0, ge=0, lt=2**63)
    """The seed of the swarm and of resampling."""

    @field_validator("method")
    @classmethod
    def _is_registered(cls, method: str) -> str:
        try:
            RANKERS.get(method)
        except InputError as error:
            raise refusal(error.message) from None
        return method
