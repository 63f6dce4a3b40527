"""From a URDF to an arm: as the controller believes it to be, as it was built, and as faults change it."""

from dataclasses import dataclass, replace

import numpy as np
import pinocchio as pin

from bench.core.samples import Array
from bench.core.seeds import stream
from bench.faults import PlantState
from bench.motion.trajectory import is_prismatic, top_speeds
from bench.robots import Robot
from bench.robots.chain import Chain, chain_of
from bench.robots.spatial import Inertial, joint_motion, placement
from bench.sim.settings import PlantSettings, per_joint

# A typical geared drive, as shares of its rated effort. The PUMA 560's measured values lie near these.
TYPICAL_ARMATURE = 0.01
TYPICAL_FRICTION = 0.03
TYPICAL_DAMPING = 0.02


@dataclass(frozen=True, eq=False)
class DrivenArm:
    """A robot with its drives and its tool.

    Attributes:
        robot: Geometry, mass, friction and limits, without the tool.
        tool: What the wrist sensor carries, in the tip frame.
        rated_effort: The effort that a drive in each joint's place would be sized for, shape (J,).
    """

    robot: Robot
    tool: Inertial
    rated_effort: Array

    def whole(self) -> Robot:
        """The robot with the tool welded on."""
        return _with_load(self.robot, self.tool)


def nominal_arm(robot: Robot, settings: PlantSettings) -> DrivenArm:
    """The arm of the controller's model. A URDF's zero or absent drive values become typical ones."""
    robot.require_mass()
    robot, tool = _detach_tool(robot)
    tool += _point_mass(settings.tool_mass, np.array(settings.tool_center))
    limit = per_joint(settings.effort_limit, robot.joints, robot.effort_limit)
    rated = np.minimum(limit, _sized_effort(_with_load(robot, tool)))
    defaults = {
        "armature": np.where(robot.armature > 0, robot.armature, TYPICAL_ARMATURE * rated),
        "friction": np.where(robot.friction > 0, robot.friction, TYPICAL_FRICTION * rated),
        "damping": np.where(robot.damping > 0, robot.damping, TYPICAL_DAMPING * rated),
    }
    drives = {key: per_joint(getattr(settings, key), robot.joints, value) for key, value in defaults.items()}
    return DrivenArm(
        _with_drives(robot, **drives, effort_limit=np.where(np.isfinite(limit), limit, rated)), tool, rated
    )


def as_built(arm: DrivenArm, settings: PlantSettings) -> DrivenArm:
    """One specimen of the arm, whose masses and friction are a little off the model's."""
    robot = arm.robot

    def factors(name: str, error: float, count: int = len(robot.joints)) -> Array:
        return 1 + error * stream(settings.serial_number, 0, f"plant/{name}").uniform(-1, 1, count)

    bodies = tuple(
        replace(body, inertial=Inertial(mass.mass * factor, mass.centre, mass.inertia * factor))
        for body, factor in zip(
            robot.bodies, factors("mass", settings.mass_error, len(robot.bodies)), strict=True
        )
        for mass in [body.inertial]
    )
    built = _with_drives(
        replace(robot, bodies=bodies),
        armature=robot.armature * factors("armature", settings.mass_error),
        friction=robot.friction * factors("friction", settings.friction_error),
        damping=robot.damping * factors("damping", settings.friction_error),
    )
    return replace(arm, robot=built)


def changed(arm: DrivenArm, state: PlantState) -> DrivenArm:
    """The arm with its misalignments and payload. The wrist sensor stays at the URDF's tip frame."""
    bodies = list(arm.robot.bodies)
    for number, body in enumerate(bodies):
        if body.joint:
            slip = joint_motion(
                body.joint.type, body.joint.axis, body.multiplier * state.joint_zero[body.index]
            )
            mount = _shift(state.base) if body.parent == 0 else np.eye(4)
            bodies[number] = replace(body, placement=mount @ body.placement @ slip)
    tool = (arm.tool + _point_mass(state.payload_mass, state.payload_center)).moved(_shift(state.tool))
    return replace(arm, robot=replace(arm.robot, bodies=tuple(bodies)), tool=tool)


def tool_chain(arm: DrivenArm, state: PlantState) -> Chain:
    """The kinematics from encoder positions to the true tool, for an arm that `changed` has returned."""
    bodies = list(arm.robot.bodies)
    last = bodies[arm.robot.tip_body]
    tool = arm.robot.tip_placement @ _shift(state.tool)
    bodies[arm.robot.tip_body] = replace(last, frames={**last.frames, arm.robot.tip: tool})
    return chain_of(replace(arm.robot, bodies=tuple(bodies)))


def _shift(six: Array) -> Array:
    """The (4, 4) placement of x, y, z, roll, pitch and yaw."""
    return placement(six[:3].tolist(), six[3:].tolist())


def _point_mass(mass: float, centre: Array) -> Inertial:
    return Inertial(mass, centre, np.zeros((3, 3)))


def _detach_tool(robot: Robot) -> tuple[Robot, Inertial]:
    """Split the last body at the tip: the links that are fixed there, or beyond, hang on the wrist sensor."""
    body, description = robot.bodies[robot.tip_body], robot.description
    beyond = [robot.tip]
    for link in beyond:
        beyond += [joint.child for joint in description.children[link]]
    rest, tool = Inertial.none(), Inertial.none()
    for link, frame in body.frames.items():
        if link in beyond and body.joint and link != body.joint.child:
            tool += description.links[link].moved(frame)
        else:
            rest += description.links[link].moved(frame)
    return _with_last_body(robot, rest), tool.moved(np.linalg.inv(robot.tip_placement))


def _with_load(robot: Robot, load: Inertial) -> Robot:
    return _with_last_body(robot, robot.bodies[robot.tip_body].inertial + load.moved(robot.tip_placement))


def _with_last_body(robot: Robot, inertial: Inertial) -> Robot:
    bodies = list(robot.bodies)
    bodies[robot.tip_body] = replace(bodies[robot.tip_body], inertial=inertial)
    return replace(robot, bodies=tuple(bodies))


def _with_drives(robot: Robot, **values: Array) -> Robot:
    """The robot with other values, each of shape (J,), for attributes of its independent joints."""
    joints = dict(robot.description.joints)
    for index, name in enumerate(robot.joints):
        changes = {key: float(array[index]) for key, array in values.items()}
        joints[name] = replace(joints[name], **changes)  # type: ignore[arg-type]
    bodies = tuple(replace(body, joint=body.joint and joints[body.joint.name]) for body in robot.bodies)
    return replace(robot, description=replace(robot.description, joints=joints), bodies=bodies)


def _sized_effort(robot: Robot) -> Array:
    """Three times what each joint needs, at worst, to accelerate at 5 rad/s² or m/s² at top speed."""
    model = robot.pinocchio()
    data = model.createData()
    needs = [
        np.abs(pin.computeGeneralizedGravity(model, data, pose)) + 5 * np.diag(pin.crba(model, data, pose))
        for pose in np.random.default_rng(0).uniform(robot.lower, robot.upper, (32, len(robot.joints)))
    ]
    need = np.max(needs, axis=0) + robot.friction + robot.damping * top_speeds(robot)
    slides = is_prismatic(robot)
    # A wrist is sized for the payload that the shoulder can carry, not for its own few grams.
    strongest_alike = np.where(slides, need.max(where=slides, initial=0), need.max(where=~slides, initial=0))
    return 3 * np.maximum(need, 0.1 * strongest_alike)
