"""The scenario kind ``capillary_recognition``."""

from collections.abc import Mapping
from typing import Annotated, ClassVar

from pydantic import Field

from bench.core.errors import InputError
from bench.core.outcome import Outcome
from bench.core.units import FRACTION, NUMBER, Metric, Unit
from bench.experiments.base import KINDS, Context
from bench.experiments.capillary import CapillaryExperiment
from bench.faults import SensorFault, check_faults
from bench.sim.capillary.conditions import RATE
from bench.sim.capillary.settings import Distance
from bench.sim.capillary.stroke import pick_ticks


@KINDS.register("capillary_recognition")
class CapillaryRecognition(CapillaryExperiment):
    """Tells from the wrench how single capillary picks went, and repeats a published comparison."""

    metrics: ClassVar[Mapping[str, str]] = {
        "trials": Metric(NUMBER, "The number of unseen picks.", "Picks tested"),
        "error_rate": Metric(FRACTION, "Picks with a wrong label, or with none.", "Wrong labels"),
        "strict_error_rate": Metric(FRACTION, "The same, whatever `boundary` is.", "Wrong labels, strictly"),
        "failures_passed": Metric(
            NUMBER, "Failed picks that were labelled normal.", "Failed picks not noticed"
        ),
        "unknown_rate": Metric(FRACTION, "Picks unlike any that was taught.", "Unknown picks"),
        "offset_error": Metric("m", "The 95th percentile of the offset estimate's error."),
        "paper_error_rate": Metric(
            FRACTION, "Wrong labels by their threshold, features and SVM.", "Wrong labels, Chen et al. (2012)"
        ),
        "paper_offset_error": Metric(
            "m", "Offset error of their estimate.", "Offset error, Chen et al. (2012)"
        ),
        "peak_normal": Metric("N", "The median peak Fz with no offset."),
        "peak_occupied": Metric("N", "The same with the last tube still in the gripper."),
        "peak_small_offset": Metric("N", "The same at 2.5 mm."),
        "peak_large_offset": Metric("N", "The same at 4.1 mm."),
    }
    costs: ClassVar[frozenset[str]] = frozenset(
        name for name in metrics if "error" in name or name in ("failures_passed", "unknown_rate")
    )

    trials: int = Field(default=1500, ge=1, le=1_000_000)
    """How many unseen picks are tested."""
    offset: Distance = Distance(max=0.006)
    """How far their tubes stand from the gripper's axis."""
    occupied_share: float = Field(default=0.1, ge=0, le=1)
    """The share of them with the last tube still in the gripper."""
    boundary: Annotated[float, Unit("m")] = Field(default=0.0, ge=0)
    """An allowance: this close to the offset that best divides two classes, either counts as right."""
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
        check_faults(self.faults, (), pick_ticks(self.cell) / RATE)
        super().check()

    def run(self, context: Context) -> Outcome:
        from bench.experiments.capillary_recognition.outcome import run

        return run(self, context)
