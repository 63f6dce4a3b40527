"""The `ik` scenario kind: how well ANFIS learns an arm's inverse kinematics."""

from typing import ClassVar, Literal

from pydantic import Field

from bench.core.errors import InputError, under
from bench.core.outcome import Outcome
from bench.experiments.base import KINDS, Context, Experiment
from bench.experiments.ik.measured import Measurement
from bench.motion.ik.arm import shaped_arm
from bench.motion.ik.settings import IkSettings
from bench.robots.source import RobotSettings


@KINDS.register("ik")
class IkStudy(Experiment, RobotSettings):
    """Train ANFIS inverse kinematics and score it, alone and refined, beside the paper's recipe."""

    metrics: ClassVar[dict[str, str]] = {
        "rules": "The most rules that one joint has on one branch",
        "rmse": "ANFIS alone: the worst joint's RMSE over the whole joint range (rad, or m if it slides)",
        "patch_error": "ANFIS alone: the largest joint error on `patch` (rad)",
        "paper_rmse": "As `rmse`, for the paper's recipe",
        "paper_patch_error": "As `patch_error`, for the paper's recipe",
        "solved_rate": "The share of reachable targets that the refined ANFIS guess meets within 1 µm",
        "newton_steps": "The mean number of those steps",
        "false_reachable": "Targets around the arm that were called reachable, but then missed by over 1 µm",
        "measured_gain": "The nominal closed form's median tool error on a misaligned arm, over ANFIS's",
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
    """Whether to train the paper's recipe too: Cartesian inputs and hybrid learning."""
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
