"""Prints the URDF of a scenario's, a profile's or a model's arm, for the launch files to give to RViz."""

import argparse
import sys
from pathlib import Path

from bench.api.run import validate
from bench.core.errors import InputError
from bench.diagnosis.protocol import load_model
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


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    for name in ("--scenario", "--profile", "--model"):
        parser.add_argument(name, type=lambda text: Path(text).expanduser() if text else None)
    try:
        robot = robot_of(**vars(parser.parse_args()))
    except InputError as error:
        sys.exit(f"error: {error}")
    print(robot.urdf if robot else "")
