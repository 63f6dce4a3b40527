"""A calibrated monitor, and its file."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, fields
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from bench.core.findings import Problem
from bench.core.modelfile import ModelFile
from bench.core.samples import Array, Samples
from bench.core.settings import parse
from bench.diagnosis.detector import DETECTORS
from bench.diagnosis.monitor import ResidualMonitor
from bench.diagnosis.protocol import Unobservable
from bench.diagnosis.reporting.unobservable import list_unobservable
from bench.diagnosis.residuals.history import History
from bench.diagnosis.residuals.loads import LoadModel, joint_units, upgraded
from bench.diagnosis.residuals.sensors import SensorModel
from bench.diagnosis.settings import MonitorSettings
from bench.robots import Robot

VERSION = 2
"""Of the model file. Version 1 has no friction memory, and no limits for contacts from the efforts."""


@dataclass(frozen=True, eq=False)
class MonitorModel:
    """What `calibrate` learnt about an arm.

    Attributes:
        limits: What each detector learnt, by its name.
        seconds: How much healthy data it learnt from.
        fingerprint: Recognises that data, so that nothing is scored on it.
        profile: The profile of those logs, as plain data.
        problems: The defects of each of those runs. They are not saved.
        proven: The limits that the calibration's self-test met, by detector and channel.
    """

    robot: Robot | None
    settings: MonitorSettings
    sensors: SensorModel
    loads: LoadModel
    limits: Mapping[str, Array]
    seconds: float
    fingerprint: np.ndarray
    profile: Mapping[str, Any] | None = None
    problems: Sequence[Sequence[Problem]] = ()
    proven: Mapping[str, Mapping[str, float]] | None = None

    @property
    def joints(self) -> tuple[str, ...]:
        """The joints that it judges."""
        return self.sensors.joints

    def __getstate__(self) -> dict[str, Any]:
        """Without its caches, which would hide from a campaign's journal that two models are the same."""
        return {field.name: getattr(self, field.name) for field in fields(self)}

    @cached_property
    def unobservable(self) -> list[Unobservable]:
        """The faults that it cannot see on this arm, each with the reason."""
        return list_unobservable(self.sensors, self.robot, self.limits)

    def headline_limits(self) -> dict[str, dict[str, float]]:
        """For each detector that has one, the limit that says most about each channel's sensitivity."""
        if self.proven is not None:
            return {name: dict(limits) for name, limits in self.proven.items()}
        headlines = {}
        for name, limits in self.limits.items():
            detector = DETECTORS.get(name)(self.sensors, limits)
            if detector.title:
                pairs = zip(detector.channels, limits[detector.headline].tolist(), strict=True)
                headlines[name] = {channel: limit for (_, channel), limit in pairs if np.isfinite(limit)}
        return headlines

    def monitor(self, trace: bool = False) -> ResidualMonitor:
        """A monitor for a new stream. With ``trace``, it keeps a bounded outline of the signals for plots."""
        _ = self._kernels
        return ResidualMonitor(self, trace)

    @cached_property
    def _kernels(self) -> bool:
        """Run a few windows of zeros, so that no kernel loads in mid-stream and stalls a live node."""
        history = History(self.sensors, self.loads)
        time = np.arange(history.delay + 4 * history.window_rows, dtype=np.float64) * self.sensors.period
        zeros = np.zeros((len(time), len(self.joints)))
        history.append(Samples(time, self.joints, zeros, zeros, zeros), np.zeros(len(time), bool))
        for name, limits in self.limits.items():
            DETECTORS.get(name)(self.sensors, limits).watch(history)
        return True

    def save(self, path: Path | str) -> None:
        """Write the model file, which holds the expanded URDF too."""
        robot, sensors = self.robot, self.sensors
        meta = {
            "joints": self.joints,
            "timing": [sensors.period, sensors.stamp_scatter],
            "seconds": self.seconds,
            "detectors": list(self.limits),
            "settings": self.settings.model_dump(mode="json"),
            "profile": self.profile,
            "proven": self.proven,
            "robot": robot and {"name": robot.name, "urdf": robot.urdf, "tip": robot.tip},
            "dynamics": self.loads.robot is not None,
        }
        groups = {"sensors": sensors.arrays(), "loads": self.loads.arrays(), "limits": self.limits}
        arrays = {f"{group}/{name}": values for group in groups for name, values in groups[group].items()}
        ModelFile("monitor", meta, {**arrays, "fingerprint": self.fingerprint}, VERSION).save(Path(path))


def from_file(file: ModelFile) -> MonitorModel:
    """The model that a file holds. Use `bench.diagnosis.protocol.load_model` to read one."""
    meta = file.meta
    sensors = SensorModel.restore(meta["joints"], meta["timing"], file.group("sensors/"))
    if file.version > 1 and (missing := sensors.arrays().keys() - file.group("sensors/").keys()):
        raise KeyError(min(missing))
    robot = meta["robot"] and Robot.from_urdf(
        meta["robot"]["urdf"], meta["robot"]["tip"], sensors.joints, meta["robot"]["name"]
    )
    settings, profile = parse(MonitorSettings, meta["settings"]), meta["profile"] and dict(meta["profile"])
    units = joint_units(robot, len(sensors.joints), (profile or {}).get("effort_unit"))
    arrays = upgraded(file.group("loads/")) if file.version == 1 else file.group("loads/")
    loads = LoadModel(robot if meta["dynamics"] else None, units, **arrays)
    if len(loads.gain) != len(sensors.joints):
        raise ValueError("its parts have different numbers of joints")
    limits = {
        name: DETECTORS.get(name)(sensors, file.group("limits/")[name]).limits for name in meta["detectors"]
    }
    return MonitorModel(
        robot,
        settings,
        sensors,
        loads,
        limits,
        float(meta["seconds"]),
        file.arrays["fingerprint"],
        profile,
        proven=meta.get("proven"),
    )
