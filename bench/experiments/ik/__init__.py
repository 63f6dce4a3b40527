"""The `ik` scenario kind: how well ANFIS learns an arm's inverse kinematics."""

from typing import ClassVar, Literal

from pydantic import Field

from bench.core.errors import InputError, under
from bench.core.outcome import Outcome
from bench.core.units import FRACTION, NUMBER, Metric
from bench.experiments.base import KINDS, Context, Experiment
from bench.experiments.ik.measured import Measurement
from bench.motion.ik.arm import shaped_arm
from bench.motion.ik.settings import IkSettings
from bench.robots.source import RobotSettings


@KINDS.register("ik")
class IkStudy(Experiment, RobotSettings):
    """Train ANFIS inverse kinematics and score it, alone and refined, beside the published recipe."""

    metrics: ClassVar[dict[str, str]] = {
        "rules": Metric(NUMBER, "The most fuzzy rules that one joint has on one branch"),
        "rmse": Metric(
            "rad", "ANFIS alone: the worst joint's RMS error over its range (m if it slides)", "RMS error"
        ),
        "patch_error": Metric(
            "rad", "ANFIS alone: the largest joint error on the test patch", "Largest error on the test patch"
        ),
        "paper_rmse": Metric(
            "rad", "The RMS error of Singh and Banga's recipe", "Published recipe's RMS error"
        ),
        "paper_patch_error": Metric(
            "rad", "That recipe's largest error on the patch", "Published recipe's patch error"
        ),
        "solved_rate": Metric(
            FRACTION, "The reachable targets that the refined guess meets within 1 µm", "Solved"
        ),
        "newton_steps": Metric(NUMBER, "The mean number of Newton steps that this takes"),
        "false_reachable": Metric(
            NUMBER, "Targets that were called reachable, but missed by over 1 µm", "Falsely reachable"
        ),
        "measured_gain": Metric(
            NUMBER,
            "The URDF's median tool error on a misaligned arm, over that of ANFIS",
            "Error reduction from measured data (times)",
        ),
    }
    costs: ClassVar[frozenset[str]] = frozenset(metrics) - {"solved_rate", "measured_gain"}

    kind: Literal["ik"] = "ik"
    anfis: IkSettings = IkSettings()
    """How ANFIS is trained."""
    targets: int = Field(default=10_000, ge=100, le=1_000_000)
    """How many held-out targets to score on."""
    patch: dict[str, tuple[float, float]] | None = None
    """A range for each coordinate. The first two span a grid of 21 × 21; others are at their middle."""
    compare_paper: bool = True
    """Whether to train Singh and Banga's recipe too (Cartesian inputs, hybrid learning), and each half."""
    measured: Measurement | None = None
    """Also learn a misaligned copy of the arm from simulated measurements."""

    @property
    def writes_files(self) -> bool:
        return False

    def check(self) -> None:
        from bench.motion.ik.reach import branches_of

        arm = shaped_arm(self.load_robot())
        with under("anfis"):
            branches_of(arm, self.anfis.branch)
        if self.patch is not None and set(self.patch) != set(arm.coordinates):
            raise InputError(f"give a range for each of {', '.join(arm.coordinates)}", key=("patch",))

    def run(self, context: Context) -> Outcome:
        from bench.experiments.ik.study import run_study

        return run_study(self)
