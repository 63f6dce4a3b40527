"""The settings of a coverage study, and the steps that run it."""

from typing import TYPE_CHECKING, Annotated, Any, Literal

from pydantic import ConfigDict, Field, field_validator

from bench.core.bounds import Bounds
from bench.core.errors import InputError, under, unknown
from bench.core.outcome import Outcome
from bench.core.units import FRACTION, NUMBER, Metric, Quantity, Unit, unit_of
from bench.experiments.base import KINDS, Context, Experiment
from bench.experiments.fault_coverage.families import FaultFamily, every_family
from bench.experiments.motion import Motion
from bench.experiments.motion.results import ALL_METRICS, TRACKING_METRICS
from bench.experiments.motion.settings import MonitorChoice, MonitorSpec, MotionSetup, PythonMetrics
from bench.experiments.reproduction import typed_settings
from bench.faults.fault import Case

if TYPE_CHECKING:
    from bench.experiments.fault_coverage.study import Study

METRICS = {
    "covered": Metric(
        FRACTION, "Pairs of fault and joint (cells) that are harmless or stopped in time.", "Faults covered"
    ),
    "harmful_covered": Metric(
        FRACTION, "Cells that are stopped in time, of those that can do harm.", "Harmful faults stopped"
    ),
    "missed": Metric(NUMBER, "Cells in which some fault does harm before a stop.", "Harmful faults missed"),
}
OWN_KEYS = ("kind", "faults", "harm", "starts", "trials", "spot_checks")
"""The keys that a motion scenario does not share."""


@KINDS.register("fault_coverage")
class FaultCoverage(MotionSetup, Experiment):
    """For each joint and fault: is it harmless, stopped in time, or harmful and missed?"""

    model_config = ConfigDict(serialize_by_alias=True)

    metrics = METRICS
    costs = frozenset({"missed"})

    kind: Literal["fault_coverage"] = "fault_coverage"
    harm: dict[str, Bounds] = Field(min_length=1)
    """Bounds on the true motion, such as `tool_error: {max: 0.005}`. To leave one of them is harm."""
    faults: list[FaultFamily] | None = Field(default=None, min_length=1)
    """The faults to try, each a kind's name or a mapping. Default: every kind in every place."""
    duration: Annotated[float, Unit("s")] = Field(default=10.0, gt=0, le=3600)
    """The seconds of the motion. A fault acts until it ends."""
    starts: Annotated[tuple[float, float] | None, Unit("s")] = None
    """The earliest and the latest start of a fault. Default: from a tenth to a half of the duration."""
    trials: int = Field(default=6, ge=1, le=100)
    """At how many start times each size is tried, with both signs where a fault has a sign."""
    spot_checks: int = Field(default=30, ge=0, le=100_000)
    """How many further faults, of random size and start, test each cell in which none was missed."""
    monitor: MonitorSpec = MonitorChoice()
    """The monitor whose first finding stops the arm: the built-in one, a saved model or your own class."""
    user_metrics: PythonMetrics | None = Field(default=None, alias="metrics")
    """A function of your own that gives further metrics for `harm`."""

    @field_validator("faults", mode="before", json_schema_input_type=list[FaultFamily | str] | str | None)
    @classmethod
    def _names_stand_for_kinds(cls, faults: Any) -> Any:
        listed = [faults] if isinstance(faults, str) else faults
        if not isinstance(listed, list):
            return faults
        return [{"kind": each} if isinstance(each, str) else each for each in listed]

    @property
    def window(self) -> tuple[float, float]:
        return self.starts or (self.duration / 10, self.duration / 2)

    def motion(self) -> Motion:
        """The healthy motion scenario in which every trial takes place."""
        shared = {name: getattr(self, name) for name in self.model_fields_set if name not in OWN_KEYS}
        return Motion.model_construct(**{"monitor": self.monitor, **shared}, on_finding="stop")

    def check(self) -> None:
        self.motion().check()
        first, last = self.window
        if not 0 <= first <= last < self.duration - 1 / self.rate:
            message = f"give the earliest and then the latest start, from 0 to before {self.duration:g} s"
            raise InputError(message, key=("starts",))
        self._check_harm(self.harm if self.user_metrics else ())
        self.cases()

    def cases(self) -> list[Case]:
        """The cells to try, each once."""
        from bench.sim.rig import Rig

        rig = Rig(self.load_robot(), self.rate, self.plant, self.sensors, self.obstacles)
        sensors = rig.sensors
        arm = rig.nominal, sensors.signals, sensors.effort.unit if sensors.effort else None
        cases: list[Case] = []
        for index, family in enumerate(self.faults or every_family(rig.nominal, sensors.signals)):
            with under("faults", index):
                cases += [case for case in family.cases(*arm) if case not in cases]
        return cases

    def run(self, context: Context) -> Outcome:
        from bench.experiments.fault_coverage.cells import cell_of
        from bench.experiments.fault_coverage.outcome import outcome, write_files
        from bench.experiments.fault_coverage.study import Study

        motion = self.motion()
        study = Study(motion.watch(), self.harm, self.window, self.trials, self.spot_checks)
        if reason := self._healthy_run_fails(study):
            return Outcome("No fault was tried.", dict.fromkeys(METRICS), failed=reason)
        cases = self.cases()
        tried = context.map(study, cases, "Cells")
        cells = [cell_of(case, trials) for case, trials in zip(cases, tried, strict=True)]
        if context.folder:
            harm = {name: typed_settings(bounds) for name, bounds in self.harm.items()}
            keys = {"kind": "motion", **typed_settings(motion), "expect": harm}
            cells = write_files(context.folder, context.home or context.folder, cells, keys)
        return outcome(study, cells)

    def _check_harm(self, own: Any) -> None:
        """Harm is judged with the monitor and without it, so it cannot be a metric of the monitor."""
        for name in self.harm:
            if name not in TRACKING_METRICS and (name in ALL_METRICS or name not in own):
                choices = [*TRACKING_METRICS, *(each for each in own if each not in self.harm)]
                raise InputError(unknown("metric of the true motion", name, choices), key=("harm", name))

    def _healthy_run_fails(self, study: "Study") -> str | None:
        """Trials say nothing if the healthy arm is stopped, or leaves the bounds by itself."""
        with study.watch.episode(0) as episode:
            healthy = episode.run()
        if healthy.failure or healthy.incomplete:
            return f"without any fault, {healthy.failure or healthy.incomplete}"
        if healthy.stop:
            return f"the monitor stops the healthy arm at {healthy.stop.began:.3f} s"
        self._check_harm(healthy.own)
        for name, value in study.harm_done(healthy).items():
            reached = Quantity(value, unit_of(ALL_METRICS.get(name)))
            return f"without any fault, {name} is {reached}, which already counts as harm"
        return None
