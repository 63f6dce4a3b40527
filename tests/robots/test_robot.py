"""Loading arms. Pinocchio's own URDF parser is the independent truth."""

import pickle
import re
import subprocess
import sys

import numpy as np
import pinocchio as pin
import pytest

from bench.core.errors import InputError
from bench.core.settings import parse
from bench.robots import Robot, load_robot
from bench.robots.source import RobotSettings
from bench.robots.urdf_text import origin_tags, with_origins

INERTIAL = (
    '<inertial><origin xyz="0.1 0.02 0" rpy="0.3 0.2 0.1"/><mass value="2"/>'
    '<inertia ixx="0.03" iyy="0.02" izz="0.04" ixy="0.001" ixz="0" iyz="0"/></inertial>'
)


def urdf(*joints, massless=()):
    """Each joint is (parent, child, type, further XML), and is named after its child."""
    links = dict.fromkeys(link for joint in joints for link in joint[:2])
    parts = [f'<link name="{link}">{"" if link in massless else INERTIAL}</link>' for link in links]
    for parent, child, kind, extra in joints:
        limit = "" if "<limit" in extra else '<limit lower="-2" upper="2" effort="9" velocity="3"/>'
        parts.append(
            f'<joint name="to_{child}" type="{kind}"><parent link="{parent}"/><child link="{child}"/>'
            f'<origin xyz="0.3 0.1 0.2" rpy="0.4 0 0.2"/><axis xyz="0 0.6 0.8"/>{limit}{extra}</joint>'
        )
    return '<robot name="made">\n' + "\n".join(parts) + "\n</robot>"


TIAGO_FINGERS = {"gripper_finger_joint": 0.002, "gripper_right_finger_joint": 0.002}  # at their lower limit
TWO = (("base", "a", "revolute", ""), ("a", "b", "revolute", ""))


def assert_same_physics(robot, others=None):
    """Tip pose and torques agree with the full model, whose other joints are at `others(q)` or 0."""
    ours = robot.pinocchio()
    text = robot.urdf if robot.description.name else robot.urdf.replace("<robot", '<robot name="x"', 1)
    bounded = '"revolute"><limit lower="-9" upper="9" effort="1" velocity="1"/>'
    full = pin.buildModelFromXML(text.replace('"continuous">', bounded))
    assert ours.nq == ours.nv == len(robot.joints)
    q, v, a = np.random.default_rng(1).uniform(-1, 1, (3, ours.nq))

    def spread(values):
        named = dict(zip(robot.joints, values, strict=True))
        named |= others(values) if others else {}
        return np.array([named.get(name, 0.0) for name in list(full.names)[1:]])

    rest = spread(0 * q)
    coupling = np.column_stack([spread(unit) - rest for unit in np.eye(ours.nq)])
    our_data, full_data = ours.createData(), full.createData()
    torque = coupling.T @ pin.rnea(full, full_data, spread(q), coupling @ v, coupling @ a)
    assert pin.rnea(ours, our_data, q, v, a) - robot.armature * a == pytest.approx(torque, abs=1e-8)
    pin.framesForwardKinematics(ours, our_data, q)
    pin.framesForwardKinematics(full, full_data, spread(q))
    tip = full_data.oMf[full.getFrameId(robot.tip, pin.FrameType.BODY)].homogeneous
    assert our_data.oMf[ours.getFrameId(robot.tip)].homogeneous == pytest.approx(tip, abs=1e-9)


@pytest.mark.parametrize(("name", "count"), [("planar2", 2), ("planar3", 3), ("scara", 3), ("puma560", 6)])
def test_built_in_robots(name, count):
    robot = pickle.loads(pickle.dumps(load_robot(name)))
    assert (robot.tip, len(robot.joints), robot.massless_links) == ("tool0", count, [])
    assert_same_physics(robot)


@pytest.mark.parametrize(
    ("file", "tip", "count"),
    [
        ("urdf/plain/erd__panda.urdf", "panda_hand_tcp", 7),
        ("urdf/plain/erd__ur5_robot.urdf", "tool0", 6),
        ("urdf/plain/oems__open_manipulator.urdf", "end_effector_link", 4),
        ("urdf/plain/oems__panda.urdf", "panda_link8", 7),
        ("urdf/plain/robotics-toolbox__kinovaGen3.urdf", "tool_frame", 7),
        ("urdf/plain/robotics-toolbox__puma560_robot.urdf", "link7", 6),
        ("urdf/plain/ros-industrial__irb2400.urdf", "tool0", 6),
        ("urdf/plain/ros-industrial__kr16_2.urdf", "tool0", 6),
        ("urdf/plain/ros-industrial__lbr_iiwa_14_r820.urdf", "tool0", 7),
        ("urdf/plain/ros-industrial__ur10.urdf", "tool0", 6),
        ("urdf/plain/ros-industrial__ur10e.urdf", "tool0", 6),
        ("urdf/plain/ros-industrial__ur5e.urdf", "tool0", 6),
        ("urdf/xacro/scara_description/config/scara.config.xacro", "tool0", 3),
        ("tiago/tiago_48_schunk.urdf", "gripper_grasping_frame", 8),
        ("ur10e/ur10e.urdf", "tool0", 6),
    ],
)
def test_makers_files_load_silently_without_a_tip(data, capfd, file, tip, count):
    robot = load_robot(data / file)
    robot.pinocchio()
    assert capfd.readouterr() == ("", "")
    assert (robot.tip, len(robot.joints)) == (tip, count)
    assert robot.name
    assert (robot.effort_limit > 0).all()
    assert_same_physics(robot, lambda q: TIAGO_FINGERS)


def test_two_arms_need_a_tip_or_their_joints(data):
    path = data / "urdf/plain/oems__dual_panda.urdf"
    with pytest.raises(InputError, match="panda_1_hand_tcp, panda_2_hand_tcp"):
        load_robot(path)
    joints = [f"panda_2_joint{number}" for number in range(1, 8)]
    assert load_robot(path, tip="panda_2_link8").joints == tuple(joints)
    by_joints = load_robot(path, joints=joints[::-1])
    assert (by_joints.tip, by_joints.joints) == ("panda_2_hand_tcp", tuple(joints))


def test_xacro_with_arguments_gives_the_makers_own_expansion(data):
    path = data / "urdf/xacro/ur_description/urdf/ur.urdf.xacro"
    robot = load_robot(path, xacro_args={"ur_type": "ur10e", "tf_prefix": "left_", "safety_limits": True})
    plain = load_robot(data / "urdf/plain/ros-industrial__ur10e.urdf")
    assert robot.joints == tuple(f"left_{name}" for name in plain.joints)
    for ours, theirs in zip(robot.chain, plain.chain, strict=True):
        assert ours.placement == pytest.approx(theirs.placement, abs=1e-6)
    assert Robot.from_urdf(robot.urdf, robot.tip, robot.joints).joints == robot.joints
    with pytest.raises(InputError, match=r"ur5x.*xacro_args"):
        load_robot(path)


def xacro_of(body):
    return f'<robot name="x" xmlns:xacro="http://www.ros.org/wiki/xacro">{body}</robot>'


def test_xacro_finds_packages_beside_it_and_in_a_sourced_workspace(tmp_path, monkeypatch):
    top = tmp_path / "src/cell-main/cell.xacro"
    for path, text in {
        top: xacro_of('<xacro:include filename="$(find cell)/own.xacro"/><gazebo>$(find absent)/x</gazebo>'),
        top.with_name("package.xml"): "<package><name>cell</name></package>",
        top.with_name("own.xacro"): xacro_of('<xacro:include filename="$(find beside)/b.xacro"/>'),
        tmp_path / "src/beside/b.xacro": xacro_of('<xacro:include filename="$(find maker)/arm.xacro"/>'),
        tmp_path / "install/share/maker/arm.xacro": urdf(*TWO),
    }.items():
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text)
    with pytest.raises(InputError, match="needs the package 'maker'"):
        load_robot(top)
    monkeypatch.setenv("AMENT_PREFIX_PATH", str(tmp_path / "install"))
    assert load_robot(top).joints == ("to_a", "to_b")


def test_an_expanded_xacro_holds_no_path_of_this_machine(data):
    robot = load_robot(
        data / "urdf/xacro/ur_description/urdf/ur.urdf.xacro",
        xacro_args={"ur_type": "ur5e", "force_abs_paths": True},
    )
    assert str(data) not in robot.urdf and "package://ur_description/meshes" in robot.urdf


def test_only_a_file_named_as_xacro_is_expanded(tmp_path):
    (tmp_path / "part.xacro").write_text(urdf(*TWO))
    text = xacro_of(f'<xacro:include filename="{tmp_path}/part.xacro"/>')
    for name in ("arm.urdf", "arm.xacro"):
        (tmp_path / name).write_text(text)
    assert load_robot(tmp_path / "arm.xacro").tip == "b"
    with pytest.raises(InputError, match="can run code"):
        load_robot(tmp_path / "arm.urdf")
    with pytest.raises(InputError, match="can run code"):
        Robot.from_urdf(text, source="arm.xacro")


def test_mimics_are_coupled_on_and_off_the_chain():
    robot = Robot.from_urdf(
        urdf(
            ("base", "piston", "prismatic", '<mimic joint="to_b" multiplier="0.5"/>'),
            ("base", "a", "revolute", ""),
            ("a", "b", "revolute", '<mimic joint="to_a" multiplier="-2" offset="0.1"/>'),
            ("b", "c", "continuous", ""),
        )
    )
    assert (robot.joints, robot.types) == (("to_a", "to_c"), ("revolute", "continuous"))
    assert_same_physics(robot, lambda q: {"to_b": 0.1 - 2 * q[0], "to_piston": 0.05 - q[0]})


def test_a_finger_is_no_tip_unless_it_is_named():
    text = urdf(*TWO, ("b", "right", "prismatic", '<mimic joint="to_left"/>'), ("b", "left", "prismatic", ""))
    assert Robot.from_urdf(text).tip == "b"
    robot = Robot.from_urdf(text, tip="right")
    assert robot.joints == ("to_a", "to_b", "to_left")
    assert_same_physics(robot, lambda q: {"to_right": q[2]})


ARM = (*TWO, ("b", "c", "revolute", ""), ("c", "hand", "fixed", ""))


@pytest.mark.parametrize(
    ("gripper", "tip"),
    [
        ([("hand", "gripper", "revolute", "")], "hand"),
        ([("hand", "Moving_Jaw", "prismatic", ""), ("Moving_Jaw", "finger_tip", "fixed", "")], "hand"),
        ([("hand", "l7", "prismatic", ""), ("hand", "l8", "prismatic", "")], "hand"),
        ([("hand", "tcp", "fixed", ""), ("hand", "l7", "prismatic", "")], "tcp"),
        ([(*links, "revolute", "") for f in "xyz" for links in (("hand", f), (f, f + "2"))], "hand"),
        (
            [
                ("hand", "knuckle", "revolute", ""),
                ("knuckle", "pad", "revolute", '<mimic joint="to_knuckle"/>'),
            ],
            "hand",
        ),
    ],
)
def test_a_grippers_joints_are_no_axes_of_the_arm(gripper, tip):
    robot = Robot.from_urdf(urdf(*ARM, *gripper))
    assert (robot.tip, robot.joints) == (tip, ("to_a", "to_b", "to_c"))


@pytest.mark.parametrize("last", ["gripper_roll", "wrist"])
def test_a_wrist_is_not_taken_for_a_gripper(last):
    assert len(Robot.from_urdf(urdf(*ARM, ("hand", last, "revolute", ""))).joints) == 4


@pytest.mark.parametrize("rpy", [(0.4, 0, 0.2), (0.3, np.pi / 2, -1), (np.pi, -1, 3)])
def test_a_quaternion_origin_is_the_same_as_its_angles(rpy):
    text = urdf(*TWO).replace('rpy="0.4 0 0.2"', 'rpy="{} {} {}"'.format(*rpy))
    quaternion = 'quat_xyzw="{} {} {} {}"'.format(*pin.Quaternion(pin.rpy.rpyToMatrix(*rpy)).coeffs())
    other = urdf(*TWO).replace('rpy="0.4 0 0.2"', quaternion)
    rewritten = with_origins(other, {name: tag.origin for name, tag in origin_tags(other).items()})
    for each in (other, rewritten):
        assert Robot.from_urdf(each).chain[1].placement == pytest.approx(
            Robot.from_urdf(text).chain[1].placement, abs=1e-12
        )


def test_unlisted_joints_are_locked_within_their_limits():
    lift = ("floor", "base", "prismatic", '<limit lower="0.2" upper="0.5" effort="0" velocity="0"/>')
    robot = Robot.from_urdf(urdf(lift, *TWO), joints=["to_b", "to_a"])
    assert robot.joints == ("to_a", "to_b")
    assert_same_physics(robot, lambda q: {"to_base": 0.2})
    assert Robot.from_urdf(robot.urdf).effort_limit.tolist() == [np.inf, 9, 9]


def test_simulation_without_mass_names_the_links():
    Robot.from_urdf(urdf(*TWO, ("b", "hand", "fixed", ""), massless=("base", "b"))).require_mass()
    with pytest.raises(InputError, match="no mass: a, b"):
        Robot.from_urdf(urdf(*TWO, massless=("a", "b"))).require_mass()
    with pytest.raises(InputError, match="link 'a' is impossible"):
        Robot.from_urdf(urdf(*TWO).replace('ixy="0.001"', 'ixy="0.1"')).require_mass()


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("</robot>", "", "not valid XML"),
        ("<robot name", '<!DOCTYPE r [<!ENTITY a "b">]><robot name', "entities"),
        ('<child link="b"/>', '<child link="c"/>', "URDF:6: joint 'to_b' names link 'c'"),
        ('<child link="b"/>', '<child link="a"/>', "two parents"),
        ('<parent link="base"/>', '<parent link="b"/>', "loop"),
        ("</robot>", '<link name="stray"/></robot>', "base, stray"),
        ("</robot>", '<link name="a"/></robot>', "two links are named 'a'"),
        ("0.3 0.1 0.2", "0,3 0,1 0,2", "xyz must be 3 numbers"),
        ("0.3 0.1 0.2", "nan 0 0", "xyz must be 3 numbers"),
        ('rpy="0.4 0 0.2"', 'rpy="0 0 0" quat_xyzw="0 0 0 1"', "both rpy and quat_xyzw"),
        ('rpy="0.4 0 0.2"', 'quat_xyzw="0 0 0 0"', "all zeros"),
        ('rpy="0.4 0 0.2"', 'euler="0.4 0 0.2"', "has 'euler', but takes only xyz, rpy"),
        ("<axis", "<Axis", "URDF:5: <joint> has 'Axis'; did you mean 'axis'"),
        ('<origin xyz="0.3', '<orgin xyz="0.3', "did you mean 'origin'"),
        ("upper=", "uper=", "did you mean 'upper'"),
        ("inertial>", "intertial>", "did you mean 'inertial'"),
        ('name="made"', 'name="made" version="2.0"', "URDF version 2.0"),
        ("0 0.6 0.8", "0 0 0", "zero axis"),
        ('value="2"', 'value="-2"', "negative mass"),
        ('lower="-2" upper="2"', "", "no usable range"),
        ('"revolute"', '"hinge"', "use one of revolute"),
        ('"revolute"', '"floating"', "fixed base"),
        ('"revolute"', '"fixed"', "no moving joint"),
        ("</joint>", '<mimic joint="to_a"/></joint>', "mimics itself"),
    ],
)
def test_a_broken_urdf_is_refused_with_the_cause(old, new, cause):
    with pytest.raises(InputError, match=cause):
        Robot.from_urdf(urdf(*TWO).replace(old, new))


def test_what_ros_accepts_is_accepted(tmp_path):
    text = (
        urdf(*TWO).replace(' name="made"', "").replace("</robot>", "<gazebo><sensor:ray/></gazebo></robot>")
    )
    text = f'\ufeff\n<!-- Größe ---- 2 -->\n<?xml version="1.0" encoding="ISO-8859-1"?>\n{text}'
    (tmp_path / "my arm.URDF").write_text(text, encoding="utf-8", newline="\r\n")
    robot = load_robot(tmp_path / "my arm.URDF")
    assert (robot.name, robot.joints) == ("my arm", ("to_a", "to_b"))


@pytest.mark.acceptance
def test_fuzzed_urdfs_load_or_are_refused(size):
    rng = np.random.default_rng(0)
    text = urdf(*TWO, ("b", "c", "prismatic", '<mimic joint="to_a"/>'), ("c", "d", "fixed", ""))
    words = re.findall(r'"[^"]*"|<[^<>"]*|.', text, re.DOTALL)
    strange = ['""', '"inf"', '"1e400"', '"1e308 0 0"', '"to_c"', '"planar"', "\0", "&", "<!--", ""]
    loaded = 0
    for _ in range(size(1500, 30_000)):
        mutant = list(words)
        for at in rng.integers(len(words), size=rng.integers(1, 3)):
            mutant[at] = str(rng.choice(strange if rng.random() < 0.4 else words))
        try:
            robot = Robot.from_urdf("".join(mutant))
            model = robot.pinocchio()
        except InputError:
            continue
        loaded += 1
        assert np.isfinite(pin.computeGeneralizedGravity(model, model.createData(), robot.lower)).all()
    assert loaded > 50


def test_settings_take_a_name_or_a_path_relative_to_their_file(tmp_path):
    (tmp_path / "arm.urdf").write_text(urdf(*TWO))
    assert parse(RobotSettings, {"robot": "arm.urdf"}, tmp_path).load_robot().name == "made"
    assert parse(RobotSettings, {"robot": "scara"}, tmp_path).robot == "scara"
    for settings, key, cause in (
        ({"robot": "scra"}, "robot", "did you mean 'scara'"),
        ({"robot": "gone.urdf"}, "robot", "No such file"),
        ({"robot": "scara", "tip": "tool"}, "tip", "did you mean 'tool0'"),
        ({"robot": "scara", "joints": ["elbo"]}, "joints", "did you mean 'elbow'"),
        ({"robot": "scara", "xacro_args": {"a": 1}}, "xacro_args", "not a xacro file"),
    ):
        with pytest.raises(InputError, match=cause) as raised:
            parse(RobotSettings, settings, tmp_path).load_robot()
        assert raised.value.key == (key,)


def test_loading_needs_no_heavy_library():
    code = (
        "import sys; from bench.robots import load_robot; load_robot('puma560');"
        "sys.exit(len({'pinocchio', 'numba', 'scipy', 'xacro'} & set(sys.modules)))"
    )
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0
