"""The settings of recognition and recovery. Nothing heavy is imported here."""

from typing import Annotated, Literal

from pydantic import Field

from bench.core.settings import Settings
from bench.core.units import Unit


class Training(Settings):
    """How a recogniser is learned."""

    method: Literal["default", "svm", "fld", "qda"] = "default"
    """Trees on all six axes, or one of the paper's classifiers on Fz and Tx."""
    direction: Literal["auto", "ignore", "use"] = "auto"
    """Whether the default method heeds a push's direction about z and the sensor's zero. With ``auto`` it
    ignores both if the classes are told apart as well without them."""
    features: Literal[4, 6, 8, 10, 12, 14] = 12
    """The size of the paper's feature set; 14 adds the durations."""
    plane: Literal["fda", "pca"] = "fda"
    """How the paper's features are reduced."""
    dimensions: Literal[1, 2] = 2
    """Whether they are reduced to a line or to a plane."""


class Stroke(Settings):
    """How a pick is found in a stream: by the joint that carries the gripper down."""

    joint: str
    """The joint's name."""
    level: float
    """A position that the joint passes on its way to every pick, and at no other time."""
    direction: Literal["falling", "rising"] = "falling"
    """How the joint's position changes on the way to the pick."""
    lead: float = Field(default=0.25, gt=0, le=60)
    """The window opens this many seconds before the joint passes ``level``, and before any contact."""
    duration: float = Field(default=1.0, gt=0, le=600)
    """The window's length, in seconds."""
    heading: tuple[str, ...] = ()
    """The joints whose sum is the sensor's turn about z. With none, offsets are in the sensor's axes."""


class Recovery(Settings):
    """What the cell does about a failed pick."""

    enabled: bool = True
    """If false, every failed pick stops the cell."""
    carry: Literal["agreed", "at_once", "never"] = "agreed"
    """When a correction goes on to later tubes: once two tubes in a row agree, or at once as in the paper."""
    estimator: Literal["lever", "torque_over_force"] = "lever"
    """The offset from the whole wrench and the sensor's height, or from the paper's ratio."""
    retries: int = Field(default=2, ge=0, le=10)
    """The most retries of one tube."""
    max_correction: Annotated[float, Unit("m")] = Field(default=0.006, gt=0)
    """The farthest that a pick may be aimed from its taught position, in metres."""
    agreement: Annotated[float, Unit("m")] = Field(default=0.0005, gt=0)
    """Two estimates agree if they are this close, in metres."""
    min_confidence: float = Field(default=0.5, ge=0, le=1)
    """A label with less confidence stops the cell."""
    touch: Annotated[float, Unit("N")] = Field(default=0.5, ge=0)
    """A pick whose force stays below this, in newtons, touched nothing."""
    sensor_height: Annotated[float, Unit("m")] = 0.060
    """From the gripper's face up to the sensor's origin, in metres. A simulated cell gives its own."""
    tube_radius: Annotated[float, Unit("m")] = Field(default=0.00075, ge=0)
    """The radius of a tube's rounded tip, in metres. A simulated cell gives its own."""
