"""Lumps a URDF's links into the rigid bodies that an arm's joints move."""

from dataclasses import dataclass, field

import numpy as np

from bench.robots.spatial import Inertial, joint_motion
from bench.robots.urdf import Description, Joint


@dataclass(eq=False)
class Body:
    """A link, with every link that is fixed or locked to it. Its frame is that of the first link."""

    joint: Joint | None  # None for the base
    parent: int  # a position in `Robot.bodies`; −1 for the base
    placement: np.ndarray  # (4, 4): this body's frame in its parent's, at joint position 0
    index: int = -1  # the independent joint that drives it
    multiplier: float = 1.0
    offset: float = 0.0
    inertial: Inertial = field(default_factory=Inertial.none)
    frames: dict[str, np.ndarray] = field(default_factory=dict)  # link name -> (4, 4) in this body

    def position(self, q: np.ndarray) -> float:
        """Its joint's position when the robot's joints are at `q` (J,)."""
        return self.multiplier * float(q[self.index]) + self.offset


def lump_bodies(description: Description, free: list[str], tip: str) -> tuple[list[Body], list[str]]:
    """The bodies, depth first from the base, and the `free` joints in that order.

    Joints that mimic a free joint move too. All others are locked at 0, or at the limit nearest to it.
    """
    on_chain = {joint.name for joint in description.path(tip)}
    leads_to_free = {step.name for name in free for step in description.path(description.joints[name].child)}

    def visiting_order(joint: Joint) -> tuple[bool, bool]:
        # Pinocchio needs a mimicked joint to come before its mimics.
        return joint.name not in leads_to_free, joint.name in on_chain

    bodies = [Body(None, -1, np.eye(4))]
    pending: list[tuple[Joint | None, int, np.ndarray]] = [(None, 0, np.eye(4))]
    while pending:
        joint, body, frame = pending.pop()
        if joint is not None:
            frame = frame @ joint.origin
            drive = description.leader(joint)
            if drive.joint in free:
                bodies.append(Body(joint, body, frame, multiplier=drive.multiplier, offset=drive.offset))
                body, frame = len(bodies) - 1, np.eye(4)
            else:
                leader = description.joints[drive.joint]
                rest = min(max(0.0, leader.lower), leader.upper) if leader.lower < leader.upper else 0.0
                frame = frame @ joint_motion(joint.type, joint.axis, drive.multiplier * rest + drive.offset)
        link = joint.child if joint else description.root
        bodies[body].frames[link] = frame
        bodies[body].inertial += description.links[link].moved(frame)
        children = sorted(description.children[link], key=visiting_order)
        pending += [(child, body, frame) for child in reversed(children)]

    ordered = [body.joint.name for body in bodies if body.joint and body.joint.mimic is None]
    for moving in bodies:
        if moving.joint:
            moving.index = ordered.index(description.leader(moving.joint).joint)
    return bodies, ordered
