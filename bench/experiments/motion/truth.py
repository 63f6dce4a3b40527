"""An episode's ground truth, and the user's metrics of it."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from bench.core.errors import InputError
from bench.core.findings import Event, Finding
from bench.core.samples import Array
from bench.core.usercode import Code
from bench.experiments.motion.results import ALL_METRICS
from bench.sim.record import Block


@dataclass(frozen=True, eq=False)
class Truth:
    """What truly happened in the N ticks of an episode, without noise or sensor faults, in SI units.

    Attributes:
        time: Seconds, shape (N,).
        joints: The names of the J columns.
        position: Shape (N, J); so are ``velocity``, ``effort`` and the ``planned`` position.
        wrench: What acted on the tool, in the tip frame, shape (N, 6).
        tool_position: The tool's path in the world, shape (N, 3).
        tool_rotation: Its axes, shape (N, 3, 3).
        contact_force: The largest force on an obstacle within each tick, shape (N,).
        events: The faults that began, and the first collision.
        findings: What the monitor said.
        stopped_at: When the brakes came on, or None.
    """

    time: Array
    joints: tuple[str, ...]
    position: Array
    velocity: Array
    effort: Array
    wrench: Array
    planned: Array
    tool_position: Array
    tool_rotation: Array
    contact_force: Array
    events: Sequence[Event]
    findings: Sequence[Finding]
    stopped_at: float | None


def measure(
    code: Code, whole: Block, events: Sequence[Event], findings: Sequence[Finding], stopped_at: float | None
) -> dict[str, float | None]:
    """The user's metrics of an episode. A value that is None or not finite could not be measured."""
    truth = Truth(
        time=whole.true.time,
        joints=whole.true.joints,
        **{str(name): values for name, values in whole.true.signals.items()},
        planned=whole.planned,
        tool_position=whole.tool_position,
        tool_rotation=whole.tool_rotation,
        contact_force=whole.contact_force,
        events=list(events),
        findings=list(findings),
        stopped_at=stopped_at,
    )
    function = code.load()
    with code.running(f"on the episode that ended at {truth.time[-1]:.3f} s of simulated time"):
        metrics = function(truth)
    if not isinstance(metrics, Mapping):
        raise InputError(f"it must return a mapping of names to numbers, not {metrics!r:.60}", code)
    return {name: _number(code, name, value) for name, value in metrics.items()}


def _number(code: Code, name: object, value: object) -> float | None:
    if not isinstance(name, str) or name in ALL_METRICS:
        raise InputError(f"the name {name!r} is not text, or is that of a built-in metric", code)
    if value is None:
        return None
    array = np.asarray(value, dtype=None if np.isscalar(value) or hasattr(value, "dtype") else object)
    if array.size != 1 or array.dtype.kind not in "biuf":
        raise InputError(f"the metric {name!r} must be one number, not {value!r:.60}", code)
    return float(array.item()) if math.isfinite(array.item()) else None
