"""Builds a robot's Pinocchio model."""

from typing import TYPE_CHECKING

import numpy as np
import pinocchio as pin

from bench.core.errors import InputError
from bench.robots.urdf import Joint

if TYPE_CHECKING:
    from bench.robots.robot import Robot


def build_model(robot: "Robot") -> pin.Model:
    """Joint i of the model moves `robot.bodies[i]`, and every link is a frame of its own name.

    It is built from the lumped bodies, not from the text, so it agrees with the simulated plant on
    what is locked, and accepts the files that Pinocchio's parser refuses (one without a name, say).
    """
    model = pin.Model()
    model.name = robot.name
    for number, body in enumerate(robot.bodies):
        if body.joint:
            model.addJoint(body.parent, _joint_model(body.joint), pin.SE3(body.placement), body.joint.name)
            model.addJointFrame(number)
        inertia = pin.Inertia(body.inertial.mass, body.inertial.centre, _positive(body.inertial.inertia))
        model.appendBodyToJoint(number, inertia, pin.SE3.Identity())
        for link, frame in body.frames.items():
            model.addFrame(pin.Frame(link, number, 0, pin.SE3(frame), pin.FrameType.BODY))

    armature = np.zeros(len(robot.joints))
    for number, body in enumerate(robot.bodies):
        if body.joint:
            armature[body.index] += body.multiplier**2 * body.joint.armature
        if body.joint and body.joint.mimic:
            leader = model.getJointId(robot.joints[body.index])
            if leader > number:
                raise InputError(
                    f"joint {body.joint.name!r} mimics {robot.joints[body.index]!r}, which lies beyond it; "
                    "for dynamics, make the joint nearer the base the independent one"
                )
            model = pin.transformJointIntoMimic(model, leader, number, body.multiplier, body.offset)

    model.armature, model.damping, model.friction = armature, robot.damping, robot.friction
    model.lowerPositionLimit, model.upperPositionLimit = robot.lower, robot.upper
    model.velocityLimit, model.effortLimit = robot.velocity_limit, robot.effort_limit
    return model


def _positive(inertia: np.ndarray) -> np.ndarray:
    """The nearest inertia that Pinocchio accepts. Rounding in a URDF often leaves a moment just below 0."""
    moments, axes = np.linalg.eigh(inertia)
    nearest = axes * np.maximum(moments, 1e-12 * np.abs(moments).max()) @ axes.T
    return (nearest + nearest.T) / 2


def _joint_model(joint: Joint) -> pin.JointModel:
    sliding = joint.type == "prismatic"
    for letter, axis in zip("XYZ", np.eye(3), strict=True):
        if (joint.axis == axis).all():  # the aligned joints are faster
            return getattr(pin, f"JointModel{'P' if sliding else 'R'}{letter}")()
    return (pin.JointModelPrismaticUnaligned if sliding else pin.JointModelRevoluteUnaligned)(joint.axis)
