"""Something pushes the arm. `bench.diagnosis.isolation.contacts` follows the pushes that come and go."""

from collections.abc import Iterator

import numpy as np

from bench.core.samples import Array
from bench.diagnosis.cause import CAUSES, Cause
from bench.diagnosis.evidence.loads import LoadEvidence, Signature

WORDS = "The loads fit a steady force of {size:.3g} N on the arm."


@CAUSES.register("contact")
class Contact(Cause):
    """residual = −Jᵀ·force, for a force that is steady in the base's axes or grows steadily."""

    kind = "contact"
    unit = "N"
    advice = "Check what touched the arm at that time: a person, a fixture, or a cable that snags."
    telling = "a contact ends when the arm is moved clear"
    of_plant = True

    @classmethod
    def in_loads(cls, evidence: LoadEvidence) -> Iterator[Signature]:
        if not evidence.has_dynamics:
            channels = evidence.residual.shape[1]
            yield Signature(np.tile(np.eye(channels)[:, -6:], (len(evidence), 1, 1)), WORDS, 4.5, _force)
            return
        *links, tip = np.moveaxis(evidence.forces, 2, 0)
        yield Signature(tip, WORDS, 3.1, _force)
        yield from (Signature(effect, WORDS, 4.1, _force) for effect in links)
        yield Signature(evidence.growing(tip), WORDS, 5.2, _force)


def _force(sizes: Array, age: float) -> float:
    return float(np.linalg.norm(sizes[:3]))
