"""Ranks the causes of a residual in the loads by penalised likelihood.

Each signature is fitted from its best onset on. Its merit is the χ² that it explains, less `PRICE` for each
unknown, as in Schwarz's information criterion. The causes on single channels are ranked first, and the best
of them then meets the causes that act on the whole arm.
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
MAX_CHI2 = 600.0
"""The most χ² that the efforts, or the wrench, count for when a sensor is weighed against the whole arm.
Otherwise a small misfit of a huge wrench would drown whether the efforts felt it too."""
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
    signatures = [(cause, each) for cause in CAUSES.all().values() for each in cause.in_loads(evidence)]
    plain = Regression(evidence.residual, weight, known, onsets)
    volumes = np.empty(weight.shape[1])
    for columns in (EFFORTS, WRENCH):
        volumes[columns] = MAX_CHI2 / max(np.square(plain.residual[:, columns]).sum(), MAX_CHI2)
    tempered = Regression(evidence.residual, weight * np.sqrt(volumes), known, onsets)
    tempered.noise = float(np.count_nonzero(weight, axis=0) @ volumes)

    local, whole = [], []
    for cause, signature in signatures:
        if signature.by_channel:
            local += _on_channels(evidence, plain, cause, signature, suspects)
        elif cause.of_plant:
            whole += _on_all(evidence, tempered, cause, signature)
        else:
            local += _on_all(evidence, plain, cause, signature)
    local_ties: list[Hypothesis] = []
    if local:
        champion, *local_ties = _leaders(plain, local)
        whole.append(champion._replace(explained=champion.explained * volumes[evidence.columns[0]]))
    if not whole:
        return None
    best, *ties = _leaders(tempered, whole)
    if local and best is whole[-1]:
        ties += [each for each in local_ties if each.joints == best.joints]
    clear = all(each.joints == best.joints for each in ties)
    # In one pose, a force explains whatever a weight does. No price on its unknowns can rule that out.
    ties += [each for each in whole if not each.joints and each.explained > best.explained - CLEAR / 2]
    alternatives = tuple(dict.fromkeys(each.cause.kind for each in ties if each.cause is not best.cause))
    return Ranking(best, tempered.share(best.explained), clear, alternatives)


def _leaders(regression: Regression, hypotheses: list[Hypothesis]) -> list[Hypothesis]:
    """The hypotheses within `CLEAR` of the best, in order. If none fits, the noise is taken to be larger."""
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
