"""The `alignment` scenario kind: misalign an arm, measure it, identify it, and score the correction."""

from typing import Annotated, ClassVar, Literal

from pydantic import Field

from bench.core.errors import InputError, unknown
from bench.core.outcome import Outcome
from bench.core.units import FRACTION, NUMBER, Metric, Unit
from bench.experiments.base import KINDS, Context, Experiment
from bench.motion.alignment.settings import MAX_POSES
from bench.robots.source import RobotSettings

Coordinate = Annotated[float, Field(ge=-100, le=100)]
Vector = tuple[Coordinate, Coordinate, Coordinate]


@KINDS.register("alignment")
class AlignmentStudy(Experiment, RobotSettings):
    """Misalign an arm, identify it from simulated measurements, compensate, and score the result."""

    metrics: ClassVar[dict[str, str]] = {
        "error_before": Metric(
            "m",
            "The RMS miss at new targets by the URDF, with base and tool fitted: the worst arm's.",
            "Tool error before",
        ),
        "error_after": Metric(
            "m", "The RMS miss at those targets by the corrected URDF: the worst arm's.", "Tool error after"
        ),
        "zero_error": Metric("rad", "The RMS error of the measurable zeros of turning joints."),
        "coverage": Metric(
            FRACTION, "How often a zero's 95% interval covers the truth.", "Zeros within their interval"
        ),
        "wild_missed": Metric(NUMBER, "Wild rows that were fitted.", "Outliers missed"),
        "sound_dropped": Metric(NUMBER, "Sound rows that were set aside.", "Good rows dropped"),
    }
    costs: ClassVar[frozenset[str]] = frozenset(metrics) - {"coverage"}

    kind: Literal["alignment"] = "alignment"
    joint_zero: dict[str, Annotated[float, Field(ge=-0.5, le=0.5)]] = Field(default_factory=dict)
    """For the named joints, the true position minus the encoder's reading (rad or m)."""
    zero_spread: Annotated[float, Unit("rad")] = Field(default=0.005, ge=0, le=0.1)
    """The standard deviation of every other turning joint's zero."""
    link_shift: Annotated[float, Unit("m")] = Field(default=0.0005, ge=0, le=0.01)
    """The standard deviation of each coordinate of each joint's origin."""
    link_tilt: Annotated[float, Unit("rad")] = Field(default=0.001, ge=0, le=0.02)
    """The standard deviation of each joint axis's two tilts."""
    point: Annotated[Vector, Unit("m")] = (0.05, 0.03, 0.12)
    """The measured point, in the tip's frame. The fit is not told it, nor where the instrument stands."""
    poses: int = Field(default=100, ge=1, le=MAX_POSES)
    """How many random poses are measured."""
    noise: Annotated[float, Unit("m")] = Field(default=5e-5, ge=0, le=0.005)
    """The standard deviation of each measured coordinate."""
    wild: Annotated[float, Unit(FRACTION)] = Field(default=0.03, ge=0, le=0.3)
    """The fraction of rows whose point is 5 mm to 0.5 m off, as when a tracker loses its target."""
    arms: int = Field(default=20, ge=1, le=10_000)
    """How many arms, each with its own random errors, are measured and corrected."""
    targets: int = Field(default=500, ge=10, le=100_000)
    """How many new targets each arm is sent to."""

    @property
    def writes_files(self) -> bool:
        return False

    def check(self) -> None:
        joints = self.load_robot().joints
        for name in self.joint_zero:
            if name not in joints:
                raise InputError(unknown("joint", name, joints), key=("joint_zero", name))

    def run(self, context: Context) -> Outcome:
        from bench.experiments.alignment.study import run_study

        return run_study(self, context)
