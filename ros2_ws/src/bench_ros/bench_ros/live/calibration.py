"""Learns a monitor from a healthy period of live topics."""

from concurrent.futures import Future, ThreadPoolExecutor
from pathlib import Path

import numpy as np

from bench.core.errors import InputError
from bench.core.files import writing_errors
from bench.core.samples import Samples, concatenate
from bench.diagnosis.calibration import calibrate
from bench.diagnosis.protocol import Model
from bench.logs.profile import Profile
from bench_ros.live.silence import SILENT_SECONDS

JOINED_BLOCKS = 256
"""Live blocks hold a row or two, and take many times their values' memory until they are joined."""


class LiveCalibration:
    """Collects ``seconds`` of signals, by their stamps, and then calibrates while the node goes on listening.

    Attributes:
        later: The blocks that came after the healthy period, for the new monitor to judge.
    """

    def __init__(self, seconds: float, profile: Profile, path: Path | None) -> None:
        if path is None:
            raise InputError("name the file in which to save what is learnt", key=("model",))
        if path.exists():
            raise InputError("learning would replace this model: remove it, or leave out `learn`", path)
        with writing_errors(path):  # better now than after the arm has done its healthy run
            path.parent.mkdir(parents=True, exist_ok=True)
        self.later: list[Samples] = []
        self._seconds, self._profile, self._path = seconds, profile, path
        self._robot = profile.load_robot()
        self._joined: list[Samples] = []
        self._fresh: list[Samples] = []
        self._heard, self._last_stamp = 0.0, -np.inf
        self._calibration: Future[Model] | None = None

    @property
    def state(self) -> str:
        """What it is doing, in words."""
        if self._calibration:
            return "learning: calibrating"
        return f"learning: {self._heard:.0f} of {self._seconds:g} s of healthy motion heard"

    def feed(self, block: Samples) -> None:
        """Take the next samples."""
        if self._calibration:
            self.later.append(block)
            return
        self._fresh.append(block)
        if len(stamps := block.time if block.joints else block.stamps("wrench")):
            steps = np.diff(stamps, prepend=self._last_stamp)
            self._heard += float(steps[(steps > 0) & (steps <= SILENT_SECONDS)].sum())
            self._last_stamp = stamps[-1]
        enough = self._heard >= self._seconds
        if enough or len(self._fresh) == JOINED_BLOCKS:
            self._joined.append(concatenate(self._fresh))
            self._fresh = []
        if enough:
            self._calibration = ThreadPoolExecutor(1).submit(self._calibrate)

    def model(self) -> Model | None:
        """The model, once it has been saved. Raises `InputError` if the signals were of no use."""
        return self._calibration.result() if self._calibration and self._calibration.done() else None

    def _calibrate(self) -> Model:
        run, profile = concatenate(self._joined), self._profile.portable()
        model = calibrate([run], self._robot, profile=profile, self_test=True)
        model.save(self._path)
        model.monitor()  # loads its kernels here, not in the loop that listens
        return model
