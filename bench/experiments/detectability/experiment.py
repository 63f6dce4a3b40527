"""The detectability map of a simulated arm."""

from functools import partial
from typing import Annotated, Literal

from pydantic import Field

from bench.core.errors import InputError
from bench.core.outcome import Outcome
from bench.core.units import Unit
from bench.experiments.base import KINDS, Context, Experiment
from bench.experiments.detectability.settings import METRICS, SETTLE, WITHIN, MapSettings
from bench.experiments.motion.settings import MonitorChoice, MonitorSpec, MotionSetup

MOST_ROWS = 5_000_000


@KINDS.register("detectability")
class Detectability(MapSettings, MotionSetup, Experiment):
    """The smallest sensor fault that the monitor isolates, for each joint, signal and kind."""

    metrics = METRICS
    costs = frozenset(METRICS) - {"coverage"}

    kind: Literal["detectability"] = "detectability"
    episodes: int = Field(default=8, ge=1, le=10_000)
    """How many healthy episodes to try faults on and count false alarms in. None of them calibrates."""
    duration: Annotated[float, Unit("s")] = Field(default=45.0, gt=0)
    """The seconds of each."""
    monitor: MonitorSpec = MonitorChoice()
    """How the built-in monitor is calibrated, a saved model, or your own class."""

    @property
    def writes_files(self) -> bool:
        return False

    def check(self) -> None:
        self.monitor.check(self.checked_robot(), self.sensors)
        if self.duration < (needed := SETTLE + (self.within or WITHIN) + 1):
            message = (
                f"give at least {needed:g} s: {SETTLE:g} to settle, 'within', and 1 in which faults start"
            )
            raise InputError(message, key=("duration",))
        if (rows := self.episodes * self.duration * self.rate) > MOST_ROWS:
            message = f"these episodes hold {rows:,.0f} samples; the limit is {MOST_ROWS:,}"
            raise InputError(message, key=("duration",))
        if set(self.signals).isdisjoint(self.sensors.signals):
            raise InputError("the arm has no sensor for any of these signals", key=("signals",))

    def run(self, context: Context) -> Outcome:
        from bench.experiments.detectability.chart import chart
        from bench.experiments.detectability.outcome import outcome
        from bench.experiments.motion.monitoring import monitor_model

        stage = self.stage(self.seed)
        model = monitor_model(stage, self.monitor)
        runs = context.map(partial(stage.simulate, duration=self.duration), range(self.episodes), "Episodes")
        named = [(f"episode {index}", run) for index, run in enumerate(runs)]
        settings = MapSettings(**{key: getattr(self, key) for key in MapSettings.model_fields})
        return outcome(chart(model, named, settings, self.seed, context))
