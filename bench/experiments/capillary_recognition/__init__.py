"""The scenario kind ``capillary_recognition``."""

from collections.abc import Mapping
from typing import ClassVar

from pydantic import Field

from bench.core.errors import InputError
from bench.core.outcome import Outcome
from bench.experiments.base import KINDS, Context
from bench.experiments.capillary import CapillaryExperiment
from bench.faults import SensorFault, check_faults
from bench.sim.capillary.conditions import RATE
from bench.sim.capillary.settings import Distance
from bench.sim.capillary.stroke import TICKS


@KINDS.register("capillary_recognition")
class CapillaryRecognition(CapillaryExperiment):
    """Tells from the wrench how single capillary picks went, and redoes the paper's comparison."""

    metrics: ClassVar[Mapping[str, str]] = {
        "trials": "The number of unseen picks",
        "error_rate": "The share with a wrong label; near a boundary, either neighbour is right",
        "strict_error_rate": "The same with no allowance at the boundaries",
        "failures_passed": "The failed picks that were labelled normal",
        "offset_error": "The 95th percentile of the offset estimate's error on the two offset classes (m)",
        "paper_error_rate": "error_rate of the paper's threshold, twelve features, FDA and SVM",
        "paper_offset_error": "offset_error of the paper's torque over force (m)",
        "peak_normal": "The median peak Fz with no offset (N)",
        "peak_occupied": "The same with the last tube still in the gripper (N)",
        "peak_small_offset": "The same at 2.5 mm (N)",
        "peak_large_offset": "The same at 4.1 mm (N)",
    }
    costs: ClassVar[frozenset[str]] = frozenset(
        name for name in metrics if "error" in name or name == "failures_passed"
    )

    trials: int = Field(default=1500, ge=1, le=1_000_000)
    """How many unseen picks are tested."""
    offset: Distance = Distance(max=0.006)
    """How far their tubes stand from the gripper's axis."""
    occupied_share: float = Field(default=0.1, ge=0, le=1)
    """The share of them with the last tube still in the gripper."""
    boundary: float = Field(default=0.0003, ge=0)
    """Within this many metres of the boundary between two classes, either counts as right."""
    repeats: int = Field(default=30, ge=5, le=1000)
    """The picks at each of the paper's four conditions, for training and again for testing."""
    record: bool = False
    """Whether to save ``recogniser.model``, and the training picks as ``trials.csv``."""

    @property
    def writes_files(self) -> bool:
        return self.record

    def check(self) -> None:
        for index, fault in enumerate(self.faults):
            if not isinstance(fault, SensorFault) or fault.signal != "wrench":
                message = (
                    "these picks run without the arm, so only wrench faults apply; see capillary_recovery"
                )
                raise InputError(message, key=("faults", index))
        check_faults(self.faults, (), TICKS / RATE)
        super().check()

    def run(self, context: Context) -> Outcome:
        from bench.experiments.capillary_recognition.outcome import run

        return run(self, context)
