"""How a new alarm or isolation relates to an earlier one: the same event, its echo, or news."""

from collections.abc import Sequence
from dataclasses import replace

from bench.core.samples import Signal
from bench.diagnosis.isolation.alarms import (
    GOOD_FIT,
    MISMATCH,
    MOTION_SIGNALS,
    PLANT_KINDS,
    Channel,
    Isolation,
)

HARMLESS_OFFSET = 0.02
"""A position that is off by this many radians may shift the predicted loads by as much as their limits."""


def accounts_for(isolation: Isolation, channel: Channel, proves: str, fresh: bool) -> bool:
    """Whether a fault would raise an alarm on ``channel``.

    Args:
        proves: The kind of fault that such an alarm proves by itself, if any.
        fresh: Whether the fault began just now.
    """
    signal, name = channel
    same = isolation.signal == signal and name in isolation.joints and isolation.kind not in PLANT_KINDS
    if proves:
        return same and (isolation.kind == "dropout") == (proves == "dropout")
    if isolation.signal in MOTION_SIGNALS:
        # The controller's reaction shakes every load, until the arm has settled on an offset.
        shakes = fresh or isolation.kind not in ("bias", "drift", "gain")
        return name in isolation.joints or (shakes and signal not in MOTION_SIGNALS)
    return same or (signal not in MOTION_SIGNALS and isolation.kind in (*PLANT_KINDS, MISMATCH))


def outweighs(isolation: Isolation, offset: float) -> bool:
    """Whether an isolation on the loads is more than positions that are off by ``offset`` could cause."""
    if isolation.kind in PLANT_KINDS and isolation.kind != "payload" and offset > HARMLESS_OFFSET / 20:
        return False
    return isolation.fit > 0.9 * GOOD_FIT and isolation.strength > 1 + offset / HARMLESS_OFFSET


def alike(first: Isolation, second: Isolation) -> bool:
    """Whether two isolations can be one fault of several sensors."""
    if first.kind in PLANT_KINDS or second.kind in PLANT_KINDS:
        return False
    both_motion = first.signal in MOTION_SIGNALS and second.signal in MOTION_SIGNALS
    return first.signal == second.signal or (both_motion and first.kind != "dropout")


def mistaken_for(plant: Isolation, earlier: Isolation) -> bool:
    """Whether a change to the plant, which a second signal has now shown, is what ``earlier`` was about."""
    plain = earlier.signal in MOTION_SIGNALS or earlier.kind in ("dropout", "stuck", "noise")
    return plant.kind in PLANT_KINDS and not plain


def undoes(step: Isolation, earlier: Isolation) -> bool:
    """Whether a step takes a position bias back, and so marks its end."""
    if not all(_is(each, "position", "bias") for each in (step, earlier)):
        return False
    if step.joints != earlier.joints or len(step.size) != len(earlier.size):
        return False
    return all(abs(now + then) < 0.35 * abs(then) for now, then in zip(step.size, earlier.size, strict=True))


def may_repeat(step: Isolation, earlier: Isolation) -> bool:
    """Whether a step may turn out to be one more of the ``earlier`` spikes."""
    return _is(step, "position", "bias") and earlier.kind == "spike" and step.joints == earlier.joints


def joined(first: Isolation, second: Isolation, order: Sequence[str]) -> Isolation:
    """The first isolation with the joints of both, in ``order``."""
    joints = tuple(name for name in order if name in first.joints + second.joints)
    sizes = {
        name: size for each in (first, second) for name, size in zip(each.joints, each.size, strict=False)
    }
    sized = first.kind == second.kind and len(sizes) == len(joints)
    return replace(first, joints=joints, size=tuple(sizes[name] for name in joints) if sized else ())


def without(isolation: Isolation, known: frozenset[Channel]) -> Isolation:
    """The isolation less the joints that earlier findings account for, unless none would be left."""
    kept = [index for index, name in enumerate(isolation.joints) if (isolation.signal, name) not in known]
    if len(kept) in (0, len(isolation.joints)):
        return isolation
    sizes = tuple(isolation.size[index] for index in kept) if isolation.size else ()
    return replace(isolation, joints=tuple(isolation.joints[index] for index in kept), size=sizes)


def _is(isolation: Isolation, signal: Signal, kind: str) -> bool:
    return (isolation.signal, isolation.kind) == (signal, kind)
