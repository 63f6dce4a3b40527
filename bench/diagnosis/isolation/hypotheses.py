"""Ranks the causes of a residual in the loads by penalised likelihood.

Each signature is fitted from its best onset on. Its merit is the χ² that it explains, less `PRICE` for each
unknown, as in Schwarz's information criterion. The best cause on single channels then meets the best of
those that act on the whole arm.
"""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from bench.core.samples import Array
from bench.diagnosis.cause import CAUSES, Cause
from bench.diagnosis.evidence.loads import LoadEvidence, Signature
from bench.diagnosis.evidence.readings import jumps_by
from bench.diagnosis.evidence.regression import Fits, Regression
from bench.diagnosis.residuals.loads import EFFORTS, WRENCH

PRICE = 6.0
"""What one more unknown must explain, in units of χ²: about the logarithm of the number of residuals."""
CLEAR = 6.0
"""A lead of this much χ² makes one hypothesis twenty times as likely as another."""
SIGNIFICANT = 30.0
"""Noise alone does not reach this χ², though many causes are tried from many onsets."""
MAX_CHI2 = 600.0
"""The most χ² that the efforts, or the wrench, count for when a sensor is weighed against the whole arm.
Otherwise a small misfit of a huge wrench would drown whether the efforts felt it too."""
MAX_CHI2_ON_ARM = 10 * MAX_CHI2
"""The same among the changes to the whole arm, which differ in finer points, such as a weight's inertia."""
FURTHER_CHANNEL = 1.5
"""Sensors rarely fail together, so each further one costs this many unknowns more."""
SHARP_EDGE = 0.2
"""A jump from one row to the next takes this many unknowns off a sensor fault. It only breaks ties."""


class Hypothesis(NamedTuple):
    """A fitted signature. ``onset`` is a window, and ``effect`` (F, J + 6) the residual that it predicts."""

    cause: type[Cause]
    signature: Signature
    joints: tuple[str, ...]
    onset: int
    size: tuple[float, ...]
    error: tuple[float, ...]
    effect: Array
    explained: float
    unknowns: float
    sharp: bool = False

    @property
    def lasting_effect(self) -> Array:
        """The ``effect`` from the onset on, and zero before."""
        return self.effect * (np.arange(len(self.effect)) >= self.onset)[:, None]


class Ranking(NamedTuple):
    """The best hypothesis.

    Attributes:
        share: How much of the residual it explains.
        clear: Whether it leads clearly over every hypothesis that blames other joints.
        alternatives: The other kinds that explain as much.
    """

    best: Hypothesis
    share: float
    clear: bool
    alternatives: tuple[str, ...]


def rank(
    evidence: LoadEvidence, weight: Array, known: Array, onsets: int, suspects: Sequence[int]
) -> Ranking | None:
    """The best cause, beside the ``known`` effects. ``suspects`` are the columns that may be hit alone."""
    plain = Regression(evidence.residual, weight, known, onsets)
    (fine, _), (coarse, volumes) = (
        _tempered(evidence, plain, known, most) for most in (MAX_CHI2_ON_ARM, MAX_CHI2)
    )
    local: list[Hypothesis] = []
    whole: list[Hypothesis] = []
    for cause in CAUSES.all().values():
        for signature in cause.in_loads(evidence):
            if signature.by_channel:
                local += _on_channels(evidence, plain, cause, signature, suspects)
            elif cause.of_plant:
                whole += _on_all(evidence, fine, cause, signature)
            else:
                local += _on_all(evidence, plain, cause, signature)
    local, ties = _leaders(plain, local), _leaders(fine, whole)
    # In one pose, a force explains whatever a weight does. No price on its unknowns can rule that out.
    ties += [each for each in whole if not each.joints and each.explained > ties[0].explained - CLEAR / 2]
    finalists = [each._replace(explained=each.explained * volumes[evidence.columns[0]]) for each in local[:1]]
    finalists += [
        each._replace(explained=float(coarse.fit(each.signature.effect).explained.max())) for each in ties[:1]
    ]
    if not finalists:
        return None
    best, *close = _leaders(coarse, finalists)
    if local and best is finalists[0]:
        rivals = [each for each in local if each.joints == best.joints]
        rivals += ties if close or finalists[-1].explained > best.explained - CLEAR / 2 else []
    else:
        rivals = ties + local[:1] if close else ties
    clear = all(each.joints == best.joints for each in close)
    alternatives = tuple(dict.fromkeys(each.cause.kind for each in rivals if each.cause is not best.cause))
    return Ranking(best, coarse.share(best.explained), clear, alternatives)


def _tempered(
    evidence: LoadEvidence, plain: Regression, known: Array, most: float
) -> tuple[Regression, Array]:
    """The regression with the χ² of each signal scaled down to ``most``, and those scales."""
    volumes = np.empty(plain.weight.shape[1])
    for columns in (EFFORTS, WRENCH):
        volumes[columns] = most / max(np.square(plain.residual[:, columns]).sum(), most)
    tempered = Regression(evidence.residual, plain.weight * np.sqrt(volumes), known, plain.onsets)
    tempered.noise = float(np.count_nonzero(plain.weight, axis=0) @ volumes)
    return tempered, volumes


def _leaders(regression: Regression, hypotheses: list[Hypothesis]) -> list[Hypothesis]:
    """The hypotheses within `CLEAR` of the best, in order. If none fits, the noise is taken to be larger."""
    if not hypotheses:
        return []
    left = regression.total - max(each.explained for each in hypotheses)
    scale = max(1, left / (np.count_nonzero(regression.weight) + 1))
    merits = np.array([each.explained / scale - PRICE * each.unknowns for each in hypotheses])
    return [hypotheses[i] for i in np.argsort(-merits, kind="stable") if merits[i] > merits.max() - CLEAR]


def _on_all(
    evidence: LoadEvidence, regression: Regression, cause: type[Cause], signature: Signature
) -> Iterator[Hypothesis]:
    fits = regression.fit(signature.effect)
    onset = int(np.argmax(fits.explained))
    size, error = _size(evidence, signature, fits, onset)
    if np.isfinite(size):
        count, effect = max(len(signature.joints), 1), signature.effect @ fits.sizes[onset]
        sizes = ((size,) * count, (error,) * count)
        explained = float(fits.explained[onset])
        yield Hypothesis(
            cause, signature, signature.joints, onset, *sizes, effect, explained, signature.unknowns
        )


def _on_channels(
    evidence: LoadEvidence,
    regression: Regression,
    cause: type[Cause],
    signature: Signature,
    suspects: Sequence[int],
) -> Iterator[Hypothesis]:
    """The suspects that a signature fits, from one shared onset on."""
    fits = {
        column: regression.fit(signature.effect, slice(column, column + 1))
        for column in suspects
        if signature.effect[:, column].any()
    }
    if not fits:
        return
    onset = int(np.argmax(sum(each.explained for each in fits.values())))
    worst = max(fits, key=lambda column: fits[column].explained[onset])
    least = min(fits[worst].explained[onset], 3 * PRICE)
    sized = {
        c: _size(evidence, signature, each, onset)
        for c, each in fits.items()
        if each.explained[onset] >= least
    }
    faulty = [column for column, (size, _) in sized.items() if np.isfinite(size)]
    if worst not in faulty:
        return
    effect = np.zeros(evidence.residual.shape)
    for column in faulty:
        effect[:, column] = signature.effect[:, column] @ fits[column].sizes[onset]
    sharp = not cause.of_plant and jumps_by(evidence, worst, onset, effect[onset, worst])
    unknowns = (signature.unknowns + FURTHER_CHANNEL) * len(faulty) - FURTHER_CHANNEL - SHARP_EDGE * sharp
    sizes, errors = zip(*(sized[column] for column in faulty), strict=True)
    explained = float(sum(fits[column].explained[onset] for column in faulty))
    yield Hypothesis(
        cause, signature, evidence.names(faulty), onset, sizes, errors, effect, explained, unknowns, sharp
    )


def _size(evidence: LoadEvidence, signature: Signature, fits: Fits, onset: int) -> tuple[float, float]:
    """The size and its standard error, which is propagated from the unknowns' by finite differences."""
    sizes, age = fits.sizes[onset], -float(evidence.time[onset])
    size = signature.size(sizes, age)
    if not np.isfinite(size):
        return size, size
    strengths, directions = np.linalg.eigh(fits.gram[onset])
    steps = 1e-4 * (directions / np.sqrt(np.maximum(strengths, 1e-30))).T
    slopes = np.array([signature.size(sizes + step, age) - size for step in steps]) / 1e-4
    return size, float(np.sqrt(np.nansum(np.square(slopes))))
