"""Writes a fitted linkage back into the URDF that it came from."""

from xml.sax.saxutils import quoteattr

import numpy as np

from bench.core.errors import InputError
from bench.motion.alignment.linkage import Linkage
from bench.motion.alignment.settings import MARK, MEASURED, MEASURING_FRAME
from bench.robots import Robot
from bench.robots.chain import turn_z_to
from bench.robots.spatial import joint_motion
from bench.robots.urdf_text import origin_attributes, origin_of, with_elements, with_name, with_origins


def arm_to_align(robot: Robot) -> Robot:
    """The robot itself or, if an earlier alignment wrote it, the same arm up to its measured point."""
    if MARK in robot.urdf and MEASURED in robot.description.links:
        return Robot.from_urdf(robot.urdf, MEASURED, robot.joints, robot.name)
    for name in (MEASURED, MEASURING_FRAME):
        if name in robot.description.links or _joint_name(name) in robot.description.joints:
            raise InputError(f"the corrected URDF needs the name {name!r}, which this one uses already")
    return robot


def corrected_urdf(robot: Robot, linkage: Linkage) -> str:
    """The URDF with the errors in its joints' origins, so that it takes the encoders' readings as they are.

    Its root is the measuring frame, and its link `MEASURED` is the measured point.
    """
    origins, description = {}, robot.description
    for number, body in enumerate(robot.chain, 1):
        assert body.joint is not None  # only the base has none
        if linkage.errors[number].any():
            frame = joint_motion(body.joint.type, body.joint.axis, body.offset) @ turn_z_to(body.joint.axis)
            origins[body.joint.name] = (
                body.joint.origin @ frame @ linkage.deviation(number) @ np.linalg.inv(frame)
            )
    base, tool, added = linkage.fitted_base(), linkage.fitted_tool(), ""
    if robot.tip == MEASURED:
        mount, point = description.children[description.root][0], description.path(MEASURED)[-1]
        origins |= {mount.name: base @ mount.origin, point.name: point.origin @ tool}
    else:
        added = (
            f"  <!-- {MARK}: the root is the measuring frame, and '{MEASURED}' is the measured point. -->\n"
            + _fixed(MEASURING_FRAME, MEASURING_FRAME, description.root, base)
            + _fixed(MEASURED, robot.tip, MEASURED, tool)
        )
    text = with_origins(robot.urdf, {name: origin_of(frame) for name, frame in origins.items()})
    return with_name(with_elements(text, added) if added else text, robot.name)


def _fixed(link: str, parent: str, child: str, frame: np.ndarray) -> str:
    return (
        f'  <link name="{link}"/>\n'
        f'  <joint name="{_joint_name(link)}" type="fixed">\n'
        f"    <parent link={quoteattr(parent)}/>\n"
        f"    <child link={quoteattr(child)}/>\n"
        f"    <origin {origin_attributes(origin_of(frame))}/>\n"
        "  </joint>\n"
    )


def _joint_name(link: str) -> str:
    return f"{link}_joint"
