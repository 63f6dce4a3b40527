import functools

import numpy as np
import pinocchio as pin
import pytest

from bench.motion.ik.training import train_solver
from bench.robots import load_robot


@pytest.fixture(scope="session")
def trained():
    """trained(name) is the default solver of a built-in arm."""
    return functools.cache(lambda name: train_solver(load_robot(name)))


@pytest.fixture(scope="session")
def truth():
    """truth(urdf, q, coordinates, link) is where Pinocchio, with its own parser, puts a link."""

    def forward(urdf, q, coordinates="xyz", link="tool0"):
        model = pin.buildModelFromXML(urdf)
        data, frame = model.createData(), model.getFrameId(link)
        poses = np.empty((len(q), 4, 4))
        for row, pose in enumerate(np.pad(q, ((0, 0), (0, model.nq - q.shape[1])))):
            pin.framesForwardKinematics(model, data, pose)
            poses[row] = data.oMf[frame].homogeneous
        columns = dict(
            zip("xyz", poses[:, :3, 3].T, strict=True), phi=np.arctan2(poses[:, 1, 0], poses[:, 0, 0])
        )
        return np.column_stack([columns[name] for name in coordinates])

    return forward


@pytest.fixture(scope="session")
def serial():
    """serial(joints, tool) is a URDF; each joint is (type, xyz, rpy, axis, lower, upper)."""

    def spaced(values):
        return " ".join(map(str, values))

    def build(joints, tool):
        parts = ['<link name="l0"/><link name="tool0"/>']
        for n, (kind, xyz, rpy, axis, lower, upper) in enumerate(joints, 1):
            parts.append(
                f'<link name="l{n}"/><joint name="j{n}" type="{kind}"><parent link="l{n - 1}"/>'
                f'<child link="l{n}"/><origin xyz="{spaced(xyz)}" rpy="{spaced(rpy)}"/>'
                f'<axis xyz="{spaced(axis)}"/>'
                f'<limit lower="{lower}" upper="{upper}" effort="1" velocity="1"/></joint>'
            )
        parts.append(
            f'<joint name="end" type="fixed"><parent link="l{len(joints)}"/><child link="tool0"/>'
            f'<origin xyz="{spaced(tool)}"/></joint>'
        )
        return f'<robot name="made">{"".join(parts)}</robot>'

    return build
