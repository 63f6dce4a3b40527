"""How a new alarm or verdict relates to an earlier one: the same event, its echo, or news."""

from collections.abc import Sequence
from dataclasses import replace

from bench.core.samples import Signal
from bench.diagnosis.verdicts import GOOD_FIT, MISMATCH, MOTION_SIGNALS, PLANT_KINDS, Channel, Verdict

HARMLESS_OFFSET = 0.02
"""A position that is off by this many radians may shift the predicted loads by as much as their limits."""


def accounts_for(verdict: Verdict, channel: Channel, proves: str, fresh: bool) -> bool:
    """Whether a fault would raise an alarm on ``channel``.

    Args:
        proves: The kind of fault that such an alarm proves by itself, if any.
        fresh: Whether the fault began just now.
    """
    signal, name = channel
    same = verdict.signal == signal and name in verdict.joints and verdict.kind not in PLANT_KINDS
    if proves:
        return same and (verdict.kind == "dropout") == (proves == "dropout")
    if verdict.signal in MOTION_SIGNALS:
        # The controller's reaction shakes every load, until the arm has settled on an offset.
        shakes = fresh or verdict.kind not in ("bias", "drift", "gain")
        return name in verdict.joints or (shakes and signal not in MOTION_SIGNALS)
    return same or (signal not in MOTION_SIGNALS and verdict.kind in (*PLANT_KINDS, MISMATCH))


def outweighs(verdict: Verdict, offset: float) -> bool:
    """Whether a verdict on the loads is more than positions that are off by ``offset`` could cause."""
    if verdict.kind in PLANT_KINDS and verdict.kind != "payload" and offset > HARMLESS_OFFSET / 20:
        return False
    return verdict.fit > 0.9 * GOOD_FIT and verdict.strength > 1 + offset / HARMLESS_OFFSET


def alike(first: Verdict, second: Verdict) -> bool:
    """Whether two verdicts can be one fault of several sensors."""
    if first.kind in PLANT_KINDS or second.kind in PLANT_KINDS:
        return False
    both_motion = first.signal in MOTION_SIGNALS and second.signal in MOTION_SIGNALS
    return first.signal == second.signal or (both_motion and first.kind != "dropout")


def mistaken_for(plant: Verdict, earlier: Verdict) -> bool:
    """Whether a change to the plant, which a second signal has now shown, is what ``earlier`` was about."""
    plain = earlier.signal in MOTION_SIGNALS or earlier.kind in ("dropout", "stuck", "noise")
    return plant.kind in PLANT_KINDS and not plain


def undoes(step: Verdict, earlier: Verdict) -> bool:
    """Whether a step takes a position bias back, and so marks its end."""
    if not all(_is(each, "position", "bias") for each in (step, earlier)):
        return False
    if step.joints != earlier.joints or len(step.size) != len(earlier.size):
        return False
    return all(abs(now + then) < 0.35 * abs(then) for now, then in zip(step.size, earlier.size, strict=True))


def may_repeat(step: Verdict, earlier: Verdict) -> bool:
    """Whether a step may turn out to be one more of the ``earlier`` spikes."""
    return _is(step, "position", "bias") and earlier.kind == "spike" and step.joints == earlier.joints


def joined(first: Verdict, second: Verdict, order: Sequence[str]) -> Verdict:
    """The first verdict with the joints of both, in ``order``."""
    joints = tuple(name for name in order if name in first.joints + second.joints)
    sizes = {
        name: size for each in (first, second) for name, size in zip(each.joints, each.size, strict=False)
    }
    sized = first.kind == second.kind and len(sizes) == len(joints)
    return replace(first, joints=joints, size=tuple(sizes[name] for name in joints) if sized else ())


def without(verdict: Verdict, known: frozenset[Channel]) -> Verdict:
    """The verdict less the joints that earlier findings account for, unless none would be left."""
    kept = [index for index, name in enumerate(verdict.joints) if (verdict.signal, name) not in known]
    if len(kept) in (0, len(verdict.joints)):
        return verdict
    sizes = tuple(verdict.size[index] for index in kept) if verdict.size else ()
    return replace(verdict, joints=tuple(verdict.joints[index] for index in kept), size=sizes)


def _is(verdict: Verdict, signal: Signal, kind: str) -> bool:
    return (verdict.signal, verdict.kind) == (signal, kind)
