"""The settings of the simulated cell. Nothing heavy is imported here."""

from typing import Annotated, Any, Self

import numpy as np
from pydantic import AfterValidator, Field, PrivateAttr, model_validator

from bench.core.errors import InputError
from bench.core.samples import Array
from bench.core.settings import FilePath, Settings, refusal
from bench.core.units import Unit
from bench.sim.capillary.conditions import TUBE_LENGTH, TUBE_RADIUS, Tube, any_direction
from bench.sim.capillary.gripper import Gripper, built_in_gripper, read_gripper
from bench.sim.sensor_settings import WrenchSensor
from bench.sim.settings import Amount

COLUMNS = 12
TIP = 0.05
"""The position of the lift joint at which the gripper's face is level with the tubes' tips, in metres."""
LEFT_OVER_EXCESS = (0.002, 0.007)
"""By how much a tube that was left in the gripper is longer than one's free length, in metres."""
USUAL_STROKE = (0.9, 1.1)
"""Seconds. A window of 1 s holds all the contact of these strokes."""

Range = float | tuple[float, float]
"""A number, or the lowest and the highest of a uniform spread."""


def bounds(value: Range) -> tuple[float, float]:
    return value if isinstance(value, tuple) else (value, value)


def draw(value: Range, rng: np.random.Generator) -> float:
    return rng.uniform(*value) if isinstance(value, tuple) else value


def _within(least: float, most: float, unit: str) -> AfterValidator:
    def check(value: Range | None) -> Range | None:
        if value is not None and not least <= bounds(value)[0] <= bounds(value)[1] <= most:
            raise ValueError(f"give a number or [low, high], from {least:g} to {most:g} {unit}".rstrip())
        return value

    return AfterValidator(check)


def _spread(value: Range, low: float, high: float) -> tuple[float, float]:
    return bounds(value)[0] * low, bounds(value)[1] * high


class TubeSettings(Settings):
    """The batch of tubes. Each key is a number, or ``[low, high]`` to vary it from tube to tube."""

    stiffness: Annotated[Range, _within(1e-4, 0.1, "N·m²"), Unit("N·m²")] = (1.71e-3, 2.09e-3)
    """The bending stiffness EI, N·m²."""
    plastic_moment: Annotated[Range, _within(1e-3, 10, "N·m"), Unit("N·m")] = (0.0423, 0.0517)
    """The moment at which a tube bends for good, N·m."""
    radius: Annotated[Range, _within(2e-4, 5e-3, "m"), Unit("m")] = TUBE_RADIUS
    """The outer radius, m. The built-in gripper's jaws close to 0.5 mm."""
    length: Annotated[Range, _within(0.015, 0.1, "m"), Unit("m")] = TUBE_LENGTH
    """How far a tube stands out of the rack, m. The tips are level whatever their lengths."""
    friction: Annotated[Range, _within(0.01, 2, "")] = (0.36, 0.44)
    """The coefficient against the gripper."""

    def draw(self, rng: np.random.Generator, *, left_over: bool = False) -> Tube:
        """A tube from the batch. One ``left_over`` in the gripper has been cut, and sits askew."""
        return Tube(
            stiffness=draw(self.stiffness, rng),
            plastic_moment=draw(self.plastic_moment, rng),
            friction=draw(self.friction, rng),
            bow=any_direction(rng, rng.uniform(7.5e-5, 3e-4)),
            lean=any_direction(rng, rng.uniform(7e-4, 1.7e-3)) if left_over else (0.0, 0.0),
            length=draw(self.length, rng) + (draw(LEFT_OVER_EXCESS, rng) if left_over else 0.0),
            radius=draw(self.radius, rng),
        )


class CellSettings(Settings):
    """The tubes, the stroke and the gripper. A quantity is a number, or ``[low, high]`` to vary it."""

    tube: TubeSettings = TubeSettings()
    """The batch of tubes."""
    stroke_time: Annotated[Range, _within(0.3, 10, "s"), Unit("s")] = USUAL_STROKE
    """The seconds of one stroke: down onto the tube, up again, and a rest for the last eighth."""
    gripper: FilePath | None = None
    """A URDF whose root is the sensor, with links ``body`` and ``collet``. Default: the built-in one."""
    gripper_mass: Annotated[Range | None, _within(0, 5, "kg"), Unit("kg")] = None
    """What hangs on the sensor, whose weight and inertia it feels, kg. Default: as in the URDF."""
    sensor_tilt: Annotated[float, Unit("rad")] = Field(default=0.0, ge=-0.2, le=0.2)
    """How far the sensor is turned about its x axis from the stroke's direction, rad."""

    _parts: Gripper | None = PrivateAttr(None)

    @model_validator(mode="after")
    def _read_gripper(self) -> Self:
        """Once, so that workers need no file."""
        try:
            self._parts = (self._parts or read_gripper(self.gripper)) if self.gripper else None
        except InputError as error:
            raise refusal(str(error), "gripper") from None
        return self

    @property
    def parts(self) -> Gripper:
        return self._parts or built_in_gripper()

    @property
    def mass(self) -> Range:
        return self.parts.mass if self.gripper_mass is None else self.gripper_mass

    @property
    def clearance(self) -> float:
        """The face's height above the tips between picks. A tube left in the gripper just clears them."""
        return bounds(self.tube.length)[1] + LEFT_OVER_EXCESS[1] + 0.001

    @property
    def window(self) -> float:
        """The seconds of wrench by which a pick is judged."""
        return max(1.0, bounds(self.stroke_time)[1] / USUAL_STROKE[1])

    def varied(self) -> Self:
        """The cells that this one could become: other batches, a faster stroke, and a heavier gripper."""
        tube: dict[str, Any] = {
            "stiffness": _spread(self.tube.stiffness, 0.5, 1.0),
            "plastic_moment": _spread(self.tube.plastic_moment, 0.5, 1.3),
            "friction": _spread(self.tube.friction, 0.8, 1.2),
        }
        lightest, heaviest = bounds(self.mass)
        changes = {
            "stroke_time": _spread(self.stroke_time, 0.7, 1.0),
            "gripper_mass": (lightest / 2, heaviest + 0.3),
        }
        return self.model_copy(update={"tube": self.tube.model_copy(update=tube), **changes})

    def in_sensor_axes(self, wrench: Array) -> Array:
        """Wrenches (N, 6) in the gripper's axes, as the tilted sensor feels them."""
        cos, sin = np.cos(self.sensor_tilt), np.sin(self.sensor_tilt)
        turned = wrench.copy()
        y, z = wrench[:, 1::3], wrench[:, 2::3]
        turned[:, 1::3], turned[:, 2::3] = cos * y + sin * z, cos * z - sin * y
        return turned


class Physics(WrenchSensor):
    """The contact model's step, and the gripper's force/torque sensor, which is a fine one of small range."""

    substeps: int = Field(default=1, ge=1, le=16)
    """Physics steps in each millisecond. The forces are calibrated for 1."""
    force_noise: Amount = 0.02
    """The standard deviation, N."""
    torque_noise: Amount = 0.0005
    """The standard deviation, N·m."""


class Distance(Settings):
    """A horizontal offset in any direction, whose length in metres is uniform between two bounds."""

    min: float = Field(default=0.0, ge=0, le=0.02)
    """The shortest."""
    max: float = Field(ge=0, le=0.02)
    """The longest."""

    @model_validator(mode="after")
    def _ascend(self) -> Self:
        if self.min > self.max:
            raise ValueError(f"min ({self.min:g}) is above max ({self.max:g})")
        return self

    def draw(self, rng: np.random.Generator) -> Array:
        """One offset, as (x, y)."""
        return np.array(any_direction(rng, rng.uniform(self.min, self.max)))


class Plate(Settings):
    """A rack of tubes, twelve to a row, and what is wrong with it."""

    tubes: int = Field(default=96, ge=1, le=96)
    """How many tubes it holds."""
    rack_offset: Distance = Distance(max=0.002)
    """How far the whole rack stands from where the arm was taught."""
    stray_share: float = Field(default=0.6, ge=0, le=1)
    """The chance that a tube stands out of its place in the rack."""
    stray_offset: Distance = Distance(min=0.001, max=0.004)
    """By how much."""
    occupied: int = Field(default=2, ge=0, le=96)
    """Before this many of its tubes, the last tube is still in the gripper."""

    def draw(self, rng: np.random.Generator) -> tuple[Array, set[int]]:
        """Where each tube stands from its taught place, shape (tubes, 2), and the occupied wells."""
        rack = self.rack_offset.draw(rng)
        strays = [self.stray_offset.draw(rng) * (rng.random() < self.stray_share) for _ in range(self.tubes)]
        return rack + np.array(strays), set(rng.permutation(self.tubes)[: self.occupied].tolist())
