"""What the simulator tells the evaluation node at the end of an episode, and how it travels as JSON."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, is_dataclass
from types import NoneType, UnionType
from typing import Any, Union, get_args, get_origin, get_type_hints

import numpy as np

from bench.motion.goals.follower import GoalResult, Status


@dataclass(frozen=True)
class EpisodeReport:
    """One episode, as the simulator saw it.

    Attributes:
        origin: The stamp at which it began.
        truth: The scenario kind's own result. It arrives as plain data, for `restored`.
        error: Why the simulation could not be finished, or None.
        failure: What a user's node did wrong, or None.
        outputs: Each of the user's command lines, with the end of its output.
        goals: How the first trajectory goals ended; ``goal_counts`` counts them all, by status.
        real_time: With ``realtime``, the simulated seconds and the wall seconds that they took.
        pace_matters: Whether a user's node acted on the run, so that the result depends on that pace.
    """

    origin: int = 0
    truth: Any = None
    error: str | None = None
    failure: str | None = None
    outputs: Sequence[tuple[str, ...]] = ()
    goals: Sequence[GoalResult] = ()
    goal_counts: Mapping[Status, int] = field(default_factory=dict)
    real_time: tuple[float, ...] | None = None
    pace_matters: bool = False


def restored(hint: Any, data: Any) -> Any:
    """The value of the type ``hint`` from which `bench.core.jsontext.plain` made ``data``."""
    origin, parts = get_origin(hint), get_args(hint)
    if data is None:
        return float("nan") if hint is float else None
    if origin in (Union, UnionType):
        return restored(next(part for part in parts if part is not NoneType), data)
    if np.ndarray in (hint, origin):
        return np.array(data, dtype=float)
    if is_dataclass(hint):
        hints = get_type_hints(hint)
        return hint(**{name: restored(hints[name], value) for name, value in data.items()})  # type: ignore[operator]
    if origin in (dict, Mapping):
        return {key: restored(parts[1], value) for key, value in data.items()}
    if origin in (list, Sequence, tuple):
        return (tuple if origin is tuple else list)(restored(parts[0], item) for item in data)
    return data
