"""Tells the launch files, whose Python may lack `bench`, what a scenario, a profile or a model holds."""

import argparse
import sys
from pathlib import Path

from bench.api.run import validate
from bench.core.errors import InputError
from bench.diagnosis.protocol import load_model
from bench.experiments.motion import Motion
from bench.logs.profile import load_profile
from bench.robots import Robot, load_robot
from bench.robots.source import RobotSettings


def robot_of(scenario: Path | None, profile: Path | None, model: Path | None) -> Robot | None:
    """The arm of the first of these that has one."""
    if scenario:
        experiment = validate(scenario)[0].experiment
        if isinstance(experiment, RobotSettings):
            return experiment.load_robot()
        return load_robot("scara") if experiment.kind == "capillary_recovery" else None
    return load_profile(profile).load_robot() or (
        getattr(load_model(model), "robot", None) if model else None
    )


def users_of(scenario: Path) -> str:
    """``started`` if a scenario starts nodes, ``awaited`` if one needs nodes from elsewhere, or ``none``."""
    experiments = [point.experiment for each in validate(scenario) for point in each.points]
    motions = [each for each in experiments if isinstance(each, Motion)]
    if any(each.nodes for each in motions):
        return "started"
    return "awaited" if any(each.needs_ros for each in motions) else "none"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("what", choices=("urdf", "users"))
    for name in ("--scenario", "--profile", "--model"):
        parser.add_argument(name, type=lambda text: Path(text).expanduser() if text else None)
    given = parser.parse_args()
    try:
        if given.what == "users":
            print(users_of(given.scenario))
        elif robot := robot_of(given.scenario, given.profile, given.model):
            print(robot.urdf)
    except InputError as error:
        sys.exit(f"error: {error}")
