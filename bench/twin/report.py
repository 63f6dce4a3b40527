"""What `bench fit` says of a twin."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from bench.core.display import counted
from bench.core.exhibits import Cell, Colour, Folded, Line, Panel, Plot, Section, Table, Text
from bench.core.findings import Problem
from bench.core.outcome import Outcome
from bench.core.samples import Array, Samples
from bench.core.units import FRACTION, Label, Metric, Quantity
from bench.identification.observations import WINDOW_SECONDS
from bench.motion.trajectory import is_prismatic
from bench.robots.parameters import PlantParameters
from bench.twin.excitation import Unexcited
from bench.twin.fitting import Fit
from bench.twin.sensors import LONGEST_LAG

TRAJECTORY_FILE = "exciting_trajectory.csv"
METRICS = {
    "error": Metric(
        FRACTION,
        "RMS of predicted minus measured effort over the measured RMS, on data that was not fitted; "
        "the mean over the joints.",
        "Error of the twin",
    ),
    "urdf_error": Metric(FRACTION, "The same for a simulation of the bare URDF.", "Error of the bare URDF"),
}
POOR_FIT = 0.5
"""A joint whose error is above this is pointed out."""
LONGEST_PLOT = 60.0
"""s of the unseen data that are drawn."""

DRIVES = {
    "armature": ("Rotor inertia", "armature", "kg·m²", "kg"),
    "friction": ("Coulomb friction", "coulomb", "N·m", "N"),
    "load_friction": ("Friction per load", "load_friction", FRACTION, FRACTION),
    "damping": ("Viscous friction", "viscous", "N·m·s/rad", "N·s/m"),
    "root_friction": ("Square-root friction", "root_friction", "N·m/√(rad/s)", "N/√(m/s)"),
    "presliding": ("Presliding", None, "rad", "m"),
}
"""For each key of `plant`: its heading, its name in the regression, and a hinge's and a slide's unit."""


def outcome(
    fit: Fit,
    arm: PlantParameters,
    sensors: dict[str, Any],
    motion: Samples,
    missing: Sequence[Unexcited],
    problems: Sequence[Problem],
) -> Outcome:
    """The report's content. ``arm`` and ``sensors`` are those of the twin as it was written."""
    checked, joints = fit.held_out, fit.robot.joints
    errors = {"error": checked.errors(checked.twin), "urdf_error": checked.errors(checked.urdf)}
    metrics = {
        name: float(np.nanmean(each)) if np.isfinite(each).any() else None for name, each in errors.items()
    }
    remarks = list(_remarks(fit, errors["error"]))
    baseline = "" if metrics["urdf_error"] is None else f", and the bare URDF by {metrics['urdf_error']:.1%}"
    summary = (
        f"On {_seconds(fit, len(checked.measured)):,.3g} s of the logs that it was not fitted to, the twin's "
        f"efforts are off by {metrics['error'] or 0:.1%}{baseline}. "
        + (
            f"The logs did not excite {counted(len(missing), 'parameter')}."
            if missing
            else "The logs excited every parameter."
        )
    )
    details = {
        "joints": joints,
        "effort_unit": sensors["effort"]["unit"],
        "seconds": _seconds(fit, len(fit.windows)),
        "held_out_seconds": _seconds(fit, len(checked.measured)),
        "joint_errors": {name: dict(zip(joints, each, strict=True)) for name, each in errors.items()},
        "parameters": {key: dict(zip(joints, getattr(arm, key), strict=True)) for key in DRIVES}
        | {"gain": sensors["effort"]["gain"], "offset": sensors["effort"]["offset"], "links": _links(arm)},
        "sensors": sensors,
        "unexcited": [each._asdict() for each in missing],
        "remarks": remarks,
        "problems": problems,
    }
    sections = [
        Section("Efforts that were not fitted", [error_table(fit), *map(Text, remarks), _effort_plot(fit)]),
        Section("What the logs did not excite", list(_excitation(fit, motion, missing))),
        Section("Parameters", [drive_table(fit, arm), _link_table(fit, arm), _sensor_table(fit)]),
    ]
    if problems:
        sections.append(Section("Problems of the logs", [Text(each.message) for each in problems]))
    return Outcome(summary, metrics, sections, details)


def error_table(fit: Fit) -> Table:
    checked = fit.held_out
    errors = zip(fit.robot.joints, checked.errors(checked.twin), checked.errors(checked.urdf), strict=True)
    caption = (
        "A fit to the first three quarters of the motion predicts the rest. The twin itself is fitted to all."
    )
    columns = ["Joint", Label("Error of the twin", FRACTION), Label("Error of the bare URDF", FRACTION)]
    return Table(
        "Error of each joint's effort",
        columns,
        [[name, *(round(float(e), 3) for e in own)] for name, *own in errors],
        caption,
    )


def drive_table(fit: Fit, arm: PlantParameters) -> Table:
    errors, slides = fit.model.errors(), is_prismatic(arm.robot)
    rows: list[list[Cell]] = [[joint] for joint in arm.joints]
    for key, (_, name, *units) in DRIVES.items():
        for j, value in enumerate(getattr(arm, key)):
            rows[j].append(
                Quantity(
                    float(f"{value:.3g}"),
                    units[int(slides[j])],
                    float(errors[name][j]) if name and value else None,
                )
            )
    columns = ["Joint", *(heading for heading, *_ in DRIVES.values())]
    if not fit.model.are_torques:
        columns.append("Gain")
        for j, gain in enumerate(fit.model.gain):
            rows[j].append(
                Quantity(
                    float(f"{gain:.3g}"),
                    f"{_effort_unit(fit, j)}/{'N' if slides[j] else '(N·m)'}",
                    float(errors["gain"][j]),
                )
            )
    caption = (
        "With standard errors. The friction terms can stand in for each other, so their sum is known better."
    )
    return Table("Drives", columns, rows, caption)


def _seconds(fit: Fit, windows: int) -> float:
    return windows * max(round(WINDOW_SECONDS * fit.sensors.rate), 1) / fit.sensors.rate


def _effort_unit(fit: Fit, joint: int) -> str:
    if fit.model.are_torques:
        return "N" if is_prismatic(fit.robot)[joint] else "N·m"
    return "A" if fit.unit == "A" else "log's unit"


def _remarks(fit: Fit, errors: Array) -> Iterator[str]:
    if poor := [joint for joint, error in zip(fit.robot.joints, errors, strict=True) if error > POOR_FIT]:
        yield f"Do not rely on the twin's effort on {', '.join(poor)}: it is off by more than {POOR_FIT:.0%}."
    if fit.keeps_urdf:
        yield (
            "A fit of the masses to these logs predicts no better, so the twin keeps the URDF's masses and "
            "rotors, and scales its friction."
        )
    if fit.guessed:
        yield f"The URDF gives no mass for {', '.join(fit.guessed)}, so the fit started from a guess."
    if not fit.model.are_torques:
        source = "that guess" if fit.guessed else "the URDF's masses"
        yield f"The efforts are not torques, so the twin's newton metres are only as right as {source}."
    if fit.model.gravity_removed:
        yield "The driver takes gravity out of the efforts. The twin reports them with gravity."
    if (lag := float(fit.sensors.velocity_lag.max())) > LONGEST_LAG:
        yield (
            f"The logged velocity lags by {1000 * lag:.0f} ms. The twin's lags by "
            f"{1000 * LONGEST_LAG:.0f} ms, because its controller uses it; `sensors.velocity` sets more."
        )


def _effort_plot(fit: Fit) -> Plot:
    checked = fit.held_out
    time = _seconds(fit, 1) * np.arange(len(checked.measured))
    shown = time <= LONGEST_PLOT
    curves: list[tuple[str, Array | None, Colour]] = [
        ("Bare URDF", checked.urdf, "muted"),
        ("Measured", checked.measured, 0),
        ("Twin", checked.twin, 1),
    ]
    panels = [
        Panel(
            Label(joint, _effort_unit(fit, j)),
            [
                Line(time[shown], values[shown, j], name, colour)
                for name, values, colour in curves
                if values is not None
            ],
        )
        for j, joint in enumerate(fit.robot.joints)
    ]
    return Plot(
        "Predicted and measured effort", Label("Time", "s"), panels, "Each point is a mean over about 40 ms."
    )


def _excitation(fit: Fit, motion: Samples, missing: Sequence[Unexcited]) -> Iterator[Table | Text | Folded]:
    if missing:
        caption = "These rest on the URDF, or on typical values, more than on the logs."
        yield Table("Parameters that need more data", ["Joint", "Parameter", "Why"], missing, caption)
    yield Text(
        f"{'' if missing else 'No parameter needs more data. '}{TRAJECTORY_FILE} is the motion that would "
        "add the most. It stays within the URDF's limits, but is not checked for collisions with the arm "
        "itself or with your cell: check it before you run it."
    )
    slides, position = is_prismatic(fit.robot), motion.signals["position"]
    panels = [
        Panel(
            Label("Position", unit),
            [Line(motion.time, position[:, j], motion.joints[j]) for j in np.flatnonzero(own)],
        )
        for unit, own in (("rad", ~slides), ("m", slides))
        if own.any()
    ]
    yield Folded("The exciting trajectory", [Plot("Joint positions", Label("Time", "s"), panels)])


def _links(arm: PlantParameters) -> dict[str, dict[str, Any]]:
    return {next(iter(body.frames)): vars(body.inertial) for body in arm.model().bodies[1:]}


def _link_table(fit: Fit, arm: PlantParameters) -> Table:
    rows = [
        [name, stated.inertial.mass or None, round(link["mass"], 3), *(link["centre"].round(4) + 0).tolist()]
        for (name, link), stated in zip(_links(arm).items(), fit.robot.bodies[1:], strict=True)
    ]
    columns = ["Link", Label("Mass in the URDF", "kg"), Label("Fitted mass", "kg")]
    caption = "Efforts show only some sums of these. The rest stays near the URDF."
    return Table(
        "Links", [*columns, *(Label(f"Centre of mass, {axis}", "m") for axis in "xyz")], rows, caption
    )


def _sensor_table(fit: Fit) -> Table:
    sensors, rows = fit.sensors, list[list[Cell]]()
    for j, joint in enumerate(fit.robot.joints):
        travel = "m" if is_prismatic(fit.robot)[j] else "rad"
        lags = {"position": None, "velocity": sensors.velocity_lag[j], "effort": fit.effort_lag}
        for signal, unit in (
            ("position", travel),
            ("velocity", f"{travel}/s"),
            ("effort", _effort_unit(fit, j)),
        ):
            if signal in sensors.noise:
                levels = (
                    Quantity(float(f"{each[signal][j]:.2g}"), unit)
                    for each in (sensors.noise, sensors.resolution)
                )
                rows.append(
                    [
                        joint,
                        signal,
                        *levels,
                        None if (lag := lags[signal]) is None else round(1000 * float(lag), 1),
                    ]
                )
    caption = f"The rate is {sensors.rate:.4g} Hz, and stamps jitter by {1000 * sensors.stamp_jitter:.2g} ms."
    caption += " The velocity is derived from the position." * sensors.derived
    return Table(
        "Sensors",
        ["Joint", "Signal", "Noise", "Resolution", Label("Lag behind position", "ms")],
        rows,
        caption,
    )
