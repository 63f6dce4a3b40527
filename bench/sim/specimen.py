"""From a URDF and settings to an arm's parameters: as the controller believes them, and as it was built."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from bench.core.samples import Array
from bench.core.seeds import stream
from bench.motion.sizing import worst_loads
from bench.robots import Robot
from bench.robots.obstacles import Obstacle
from bench.robots.parameters import PlantParameters
from bench.robots.spatial import Inertial
from bench.sim.settings import PlantSettings, per_joint

TYPICAL_DRIVE = {"armature": 0.01, "friction": 0.03, "damping": 0.02}
"""A geared drive, as fractions of its rated effort. The PUMA 560's measured values lie near these."""
BRAKE_MARGIN = 1.5
"""A brake holds at least this many times the worst gravity load."""


def nominal(robot: Robot, settings: PlantSettings, obstacles: Sequence[Obstacle] = ()) -> PlantParameters:
    """The arm of the controller's model. A URDF's zero or absent drive values become typical ones."""
    robot.require_mass()
    joints = robot.joints
    robot, tool = _detach_tool(robot)
    tool += Inertial(settings.tool_mass, np.array(settings.tool_center), np.zeros((3, 3)))
    limit = per_joint(settings.effort_limit, joints, robot.effort_limit)
    gravity, sized = worst_loads(robot.carrying(tool))
    rated = np.minimum(limit, sized)
    unfitted = ~np.isin(joints, robot.twin.joints if robot.twin else [])  # a twin's zero was measured
    defaults: dict[str, Array | float] = {
        **{key: _or(getattr(robot, key), share * rated * unfitted) for key, share in TYPICAL_DRIVE.items()},
        **dict.fromkeys(("load_friction", "root_friction", "presliding", "backlash"), 0.0),
        "stiffness": np.inf,
        "brake_effort": np.maximum(rated, BRAKE_MARGIN * gravity),
    }
    return PlantParameters(
        joints,
        np.zeros(len(joints)),
        robot=robot,
        tool_inertial=tool,
        rated_effort=rated,
        effort_limit=np.where(np.isfinite(limit), limit, rated),
        torque_loss=np.zeros(len(joints)),
        motor_encoder=settings.encoder == "motor",
        obstacles=tuple(obstacles),
        physics_rate=settings.physics_rate,
        **{key: per_joint(getattr(settings, key), joints, value) for key, value in defaults.items()},  # type: ignore[arg-type]
    )


def as_built(arm: PlantParameters, settings: PlantSettings) -> PlantParameters:
    """One specimen of the arm, whose masses and friction are a little off the model's."""

    def factors(name: str, error: float, count: int = len(arm.joints)) -> Array:
        return 1 + error * stream(settings.serial_number, 0, f"plant/{name}").uniform(-1, 1, count)

    masses = [body.inertial for body in arm.robot.bodies]
    inertials = {
        number: Inertial(masses[number].mass * factor, masses[number].centre, masses[number].inertia * factor)
        for number, factor in enumerate(factors("mass", settings.mass_error, len(masses)))
    }
    return replace(
        arm,
        robot=arm.robot.with_inertials(inertials),
        armature=arm.armature * factors("armature", settings.mass_error),
        friction=arm.friction * factors("friction", settings.friction_error),
        damping=arm.damping * factors("damping", settings.friction_error),
    )


def _or(given: Array, typical: Array) -> Array:
    return np.where(given > 0, given, typical)


def _detach_tool(robot: Robot) -> tuple[Robot, Inertial]:
    """Split the last body at the tip: the links that are fixed there, or beyond, hang on the wrist sensor."""
    body, beyond = robot.bodies[robot.tip_body], robot.tool_links
    rest, tool = Inertial.none(), Inertial.none()
    for link, frame in body.frames.items():
        if link in beyond and body.joint and link != body.joint.child:
            tool += robot.description.links[link].moved(frame)
        else:
            rest += robot.description.links[link].moved(frame)
    return robot.with_inertials({robot.tip_body: rest}), tool.moved(np.linalg.inv(robot.tip_placement))
