"""Finds the end of a steady fault in the loads. An end is an onset in reversed time."""

from dataclasses import replace

import numpy as np

from bench.diagnosis.causes.contact import Contact
from bench.diagnosis.evidence.loads import LoadEvidence
from bench.diagnosis.evidence.regression import Regression
from bench.diagnosis.isolation import contacts
from bench.diagnosis.isolation.alarms import Alarm, Isolation
from bench.diagnosis.isolation.background import AFTERMATH, Background
from bench.diagnosis.isolation.hypotheses import CLEAR, SIGNIFICANT
from bench.diagnosis.isolation.pushes import CLOSE_FIT, LONGEST_PUSH
from bench.diagnosis.isolation.relations import acts_on_all
from bench.diagnosis.residuals.loads import WRENCH

GONE = 0.1
"""After its end, the residual holds less than this share of the χ² that the fault would have left there."""
BRIEF = 1.5 * LONGEST_PUSH
"""A load that came and went within this many seconds was a push, unless it fits its cause closely."""


def with_end(evidence: LoadEvidence, alarm: Alarm, background: Background, fault: Isolation) -> Isolation:
    """The isolation with its end, if its signature fits up to some window and not beyond it."""
    effect = background.effect(fault, fault.kind)
    quiet = evidence.sensors.windows(AFTERMATH)
    if not effect.size or len(evidence) <= quiet:
        return fault
    residual = evidence.residual.copy()
    residual[:, WRENCH] -= evidence.windows["baseline"][:, WRENCH]
    weight = background.weight * effect.any(axis=-1)
    backwards = Regression(residual[::-1], weight[::-1], effect[..., :0], len(evidence))
    fits = backwards.fit(effect[::-1])
    after = int(np.argmax(fits.explained))
    missing = np.square((effect[::-1] @ fits.sizes[after] * weight[::-1])[:after]).sum()
    left = np.square(backwards.residual[:after]).sum() - np.count_nonzero(weight[::-1][:after])
    gained = fits.explained[after] - fits.explained[0]
    if after < quiet or missing < SIGNIFICANT or left > GONE * missing or gained < 3 * CLEAR:
        return fault
    last = evidence.row(len(evidence) - after) - 1
    brief = (last - (fault.onset or 0)) * evidence.sensors.period < BRIEF
    steady = backwards.share(fits.explained[after]) > CLOSE_FIT and acts_on_all(fault.kind)
    likely = Contact.kind in fault.alternatives and (brief or contacts.stands_still(evidence))
    if likely or (brief and not (fault.sharp or steady)):
        fault = replace(contacts.begin(evidence, alarm, False), onset=fault.onset)
    return replace(fault, end=max(last, fault.onset or last), lasting=False)
