"""Samples that a Python caller holds, as a log."""

from collections.abc import Iterator

import numpy as np

from bench.core.errors import InputError
from bench.core.problems import ProblemLog
from bench.core.samples import JOINT_SIGNALS, WRENCH_AXES, Samples
from bench.logs.batches import Batch, Source

_BLOCK_ROWS = 2**16


class SamplesSource(Source):
    """`Samples`, which are in SI units already."""

    format = "Samples"

    def __init__(self, samples: Samples) -> None:
        super().__init__()
        signals = {signal: np.asarray(values, dtype=float) for signal, values in samples.signals.items()}
        for signal, values in signals.items():
            if values.shape != (shape := (len(samples.stamps(signal)), len(samples.channels(signal)))):
                raise InputError(
                    f"the {signal} has the shape {values.shape}, but its stamps and names make {shape}"
                )
        time, wrench_time = (np.asarray(samples.stamps(each), dtype=float) for each in ("position", "wrench"))
        self._samples = Samples(time, tuple(samples.joints), wrench_time=wrench_time, **signals)
        self.has_joints = any(signal in signals for signal in JOINT_SIGNALS)

    def read(self, problems: ProblemLog) -> Iterator[tuple[list[Batch], float]]:
        cuts = range(_BLOCK_ROWS, len(self._samples), _BLOCK_ROWS)
        self.rows = 0
        for number, block in enumerate(self._samples.split(cuts), 1):
            joints, batches = block.signals, []
            wrench, stamps = joints.pop("wrench", None), block.stamps("wrench")
            if joints and len(block):
                batches.append(Batch(block.joints, np.arange(len(block)), block.time, joints))
            if wrench is not None and len(wrench):
                batches.append(Batch(WRENCH_AXES, np.arange(len(wrench)), stamps, {"wrench": wrench}))
            self.rows += len(block if joints else stamps)
            yield batches, number / (len(cuts) + 1)
