"""The tubes and the rack as PyBullet loads them: URDF text in millimetres, kilograms and seconds."""

from bench.sim.capillary.conditions import Tube
from bench.sim.capillary.gripper import COLLET, SCALE, Gripper, inertial

SEGMENTS = 4
SEGMENT_MASS = 1e-3
HINGE_INERTIA = 1e-6
"""Far above a real tube's, so that its fastest mode is stable at a 1 ms step."""
HINGE_LINKS = [f"tube_{part}{i}" for i in range(SEGMENTS) for part in ("cross", "segment")]
"""The link that each of a tube's joints carries, from its held end on."""


def gripper_urdf(gripper: Gripper, left_over: Tube | None) -> str:
    """The gripper, with the last tube still hanging from its collet if there is one."""
    if left_over is None:
        return gripper.urdf
    return gripper.urdf.replace("</robot>", _tube(COLLET, -left_over.length, left_over.radius) + "</robot>")


def rack_urdf(tube: Tube) -> str:
    """The rack, and a tube that can slide up out of it. The origin is the tube's tip."""
    top = -tube.length * SCALE
    return f"""<robot name="rack">
      <link name="rack">{inertial(1, 0, 1)}
        <collision><origin xyz="0 0 {top - 10}"/><geometry><box size="80 80 20"/></geometry></collision>
      </link>
      <joint name="socket" type="prismatic">
        <parent link="rack"/><child link="foot"/><origin xyz="0 0 {top}"/><axis xyz="0 0 1"/>
        <limit lower="0" upper="1000" effort="0" velocity="0"/>
      </joint>
      <link name="foot">{inertial(20 * SEGMENT_MASS, 0, 1)}</link>
      {_tube("foot", tube.length, tube.radius)}
    </robot>"""


def _tube(parent: str, length: float, radius: float) -> str:
    """Capsules along z (downwards for a negative length), each on a pair of crossed hinges."""
    step = (length - radius * length / abs(length)) * SCALE / SEGMENTS
    parts = []
    for i in range(SEGMENTS):
        parts.append(f"""
          <joint name="tube_hinge{i}x" type="continuous">
            <parent link="{f"tube_segment{i - 1}" if i else parent}"/><child link="tube_cross{i}"/>
            <origin xyz="0 0 {step if i else 0}"/><axis xyz="1 0 0"/>
          </joint>
          <link name="tube_cross{i}">{inertial(SEGMENT_MASS / 100, 0, HINGE_INERTIA / 100)}</link>
          <joint name="tube_hinge{i}y" type="continuous">
            <parent link="tube_cross{i}"/><child link="tube_segment{i}"/><axis xyz="0 1 0"/>
          </joint>
          <link name="tube_segment{i}">{inertial(SEGMENT_MASS, step / 2, HINGE_INERTIA)}
            <collision>
              <origin xyz="0 0 {step / 2}"/>
              <geometry><capsule radius="{radius * SCALE}" length="{abs(step)}"/></geometry>
            </collision>
          </link>""")
    return "".join(parts)
