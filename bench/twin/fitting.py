"""Fits a twin: the sensors first, then the dynamics, which are checked on data that they did not see."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from bench.core.errors import InputError
from bench.core.samples import Samples
from bench.identification.efforts import EffortModel
from bench.identification.observability import why_no_dynamics
from bench.identification.observations import Observations
from bench.robots import Robot
from bench.robots.spatial import Inertial
from bench.sim.settings import PlantSettings
from bench.sim.specimen import nominal
from bench.twin.cautious import fit_cautiously
from bench.twin.dynamics import effort_lag, fit_dynamics, weight_ratio, windows_of
from bench.twin.inertias import guessed_bodies
from bench.twin.runs import check_content
from bench.twin.sensors import SensorFit, aligned, fit_sensors
from bench.twin.tool import measured_tool
from bench.twin.validation import HeldOut, beats_the_urdf, check_agreement, held_out, went_astray


@dataclass(frozen=True, eq=False)
class Fit:
    """All that was learnt from the logs.

    Attributes:
        robot: The arm as its URDF describes it.
        guessed: The links to which the URDF gives no mass.
        model: Fitted to all of the data.
        keeps_urdf: Whether the URDF's masses and rotors stand, since fitting them predicted no better.
        held_out: A fit to most of the data, against the rest.
        effort_lag: By how many seconds the logged effort lags behind the motion.
        tool: What the wrist sensor carries, if the logs show it.
    """

    robot: Robot
    guessed: list[str]
    unit: str | None
    windows: Observations
    model: EffortModel
    keeps_urdf: bool
    held_out: HeldOut
    sensors: SensorFit
    effort_lag: float
    tool: Inertial | None


def fit_twin(runs: Sequence[Samples], robot: Robot, unit: str | None, wrench_at_tip: bool = True) -> Fit:
    """Fit clean runs, whose efforts are in ``unit``. Raises `InputError` if they cannot be of this robot."""
    if reason := why_no_dynamics(robot):
        raise InputError(f"a twin cannot be fitted, because {reason}")
    check_content(runs)
    sensors = fit_sensors(runs)
    runs = [aligned(run, sensors) for run in runs]
    windows = windows_of(runs)
    tool = measured_tool(robot, runs) if wrench_at_tip else None
    prior = _prior(_with_masses(robot, windows, unit), tool)
    model = fit_dynamics(prior, windows, unit)
    if lag := effort_lag(model, windows, sensors.rate):
        windows = windows_of(runs, lag)
        model = fit_dynamics(prior, windows, unit)
    cautious, has_masses = fit_cautiously(model, windows), not robot.massless_links
    astray = has_masses and went_astray(model, cautious, windows)
    check_agreement(cautious if astray else model, windows, guessed=not has_masses)
    checked = held_out(prior, windows, unit, has_baseline=has_masses)
    if keeps_urdf := astray or (has_masses and not beats_the_urdf(checked)):
        model, checked = cautious, replace(checked, twin=checked.cautious)
    return Fit(robot, robot.massless_links, unit, windows, model, keeps_urdf, checked, sensors, lag, tool)


def _prior(robot: Robot, tool: Inertial | None) -> Robot:
    """The arm that would be simulated without logs, with the measured tool in place of the URDF's."""
    arm = nominal(robot, PlantSettings())
    return replace(arm, tool_inertial=tool or arm.tool_inertial).model()


def _with_masses(robot: Robot, windows: Observations, unit: str | None) -> Robot:
    """The robot with a guess for each body without mass. Torques, but not currents, tell its scale."""
    missing = {n: body for n, body in guessed_bodies(robot).items() if not robot.bodies[n].inertial.mass}
    if not robot.massless_links:
        return robot
    guessed = robot.with_link_masses(missing)
    if unit != "Nm" or len(missing) < len(robot.joints):
        return guessed
    model = fit_dynamics(_prior(guessed, None), windows, unit)
    scale = weight_ratio(guessed, model.links, windows)
    return robot.with_link_masses(
        {n: Inertial(b.mass * scale, b.centre, b.inertia * scale) for n, b in missing.items()}
    )
