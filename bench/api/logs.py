"""Checking a recording, and adding faults to one."""

from collections.abc import Sequence
from pathlib import Path

from bench.api.log_summary import LogSummary, summarise
from bench.core.errors import InputError
from bench.core.files import PathLike
from bench.core.findings import Event
from bench.core.outputs import check_output
from bench.faults import Fault, Injector, SensorFault, check_faults, parse_fault
from bench.logs import LogSource, open_log, write_log
from bench.logs.injection import write_with_faults
from bench.logs.profile import Profile

__all__ = ["check", "inject", "open_log", "write_log"]


def check(log: LogSource, profile: Profile | PathLike | None = None) -> LogSummary:
    """Read a whole log, and say what it holds and what is wrong with it.

    Raises:
        InputError: It cannot be read at all.
    """
    return summarise(open_log(log, profile))


def inject(
    log: PathLike,
    faults: Fault | str | Sequence[Fault | str],
    out: PathLike,
    profile: Profile | PathLike | None = None,
    seed: int = 0,
    force: bool = False,
) -> list[Event]:
    """Write a copy of a log with sensor faults added, and return the truth in the log's stamps.

    Args:
        faults: As in a scenario, or as inline YAML. Their times count from the first sample.
        out: The copy. It keeps the log's format and all else in it, unless its suffix asks for another.
        seed: Fixes the random faults.
        force: Replace ``out`` if it is a file that exists.
    """
    sensor_faults = [
        _sensor_fault(each) for each in ([faults] if isinstance(faults, str | Fault) else faults)
    ]
    if not sensor_faults:
        raise InputError("give at least one fault", "--fault")
    opened, out = open_log(log, profile), Path(out)
    if opened.path.resolve() in out.resolve().parents:
        raise InputError(f"writing here would change the input {log}; choose another path", out)
    check_output(out, [log, profile, opened.profile.robot], force)
    summary = summarise(opened)
    if summary.start is None:
        raise InputError(summary.problems[0].message, log)
    try:
        check_faults(sensor_faults, opened.joints, summary.duration + 1e-9, summary.signals)
    except InputError as error:
        raise InputError(error.message, f"--fault for {log}", error.key[2:]) from None
    write_with_faults(opened, sensor_faults, out, summary.start, seed)
    return Injector(sensor_faults, opened.joints, origin=summary.start).events


def _sensor_fault(spec: Fault | str) -> SensorFault:
    fault = parse_fault(spec) if isinstance(spec, str) else spec
    if not isinstance(fault, SensorFault):
        raise InputError(
            f"{fault.kind} changes the arm itself, so it needs a simulation, not a log", "--fault"
        )
    return fault
