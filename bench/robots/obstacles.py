"""The fixed objects that an arm can touch."""

from typing import Annotated, Literal, Self

import numpy as np
from numpy.typing import ArrayLike
from pydantic import Field, model_validator

from bench.core.samples import Array
from bench.core.settings import Settings, refusal
from bench.core.units import NUMBER, Unit
from bench.robots.spatial import placement

_Coordinate = Annotated[float, Field(ge=-1e3, le=1e3)]
_Length = Annotated[float, Field(ge=1e-4, le=1e3)]
_Triple = tuple[_Coordinate, _Coordinate, _Coordinate]

_OWN_KEYS = {"box": ("size", "rpy"), "sphere": ("radius",), "plane": ("normal",)}


class Obstacle(Settings):
    """A box, a sphere or a plane that is fixed in the world, and pushes back like a spring."""

    kind: Literal["box", "sphere", "plane"]
    """The shape. A plane is solid on the side opposite its normal."""
    center: Annotated[_Triple, Unit("m")]
    """The middle of the box or sphere, or any point of the plane, in the world frame, m."""
    size: Annotated[tuple[_Length, _Length, _Length] | None, Unit("m")] = None
    """A box's edge lengths, m."""
    rpy: Annotated[_Triple, Unit("rad")] = (0.0, 0.0, 0.0)
    """A box's roll, pitch and yaw, rad."""
    radius: Annotated[_Length | None, Unit("m")] = None
    """A sphere's radius, m."""
    normal: _Triple = (0.0, 0.0, 1.0)
    """The direction in which a plane faces."""
    stiffness: Annotated[float, Unit("N/m")] = Field(default=2e4, ge=1, le=1e7)
    """The force for each metre that a link sinks in, N/m. It stands for both surfaces together."""
    dissipation: Annotated[float, Unit("s/m")] = Field(default=0.5, ge=0, le=100)
    """The force grows by this fraction for each m/s of approach (Hunt and Crossley), s/m."""
    friction: Annotated[float, Unit(NUMBER)] = Field(default=0.3, ge=0, le=10)
    """The coefficient of sliding friction."""

    @model_validator(mode="after")
    def _check_shape(self) -> Self:
        for kind, keys in _OWN_KEYS.items():
            for key in keys:
                if kind == self.kind and getattr(self, key) is None:
                    raise refusal(f"a {kind} needs a {key!r}")
                if kind != self.kind and getattr(self, key) != type(self).model_fields[key].default:
                    raise refusal(f"only a {kind} has a {key!r}, not a {self.kind}", key)
        if not any(self.normal):
            raise refusal("the normal cannot be zero", "normal")
        return self

    @property
    def frame(self) -> Array:
        """Its (4, 4) placement in the world. A plane's z axis is its normal."""
        return facing(self.center, self.normal) if self.kind == "plane" else placement(self.center, self.rpy)


def facing(origin: ArrayLike, direction: ArrayLike) -> Array:
    """A (4, 4) placement at ``origin`` whose z axis points along ``direction``."""
    x, y, z = np.asarray(direction)
    return placement(np.asarray(origin).tolist(), (0.0, np.arctan2(np.hypot(x, y), z), np.arctan2(y, x)))
