"""The tool has moved on its flange."""

from collections.abc import Iterator

import numpy as np

from bench.diagnosis.cause import CAUSES, Cause
from bench.diagnosis.evidence.loads import LoadEvidence, Signature


@CAUSES.register("tool")
class Tool(Cause):
    """The tool's first moment of mass changes, and its mass does not."""

    kind = "tool"
    unit = "kg·m"
    advice = "Check the tool's screws and its centre point."
    telling = "a tool that has moved weighs the same as before"
    of_plant = True

    @classmethod
    def in_loads(cls, evidence: LoadEvidence) -> Iterator[Signature]:
        if evidence.has_dynamics:
            words = "The loads fit the tool's mass having moved, by {size:.3g} kg·m."
            yield Signature(
                evidence.payload[..., 1:4], words, 3.1, lambda sizes, _: float(np.linalg.norm(sizes))
            )
