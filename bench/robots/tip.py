"""Finds the arm in a URDF: its tip link, and the joints that move it."""

import re
from collections.abc import Sequence

import numpy as np

from bench.core.errors import InputError, unknown
from bench.robots.urdf import MAX_MAGNITUDE, Description, Joint

MAX_JOINTS = 64

# What makers call the tool frame, most telling first. A prefix, as in "left_tool0", is allowed.
TOOL_NAMES = (
    "tool0",
    "tcp",
    "tool_frame",
    "grasping_frame",
    "ee_link",
    "end_effector_link",
    "tool",
    "tip",
    "flange",
)

# What makers call a gripper's joints and their links. A wrist may be "gripper_roll", and its link "gripper".
_FINGER = re.compile(r"finger|knuckle|thumb|jaw|claw", re.IGNORECASE)
_GRIPPER = re.compile(r"^(?!.*(roll|pitch|yaw|rotat|turn|twist|wrist)).*grip", re.IGNORECASE)
_FINGER_JOINTS = 4  # the most that one finger has


def choose_tip(description: Description, joints: Sequence[str] | None) -> str:
    """The link that a user would mean by "the tip", or an error that lists the choices."""
    arm_joints = set(joints or _arm_joints(description))
    depth, carrier = {description.root: 0}, {description.root: description.root}
    for joint in description.joints.values():
        counts = joint.name in arm_joints
        depth[joint.child] = depth[joint.parent] + counts
        carrier[joint.child] = carrier[joint.parent] if joint.type == "fixed" else joint.child
    if not any(depth.values()):
        raise InputError("the robot has no moving joint")

    choices = [] if joints else _named(TOOL_NAMES[0], [link for link in depth if depth[link]])
    if not choices:
        longest = max(depth.values())
        ends = [
            joint.child
            for joint in description.joints.values()
            if depth[joint.child] == longest
            and (
                joint.name in arm_joints
                or (
                    joint.mimic
                    and _in_series(description, joint)
                    and description.leader(joint).joint in arm_joints
                )
            )
        ]
        # Where mimics carry the arm on past its last free joint, only the farthest is an end.
        inner = {step.child for end in ends for step in description.path(end)[:-1]}
        for end in ends:
            if end not in inner:
                choices += _tool_frames(description, [link for link in carrier if carrier[link] == end])
    if len(choices) > 1:
        raise InputError(
            f"the tip could be any of {', '.join(choices[:20])}: choose one with --tip, or `tip` in a file",
            key=("tip",),
        )
    return choices[0]


def free_joints(description: Description, tip: str, joints: Sequence[str] | None) -> list[str]:
    """The independent joints that move `tip`: all of them, or only those that `joints` lists."""
    if tip not in description.links:
        raise InputError(unknown("link", tip, description.links), key=("tip",))
    leaders = [description.joints[description.leader(joint).joint] for joint in description.path(tip)]
    moving = list(dict.fromkeys(joint.name for joint in leaders if joint.type != "fixed"))
    for name in joints or ():
        if name not in moving:
            raise InputError(
                f"joint {name!r} does not move the tip {tip!r} on its own; these do: {', '.join(moving)}",
                key=("joints",),
            )
    free = list(joints or moving)
    if not free:
        raise InputError(f"no joint moves the link {tip!r}", key=("tip",))
    if len(free) > MAX_JOINTS:
        raise InputError(f"the arm has {len(free)} joints; at most {MAX_JOINTS} are supported")
    for name in free:
        _check_usable(description.joints[name])
    return free


def check_joint_names(description: Description, joints: Sequence[str]) -> None:
    """Refuse a list of joints with a name that is unknown or repeated."""
    for position, name in enumerate(joints):
        if name not in description.joints:
            moving = [joint.name for joint in description.joints.values() if joint.type != "fixed"]
            raise InputError(unknown("joint", name, moving), key=("joints",))
        if name in joints[:position]:
            raise InputError(f"joint {name!r} is listed twice", key=("joints",))


def _check_usable(joint: Joint) -> None:
    if joint.type in ("floating", "planar"):
        raise InputError(
            f"joint {joint.name!r} is {joint.type}, and only arms on a fixed base are supported: "
            "make it fixed, or list the arm's `joints` without it"
        )
    if not -MAX_MAGNITUDE <= joint.lower < joint.upper <= MAX_MAGNITUDE:
        raise InputError(
            f"joint {joint.name!r} has no usable range (lower {joint.lower:g}, upper {joint.upper:g}): "
            "give it limits, or make it continuous or fixed"
        )


def _arm_joints(description: Description) -> list[str]:
    """The independent joints, less a gripper's."""
    moving = [joint for joint in description.joints.values() if joint.type != "fixed" and not joint.mimic]
    names = {joint.name for joint in moving}
    above = {
        joint.name: [step.name for step in description.path(joint.parent) if step.name in names]
        for joint in moving
    }
    length = dict.fromkeys(names, 1)  # of the longest chain that begins with each joint
    for joint in reversed(moving):
        for parent in above[joint.name][-1:]:
            length[parent] = max(length[parent], length[joint.name] + 1)
    paired = {
        description.leader(joint).joint
        for joint in description.joints.values()
        if joint.mimic and not _in_series(description, joint)
    }
    tools = [link for name in TOOL_NAMES for link in _named(name, list(description.links))]
    to_tools = [[step.name for step in description.path(link) if step.name in names] for link in tools]
    before_a_tool = {name for path in to_tools for name in path}
    last_before_a_tool = {name for path in to_tools for name in path[-1:]}

    def opens_a_gripper(joint: Joint) -> bool:
        """By its name, a mimic beside it, a tool frame before it, or as one of several short chains."""
        own, before = length[joint.name], above[joint.name]
        beside = [length[other] for other in names if above[other] == before]
        named = _named_as_gripper(joint) and not _named_as_gripper(moving[0])  # or it is the robot's prefix
        if (named and own <= len(before)) or (joint.name in paired and own == 1):
            return True
        if before and before[-1] in last_before_a_tool and joint.name not in before_a_tool:
            return own < len(before)
        return len(beside) > 1 and max(beside) < min(_FINGER_JOINTS + 1, len(before))

    fingers = {
        joint.name for joint in moving if length[joint.name] <= _FINGER_JOINTS and opens_a_gripper(joint)
    }
    arm = [name for name in above if fingers.isdisjoint([*above[name], name])]
    return arm or list(above)


def _named_as_gripper(joint: Joint) -> bool:
    return bool(_FINGER.search(f"{joint.name} {joint.child}") or _GRIPPER.search(joint.name))


def _in_series(description: Description, mimic: Joint) -> bool:
    """Whether the joint that `mimic` follows lies between it and the root."""
    return description.joints[description.leader(mimic).joint] in description.path(mimic.parent)


def _named(name: str, links: list[str]) -> list[str]:
    return [link for link in links if link == name or link.endswith((f"_{name}", f"/{name}"))]


def _tool_frames(description: Description, links: list[str]) -> list[str]:
    """The likeliest tips among `links`, which are fixed to the first of them."""
    for name in TOOL_NAMES:
        if found := _named(name, links):
            return found
    # Frames that lie on the last joint itself, such as collision helpers, are not tools.
    frames = {links[0]: np.eye(4)}
    for joint in description.joints.values():
        if joint.child in links[1:]:
            frames[joint.child] = frames[joint.parent] @ joint.origin
    leaves = [
        link for link in links if not any(joint.child in frames for joint in description.children[link])
    ]
    return [link for link in leaves if frames[link][:3, 3].any()] or leaves[-1:]
