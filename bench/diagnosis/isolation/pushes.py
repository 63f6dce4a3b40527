"""Tells whether a load that has just risen is a push, before enough rows have come to rank its causes."""

from functools import cached_property

import numpy as np

from bench.diagnosis.causes.contact import Contact
from bench.diagnosis.evidence.loads import LoadEvidence
from bench.diagnosis.evidence.readings import is_erratic
from bench.diagnosis.isolation import contacts
from bench.diagnosis.isolation.alarms import GOOD_FIT, Alarm
from bench.diagnosis.isolation.background import AFTERMATH, Background
from bench.diagnosis.isolation.hypotheses import Ranking
from bench.diagnosis.residuals.loads import EFFORTS, WRENCH

LONGEST_PUSH = 2.0
"""Seconds. Until a load has lasted this long, it is a contact unless it cannot be one."""
CLOSE_FIT = 0.95
"""A hand's push never fits a steady cause to this share of its residual."""


class Push:
    """The hypothesis that a push raised an alarm on ``column``. Only a ``quick`` detector sees it rise."""

    def __init__(
        self, evidence: LoadEvidence, alarm: Alarm, background: Background, column: int, quick: bool
    ) -> None:
        self._evidence, self._alarm, self._background = evidence, alarm, background
        self._column, self._quick = column, quick

    def is_echo(self) -> bool:
        """Whether the alarm is only the aftermath of the latest push."""
        pushes = [
            each for each in self._background.others if each.kind == Contact.kind and each.end is not None
        ]
        if not (self._quick and pushes):
            return False
        return contacts.is_echo(self._evidence, pushes[-1]) or not self.rose_quickly

    @cached_property
    def rose_quickly(self) -> bool:
        return self._quick and contacts.rose_quickly(self._evidence, self._alarm, self._column)

    def felt(self, share: float) -> np.ndarray:
        """Whether each column has just changed by more than a share of its limit."""
        return (abs(self._evidence.windows["score"][-1]) > share) & (self._evidence.weight[-1] > 0)

    def is_certain(self) -> bool:
        """Whether nothing but a force on the arm is likely, so that there is no need to wait."""
        if not self.rose_quickly:
            return False
        felt = self.felt(contacts.FELT) & (not self._background.lasting)
        if felt[EFFORTS].any() and felt[WRENCH].any():
            return True
        alone = bool(felt.sum() <= 1)
        if alone and not contacts.stands_still(self._evidence):
            return False
        return not self._is_erratic(alone)

    def is_possible(self, ranking: Ranking | None) -> bool:
        """Whether a load rose quickly, and neither one joint nor a close fit accounts for it."""
        if not self.rose_quickly:
            return False
        if self._evidence.age(self._alarm.row) < AFTERMATH and self._is_erratic(alone=False):
            return False  # noise takes more samples to recognise
        if ranking is None:
            return True
        if (
            len(ranking.best.joints) == 1
            and ranking.share >= GOOD_FIT
            and not contacts.stands_still(self._evidence)
        ):
            return False
        return not (self._background.lasting or self.is_ruled_out(ranking))

    def is_ruled_out(self, ranking: Ranking) -> bool:
        """Whether a cause fits too closely for a hand. At rest, or on several joints, it must have jumped."""
        best, moving = ranking.best, not contacts.stands_still(self._evidence)
        unlike = moving and len(best.joints) <= 1 and Contact.kind not in ranking.alternatives
        return ranking.share >= CLOSE_FIT and (best.sharp or unlike)

    @cached_property
    def deviation(self) -> float:
        """How far the column's mean has just been from its baseline."""
        latest, evidence = (slice(-contacts.MEAN_WINDOWS, None), self._column), self._evidence
        return abs(float((evidence.residual[latest] - evidence.windows["baseline"][latest]).mean()))

    def _is_erratic(self, alone: bool) -> bool:
        return is_erratic(self._evidence, self._column, self._alarm.row, self.deviation, alone)
