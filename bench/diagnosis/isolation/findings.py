"""Words an isolation as a finding: with stamps for its rows, a unit for its size, and advice."""

from dataclasses import replace

from bench.core.findings import Finding
from bench.diagnosis.cause import cause_of
from bench.diagnosis.isolation.alarms import Isolation
from bench.diagnosis.residuals.history import KEEP_SECONDS, History


def as_finding(isolation: Isolation, earlier: Finding, history: History, now: int) -> Finding:
    """The finding that refines ``earlier``. It keeps its time, its number, and stamps too old to look up."""

    def stamp(row: int | None, stored: float | None) -> float | None:
        if row is None:
            return None
        kept = max(now - history.sensors.rows(KEEP_SECONDS), 0) <= row
        return float(history.rows["time"][min(row, now) - history.rows.offset]) if kept else stored

    onset = stamp(isolation.onset, earlier.onset)
    return replace(
        earlier,
        joints=isolation.joints,
        signal=isolation.signal,
        kind=isolation.kind,
        size=tuple(float(f"{size:.4g}") for size in isolation.size),
        evidence=isolation.evidence,
        onset=None if onset is None else min(onset, earlier.time),
        end=stamp(isolation.end, earlier.end),
        unit=_unit(isolation, history) if isolation.size else "",
        uncertainty=tuple(float(f"{error:.2g}") for error in isolation.uncertainty),
        link=isolation.link,
        alternatives=isolation.alternatives,
        advice=isolation.advice or _advice(isolation),
    )


def _unit(isolation: Isolation, history: History) -> str:
    assert history.loads is not None
    units, of_joints = [], dict(zip(history.sensors.joints, history.loads.units, strict=True))
    for name in isolation.joints or [""]:
        position, effort = of_joints.get(name, ("", ""))
        wrench = "N" if name.startswith("f") else "N·m"
        signal = {"position": position, "velocity": f"{position}/s", "effort": effort, "wrench": wrench}
        unit = cause_of(isolation.kind).unit.format(signal=signal[isolation.signal], position=position)
        units.append(unit.replace("/s/s", "/s²"))
    return ", ".join(units) if len(set(units)) > 1 else units[0]


def _advice(isolation: Isolation) -> str:
    """The cause's advice, and what would tell it from the others that fit as well."""
    causes = [cause_of(kind) for kind in (isolation.kind, *isolation.alternatives)]
    tellings = "; ".join(cause.telling for cause in causes if cause.telling)
    return causes[0].advice + (f" To tell the causes apart: {tellings}." if tellings and causes[1:] else "")
