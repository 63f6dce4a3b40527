"""The gripper and the tube as PyBullet loads them: URDF text in millimetres, kilograms and seconds.

Bullet's tolerances suit things of about a metre, and a 1.5 mm tube jams at true scale.
"""

from dataclasses import dataclass
from functools import cache
from xml.etree import ElementTree

from bench.core.files import shipped
from bench.sim.capillary.conditions import TUBE_LENGTH, TUBE_RADIUS, Tube

SCALE = 1000.0
"""World units in a metre, and so in a newton too. A torque or an inertia takes its square."""
SEGMENTS = 4
SEGMENT_MASS = 1e-3
HINGE_INERTIA = 1e-6
"""Far above a real tube's, so that its fastest mode is stable at a 1 ms step."""
ARM_MASS = 1e6
"""The arm does not yield to the pick, so the sensor that it holds is as good as immovable."""

_POWER_OF_LENGTH = {"xyz": 1, "size": 1, "lower": 1, "upper": 1, "ixx": 2, "iyy": 2, "izz": 2}


@dataclass(frozen=True)
class Spring:
    """The spring of a sliding joint, in world units."""

    joint: str
    stiffness: float
    preload: float
    damping: float


@cache
def gripper() -> tuple[str, tuple[Spring, ...]]:
    """The scaled text of ``capillary_gripper.urdf``, and its springs."""
    robot = ElementTree.parse(shipped("urdf") / "capillary_gripper.urdf").getroot()
    for frame in (*robot.findall("*[@name='tool0']"), *robot.findall("*[@name='collet_to_tool0']")):
        robot.remove(frame)  # PyBullet would give it 1 kg
    for link in robot.iter("link"):
        for visual in link.findall("visual"):
            link.remove(visual)
    for element in robot.iter():
        for name, power in _POWER_OF_LENGTH.items():
            if name in element.attrib and element.tag != "axis":
                element.set(
                    name, " ".join(str(float(x) * SCALE**power) for x in element.attrib[name].split())
                )
    next(robot.iter("mass")).set("value", str(ARM_MASS))
    next(robot.iter("inertia")).attrib.update(dict.fromkeys(("ixx", "iyy", "izz"), str(ARM_MASS * SCALE**2)))
    springs = []
    for joint in robot.iter("joint"):
        if (dynamics := joint.find("dynamics")) is not None:
            stiffness, preload, damping = (
                float(dynamics.attrib[x]) for x in ("stiffness", "preload", "damping")
            )
            springs.append(Spring(joint.attrib["name"], stiffness, preload * SCALE, damping))
            joint.remove(dynamics)
    return ElementTree.tostring(robot, encoding="unicode"), tuple(springs)


def gripper_urdf(left_over: Tube | None) -> str:
    """The gripper, with the last tube still hanging from its collet if there is one."""
    text = gripper()[0]
    return text.replace("</robot>", _tube("collet", -left_over.length) + "</robot>") if left_over else text


def rack_urdf() -> str:
    """The rack, and a tube that can slide up out of it. The origin is the tube's tip."""
    top = -TUBE_LENGTH * SCALE
    return f"""<robot name="rack">
      <link name="rack">{_inertial(1, 0, 1)}
        <collision><origin xyz="0 0 {top - 10}"/><geometry><box size="80 80 20"/></geometry></collision>
      </link>
      <joint name="socket" type="prismatic">
        <parent link="rack"/><child link="foot"/><origin xyz="0 0 {top}"/><axis xyz="0 0 1"/>
        <limit lower="0" upper="1000" effort="0" velocity="0"/>
      </joint>
      <link name="foot">{_inertial(20 * SEGMENT_MASS, 0, 1)}</link>
      {_tube("foot", TUBE_LENGTH)}
    </robot>"""


def _tube(parent: str, length: float) -> str:
    """Capsules along z (downwards for a negative length), each on a pair of crossed hinges."""
    radius = TUBE_RADIUS * SCALE
    step = (length - TUBE_RADIUS * length / abs(length)) * SCALE / SEGMENTS
    parts = []
    for i in range(SEGMENTS):
        parts.append(f"""
          <joint name="hinge{i}x" type="continuous">
            <parent link="{f"segment{i - 1}" if i else parent}"/><child link="cross{i}"/>
            <origin xyz="0 0 {step if i else 0}"/><axis xyz="1 0 0"/>
          </joint>
          <link name="cross{i}">{_inertial(SEGMENT_MASS / 100, 0, HINGE_INERTIA / 100)}</link>
          <joint name="hinge{i}y" type="continuous">
            <parent link="cross{i}"/><child link="segment{i}"/><axis xyz="0 1 0"/>
          </joint>
          <link name="segment{i}">{_inertial(SEGMENT_MASS, step / 2, HINGE_INERTIA)}
            <collision>
              <origin xyz="0 0 {step / 2}"/>
              <geometry><capsule radius="{radius}" length="{abs(step)}"/></geometry>
            </collision>
          </link>""")
    return "".join(parts)


def _inertial(mass: float, height: float, inertia: float) -> str:
    moment = inertia * SCALE**2
    return f"""<inertial>
      <origin xyz="0 0 {height}"/><mass value="{mass}"/>
      <inertia ixx="{moment}" iyy="{moment}" izz="{moment}" ixy="0" ixz="0" iyz="0"/>
    </inertial>"""
