import re

import numpy as np
import pinocchio
import pytest
from hypothesis import given
from hypothesis import strategies as st

from bench.core.errors import InputError
from bench.robots import Robot, builtin_robots, load_robot
from bench.robots.chain import chain_of
from bench.robots.kinematics import forward, hessian, jacobian
from bench.robots.lanes import LANES, sine_cosine
from bench.robots.urdf import parse_urdf

LIMIT = '<limit lower="-1" upper="1.5" effort="1" velocity="1"/>'
AWKWARD = f"""<robot name="awkward">
<link name="l0"/><link name="l1"/><link name="l2"/><link name="l3"/><link name="l4"/><link name="l5"/>
<link name="l6"/><link name="l7"/>
<joint name="a" type="continuous"><parent link="l0"/><child link="l1"/>
  <origin xyz="0.1 0.2 0.3" rpy="0.3 -0.2 1"/><axis xyz="0 0.6 -0.8"/></joint>
<joint name="b" type="prismatic"><parent link="l1"/><child link="l2"/>
  <origin xyz="0.3 0 0" rpy="1 0 0"/><axis xyz="-1 0 0"/>{LIMIT}</joint>
<joint name="bolt" type="fixed"><parent link="l2"/><child link="l3"/>
  <origin xyz="0 .1 0" rpy="0 1 0"/></joint>
<joint name="c" type="revolute"><parent link="l3"/><child link="l4"/>
  <origin xyz="0 0 0.2"/><axis xyz="0 0 -1"/>{LIMIT}</joint>
<joint name="follows_c" type="revolute"><parent link="l4"/><child link="l5"/>
  <origin xyz="0.4 0 0"/><axis xyz="0 1 0"/>{LIMIT}
  <mimic joint="c" multiplier="-0.5" offset="0.2"/></joint>
<joint name="follows_b" type="prismatic"><parent link="l5"/><child link="l6"/>
  <origin xyz="0.1 0 0.1"/><axis xyz="0 0.8 0.6"/>{LIMIT}
  <mimic joint="b" multiplier="2" offset="0.1"/></joint>
<joint name="tool" type="fixed"><parent link="l6"/><child link="l7"/>
  <origin xyz=".1 .2 0" rpy="1 2 3"/></joint>
</robot>"""


def by_pinocchio(robot, poses):
    """From Pinocchio's own URDF parser, with mimic joints coupled by the chain rule."""
    model = pinocchio.buildModelFromXML(re.sub(r"<robot\b[^>]*>", "<robot name='named'>", robot.urdf))
    state, frame = model.createData(), model.getFrameId(robot.tip, pinocchio.BODY)
    coupling, rest = np.zeros((model.nv, len(robot.joints))), np.zeros(model.nv)
    for name, joint in zip(list(model.names)[1:], list(model.joints)[1:], strict=True):
        drive = robot.description.leader(robot.description.joints[name])
        if drive.joint in robot.joints:
            coupling[joint.idx_v, robot.joints.index(drive.joint)] = drive.multiplier
            rest[joint.idx_v] = drive.offset
    for pose in poses:
        q = pinocchio.integrate(model, pinocchio.neutral(model), coupling @ pose + rest)
        full = pinocchio.computeFrameJacobian(model, state, q, frame, pinocchio.LOCAL_WORLD_ALIGNED)
        tip = pinocchio.updateFramePlacement(model, state, frame)
        yield tip.translation.copy(), tip.rotation.copy(), full.reshape(6, -1) @ coupling


def assert_agrees(robot, count):
    chain = chain_of(robot)
    q = np.random.default_rng(0).uniform(robot.lower, robot.upper, (count, chain.size))
    ours = (*forward(chain, q), jacobian(chain, q))
    for mine, theirs in zip(ours, zip(*by_pinocchio(robot, q), strict=True), strict=True):
        np.testing.assert_allclose(mine, theirs, atol=1e-12)
    steps = 1e-6 * np.eye(chain.size)
    slopes = (jacobian(chain, q[:, None] + steps) - jacobian(chain, q[:, None] - steps)) / 2e-6
    np.testing.assert_allclose(hessian(chain, q), slopes[:, :, :3].swapaxes(1, 2), atol=1e-8)


@pytest.mark.parametrize("name", builtin_robots())
def test_built_in_arms_agree_with_pinocchio_and_finite_differences(name):
    description = parse_urdf(builtin_robots()[name].read_text())
    assert_agrees(load_robot(name, tip=list(description.joints.values())[-1].child), 5)


def test_prismatic_continuous_and_mimic_joints_on_skew_axes_over_several_blocks():
    assert_agrees(Robot.from_urdf(AWKWARD), 2 * LANES + 3)


@pytest.mark.acceptance
def test_every_chain_of_every_real_urdf_agrees(data, size):
    paths = sorted((data / "urdf/plain").glob("*.urdf"))
    texts = [path.read_text() for path in paths]
    ur = data / "urdf/xacro/ur_description/urdf/ur.urdf.xacro"
    texts.append(load_robot(ur, "tool0", xacro_args={"name": "ur", "ur_type": "ur5e"}).urdf)
    texts.append(load_robot(data / "urdf/xacro/scara_description/config/scara.config.xacro", "tool0").urdf)
    assert len(texts) == 15
    for text in texts:
        description = parse_urdf(text)
        tips = [
            link
            for link, children in description.children.items()
            if not children and any(joint.type != "fixed" for joint in description.path(link))
        ]
        assert tips
        for tip in tips:
            assert_agrees(Robot.from_urdf(text, tip), size(5, 500))


def test_an_ambiguous_tip_lists_the_choices(data):
    with pytest.raises(InputError, match=r"panda_1.*panda_2"):
        load_robot(data / "urdf/plain/oems__dual_panda.urdf")


def test_shapes_follow_the_input_and_a_wrong_one_is_refused():
    chain = chain_of(load_robot("planar2"))
    np.testing.assert_allclose(forward(chain, [0, np.pi / 2])[0], [1, 0.7, 0], atol=1e-14)
    assert jacobian(chain, np.zeros((4, 0, 2))).shape == (4, 0, 6, 2)
    with pytest.raises(ValueError, match="expected 2 joint positions"):
        forward(chain, [0, 0, 0])


@given(st.floats(-100, 100))
def test_sine_and_cosine_match_the_library(angle):
    np.testing.assert_allclose(sine_cosine(angle), (np.sin(angle), np.cos(angle)), rtol=0, atol=2e-14)
