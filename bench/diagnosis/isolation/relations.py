"""How a new alarm or isolation relates to an earlier one: the same event, its echo, or news."""

from collections.abc import Sequence
from dataclasses import replace

from bench.diagnosis.cause import cause_of
from bench.diagnosis.causes.bias import Bias
from bench.diagnosis.causes.contact import Contact
from bench.diagnosis.causes.dropout import Dropout
from bench.diagnosis.causes.gear_backlash import GearBacklash
from bench.diagnosis.causes.payload import Payload
from bench.diagnosis.isolation.alarms import GOOD_FIT, MOTION_SIGNALS, Channel, Isolation

HARMLESS_OFFSET = 0.02
"""A position that is off by this many radians may shift the predicted loads by as much as their limits."""
MISALIGNING_OFFSET = 1e-3
"""A position that is off by more radians than this looks like a misalignment."""
SAME_STEP = 0.35
"""Two steps cancel if their sum is less than this share of the first."""


def accounts_for(isolation: Isolation, channel: Channel, proves: str, fresh: bool, young: bool) -> bool:
    """Whether a fault would raise an alarm on ``channel``, so that the alarm is no news.

    Args:
        proves: The kind of fault that such an alarm proves by itself, if any.
        fresh: Whether the fault began within the memory of the alarm's detector.
        young: Whether it began so lately that its cause may still turn out to be another.
    """
    (signal, name), cause = channel, cause_of(isolation.kind)
    same = isolation.signal == signal and name in isolation.joints and not _on_arm(isolation)
    if proves:
        return same and (young or not isolation.removable) and (cause is Dropout) == (proves == Dropout.kind)
    if isolation.signal in MOTION_SIGNALS:
        # The controller's reaction shakes every load, until the arm has settled on an offset.
        shakes = fresh or not cause.settles
        return name in isolation.joints or (shakes and signal not in MOTION_SIGNALS)
    if signal in MOTION_SIGNALS or isolation.end is not None:
        return False
    if isolation.removable:
        return young
    return same or _on_arm(isolation) or cause.refuses


def outweighs(isolation: Isolation, offset: float) -> bool:
    """Whether an isolation on the loads is more than positions that are off by ``offset`` could cause."""
    if (
        _on_arm(isolation)
        and isolation.kind not in (Payload.kind, Contact.kind)
        and offset > MISALIGNING_OFFSET
    ):
        return False
    founded = isolation.fit >= GOOD_FIT or isolation.kind == Contact.kind
    return founded and isolation.strength > 1 + offset / HARMLESS_OFFSET - (offset < MISALIGNING_OFFSET)


def alike(first: Isolation, second: Isolation) -> bool:
    """Whether two isolations can be one fault of several sensors or joints."""
    if _on_arm(first) or _on_arm(second):
        return False
    if first.signal in MOTION_SIGNALS and second.signal in MOTION_SIGNALS:
        return first.signal == second.signal or first.kind != Dropout.kind
    return (first.signal, first.kind) == (second.signal, second.kind)


def mistaken_for(later: Isolation, earlier: Isolation) -> bool:
    """Whether ``later`` is what an isolation on the loads, which is still under review, was really about.

    The loads are predicted from the motion, so they may show a fault of position or velocity before it does.
    """
    rattled = later.kind == GearBacklash.kind and not earlier.fit  # a rattle makes the efforts rough
    if earlier.signal in MOTION_SIGNALS or earlier.end is not None or (earlier.certain and not rattled):
        return False
    if cause_of(later.kind).refuses:
        return True
    return (
        later.signal in MOTION_SIGNALS and later.lasting and later.kind != Dropout.kind and not earlier.sharp
    )


def is_earlier_crossing(later: Isolation, earlier: Isolation, period: float) -> bool:
    """Whether a step or a spike was a gear crossing the play that ``later`` found, too fast to recognise."""
    if later.kind != GearBacklash.kind or earlier.signal not in MOTION_SIGNALS:
        return False
    if earlier.lasting and later.kind not in earlier.alternatives:
        return False
    widths = dict(zip(later.joints, later.size, strict=False))
    seconds = period if earlier.signal == "velocity" else 1
    return any(
        abs(size) * seconds < (1 + SAME_STEP) * widths.get(joint, 0)
        for joint, size in zip(earlier.joints, earlier.size or (0,) * len(earlier.joints), strict=True)
    )


def recurs(later: Isolation, earlier: Isolation) -> bool:
    """Whether ``later`` is one more moment of the same event, as another spike is."""
    same = (later.signal, later.joints, later.kind) == (earlier.signal, earlier.joints, earlier.kind)
    return same and cause_of(later.kind).recurs


def is_twin(later: Isolation, earlier: Isolation) -> bool:
    """Whether both are one pattern that still goes on in the same readings."""
    same = (later.signal, later.joints, later.kind) == (earlier.signal, earlier.joints, earlier.kind)
    return same and all(each.certain and each.end is None for each in (later, earlier))


def undoes(step: Isolation, earlier: Isolation) -> bool:
    """Whether a step takes a fault of position back, and so marks its end."""
    if step.signal in MOTION_SIGNALS and step.end is not None and earlier.end is None and earlier.lasting:
        return (step.signal, step.joints, step.kind) == (earlier.signal, earlier.joints, earlier.kind)
    if not (is_step(step) and is_step(earlier)) or earlier.end is not None:
        return False
    if step.joints != earlier.joints or len(step.size) != len(earlier.size):
        return False
    return all(
        abs(now + then) < SAME_STEP * abs(then) for now, then in zip(step.size, earlier.size, strict=True)
    )


def may_repeat(step: Isolation, earlier: Isolation) -> bool:
    """Whether a step may turn out to be one more of the ``earlier`` spikes."""
    same = earlier.signal in MOTION_SIGNALS and step.joints == earlier.joints
    return is_step(step) and same and cause_of(earlier.kind).recurs


def is_step(isolation: Isolation) -> bool:
    """Whether it is a bias of position."""
    return (isolation.signal, isolation.kind) == ("position", Bias.kind)


def joined(first: Isolation, second: Isolation, order: Sequence[str]) -> Isolation:
    """The first isolation with the joints of both, in ``order``."""
    joints = tuple(name for name in order if name in first.joints + second.joints)

    def merged(ours: tuple[float, ...], theirs: tuple[float, ...]) -> tuple[float, ...]:
        values = dict(zip(first.joints, ours, strict=False)) | dict(zip(second.joints, theirs, strict=False))
        whole = first.kind == second.kind and len(values) == len(joints)
        return tuple(values[name] for name in joints) if whole else ()

    sizes, errors = merged(first.size, second.size), merged(first.uncertainty, second.uncertainty)
    return replace(first, joints=joints, size=sizes, uncertainty=errors)


def without(isolation: Isolation, known: frozenset[Channel]) -> Isolation:
    """The isolation less the joints that earlier findings account for, unless none would be left."""
    kept = [index for index, name in enumerate(isolation.joints) if (isolation.signal, name) not in known]
    if len(kept) in (0, len(isolation.joints)):
        return isolation
    sizes, errors = (
        tuple(each[i] for i in kept) if each else () for each in (isolation.size, isolation.uncertainty)
    )
    return replace(isolation, joints=tuple(isolation.joints[i] for i in kept), size=sizes, uncertainty=errors)


def acts_on_all(kind: str) -> bool:
    """Whether a kind is a change that shows in all the loads."""
    cause = cause_of(kind)
    return cause.of_plant and not cause.on_one_effort


def _on_arm(isolation: Isolation) -> bool:
    return acts_on_all(isolation.kind) and isolation.signal not in MOTION_SIGNALS
