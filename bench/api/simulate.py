"""A simulated log, for trying the monitor and the other tools without a robot."""

from collections.abc import Mapping, Sequence
from typing import Any

from bench.core.errors import InputError, unknown
from bench.core.files import PathLike
from bench.core.samples import Samples
from bench.core.settings import parse
from bench.experiments.motion import Motion
from bench.faults import Fault, parse_fault
from bench.robots import Robot

__all__ = ["simulate"]

_SETUP_KEYS = ("tip", "joints", "xacro_args", "trajectory", "plant", "sensors", "controller", "obstacles")
MAX_TICKS = 20_000_000
"""The log is held in memory, at about 200 bytes a tick for six joints."""


def simulate(
    robot: PathLike | Robot,
    duration: float = 10.0,
    *,
    rate: float = 100.0,
    seed: int = 0,
    episode: int = 0,
    faults: Sequence[Fault | Mapping[str, Any] | str] = (),
    **settings: Any,
) -> Samples:
    """What the sensors of a simulated arm report. Without ``faults``, it is a healthy log.

    Args:
        robot: A built-in robot's name, the path of a URDF, xacro or twin file, or a loaded `Robot`.
        duration: Seconds.
        rate: Samples a second.
        seed: With ``episode``, fixes the random motion and the noise. The arm itself depends on neither.
        faults: Each as a scenario gives it: a mapping, or its YAML text.
        settings: Further keys of a motion scenario: ``tip``, ``joints``, ``xacro_args``, ``trajectory``,
            ``plant``, ``sensors``, ``controller`` and ``obstacles``.

    Raises:
        RunError: If the simulation diverges, or the healthy arm cannot follow its trajectory.

    Example:
        >>> simulate("scara", duration=2).position.shape
        (200, 3)
    """
    for key in settings.keys() - _SETUP_KEYS:
        raise InputError(unknown("key", key, _SETUP_KEYS))
    listed = [faults] if isinstance(faults, str | Mapping | Fault) else faults
    parsed = [parse_fault(each, "faults") if isinstance(each, str) else each for each in listed]
    loaded = robot if isinstance(robot, Robot) else None
    keys = {"robot": "scara" if loaded else str(robot), "duration": duration, "rate": rate, "seed": seed}
    scenario = parse(Motion, {**keys, "faults": parsed, "monitor": None, **settings})
    if (ticks := round(scenario.duration * scenario.rate)) > MAX_TICKS:
        raise InputError(f"the log would have {ticks:,} rows; the limit is {MAX_TICKS:,}", key=("duration",))
    scenario.check(loaded)
    return scenario.stage(scenario.seed, loaded).simulate(episode, scenario.duration, scenario.faults)
