<?xml version="1.0"?>
<!--
  A capillary gripper for the SCARA's tool0: a force/torque sensor, an outer body, and a sprung collet.
  The root link is the sensor's frame, z up. The body's face is 60 mm below it, 8.2 mm across, with a 7.2 mm bore.
  The collet sits 0.2 mm inside the bore. Each of its four jaws has a flat face, a chamfer and a grip.
  URDF has no springs, so "stiffness" (N/m) and "preload" (N) are our additions to <dynamics>.
-->
<robot name="capillary_gripper">
  <link name="sensor">
    <inertial>
      <origin xyz="0 0 0"/>
      <mass value="0.25"/>
      <inertia ixx="1e-4" iyy="1e-4" izz="1e-4" ixy="0" ixz="0" iyz="0"/>
    </inertial>
    <visual>
      <origin xyz="0 0 -0.015"/>
      <geometry><cylinder radius="0.0375" length="0.03"/></geometry>
    </visual>
  </link>

  <joint name="sensor_to_body" type="fixed">
    <parent link="sensor"/>
    <child link="body"/>
    <origin xyz="0 0 -0.06"/>
  </joint>

  <!-- Collision shapes must be convex, so the wall is sixteen staves. -->
  <link name="body">
    <inertial>
      <origin xyz="0 0 0"/>
      <mass value="0.03"/>
      <inertia ixx="3e-6" iyy="3e-6" izz="3e-6" ixy="0" ixz="0" iyz="0"/>
    </inertial>
    <visual>
      <origin xyz="0 0 0.015"/>
      <geometry><cylinder radius="0.0041" length="0.03"/></geometry>
    </visual>
    <collision>
      <origin xyz="0.00385 0 0.015" rpy="0 0 0"/>
      <geometry><box size="0.0005 0.00163 0.03"/></geometry>
    </collision>
    <collision>
      <origin xyz="0.0035569 0.0014733 0.015" rpy="0 0 0.3926991"/>
      <geometry><box size="0.0005 0.00163 0.03"/></geometry>
    </collision>
    <collision>
      <origin xyz="0.0027224 0.0027224 0.015" rpy="0 0 0.7853982"/>
      <geometry><box size="0.0005 0.00163 0.03"/></geometry>
    </collision>
    <collision>
      <origin xyz="0.0014733 0.0035569 0.015" rpy="0 0 1.1780972"/>
      <geometry><box size="0.0005 0.00163 0.03"/></geometry>
    </collision>
    <collision>
      <origin xyz="0 0.00385 0.015" rpy="0 0 1.5707963"/>
      <geometry><box size="0.0005 0.00163 0.03"/></geometry>
    </collision>
    <collision>
      <origin xyz="-0.0014733 0.0035569 0.015" rpy="0 0 1.9634954"/>
      <geometry><box size="0.0005 0.00163 0.03"/></geometry>
    </collision>
    <collision>
      <origin xyz="-0.0027224 0.0027224 0.015" rpy="0 0 2.3561945"/>
      <geometry><box size="0.0005 0.00163 0.03"/></geometry>
    </collision>
    <collision>
      <origin xyz="-0.0035569 0.0014733 0.015" rpy="0 0 2.7488936"/>
      <geometry><box size="0.0005 0.00163 0.03"/></geometry>
    </collision>
    <collision>
      <origin xyz="-0.00385 0 0.015" rpy="0 0 3.1415927"/>
      <geometry><box size="0.0005 0.00163 0.03"/></geometry>
    </collision>
    <collision>
      <origin xyz="-0.0035569 -0.0014733 0.015" rpy="0 0 3.5342917"/>
      <geometry><box size="0.0005 0.00163 0.03"/></geometry>
    </collision>
    <collision>
      <origin xyz="-0.0027224 -0.0027224 0.015" rpy="0 0 3.9269908"/>
      <geometry><box size="0.0005 0.00163 0.03"/></geometry>
    </collision>
    <collision>
      <origin xyz="-0.0014733 -0.0035569 0.015" rpy="0 0 4.3196899"/>
      <geometry><box size="0.0005 0.00163 0.03"/></geometry>
    </collision>
    <collision>
      <origin xyz="0 -0.00385 0.015" rpy="0 0 4.712389"/>
      <geometry><box size="0.0005 0.00163 0.03"/></geometry>
    </collision>
    <collision>
      <origin xyz="0.0014733 -0.0035569 0.015" rpy="0 0 5.1050881"/>
      <geometry><box size="0.0005 0.00163 0.03"/></geometry>
    </collision>
    <collision>
      <origin xyz="0.0027224 -0.0027224 0.015" rpy="0 0 5.4977871"/>
      <geometry><box size="0.0005 0.00163 0.03"/></geometry>
    </collision>
    <collision>
      <origin xyz="0.0035569 -0.0014733 0.015" rpy="0 0 5.8904862"/>
      <geometry><box size="0.0005 0.00163 0.03"/></geometry>
    </collision>
  </link>

  <joint name="collet" type="prismatic">
    <parent link="body"/>
    <child link="collet"/>
    <origin xyz="0 0 0.0002"/>
    <axis xyz="0 0 1"/>
    <limit lower="0" upper="0.02" effort="0" velocity="1"/>
    <dynamics stiffness="1750" preload="12" damping="5"/>
  </joint>

  <link name="collet">
    <inertial>
      <origin xyz="0 0 0"/>
      <mass value="0.01"/>
      <inertia ixx="1e-6" iyy="1e-6" izz="1e-6" ixy="0" ixz="0" iyz="0"/>
    </inertial>
  </link>

  <joint name="jaw1" type="prismatic">
    <parent link="collet"/>
    <child link="jaw1"/>
    <origin rpy="0 0 0"/>
    <axis xyz="1 0 0"/>
    <limit lower="-0.0005" upper="0.001" effort="0" velocity="1"/>
    <dynamics stiffness="7650" preload="0" damping="4"/>
  </joint>

  <link name="jaw1">
    <inertial>
      <origin xyz="0 0 0"/>
      <mass value="0.01"/>
      <inertia ixx="1e-6" iyy="1e-6" izz="1e-6" ixy="0" ixz="0" iyz="0"/>
    </inertial>
    <collision>
      <origin xyz="0.00225 0 0.001" rpy="0 0 0"/>
      <geometry><box size="0.0019 0.0046 0.002"/></geometry>
    </collision>
    <collision>
      <origin xyz="0.0012625 0 0.0010269" rpy="0 -0.4363323 0"/>
      <geometry><box size="0.0008 0.0026 0.001893"/></geometry>
    </collision>
    <collision>
      <origin xyz="0.001 0 0.0067156" rpy="0 0 0"/>
      <geometry><box size="0.001 0.0012 0.01"/></geometry>
    </collision>
  </link>

  <joint name="jaw2" type="prismatic">
    <parent link="collet"/>
    <child link="jaw2"/>
    <origin rpy="0 0 1.5707963"/>
    <axis xyz="1 0 0"/>
    <limit lower="-0.0005" upper="0.001" effort="0" velocity="1"/>
    <dynamics stiffness="7650" preload="0" damping="4"/>
  </joint>

  <link name="jaw2">
    <inertial>
      <origin xyz="0 0 0"/>
      <mass value="0.01"/>
      <inertia ixx="1e-6" iyy="1e-6" izz="1e-6" ixy="0" ixz="0" iyz="0"/>
    </inertial>
    <collision>
      <origin xyz="0.00225 0 0.001" rpy="0 0 0"/>
      <geometry><box size="0.0019 0.0046 0.002"/></geometry>
    </collision>
    <collision>
      <origin xyz="0.0012625 0 0.0010269" rpy="0 -0.4363323 0"/>
      <geometry><box size="0.0008 0.0026 0.001893"/></geometry>
    </collision>
    <collision>
      <origin xyz="0.001 0 0.0067156" rpy="0 0 0"/>
      <geometry><box size="0.001 0.0012 0.01"/></geometry>
    </collision>
  </link>

  <joint name="jaw3" type="prismatic">
    <parent link="collet"/>
    <child link="jaw3"/>
    <origin rpy="0 0 3.1415927"/>
    <axis xyz="1 0 0"/>
    <limit lower="-0.0005" upper="0.001" effort="0" velocity="1"/>
    <dynamics stiffness="7650" preload="0" damping="4"/>
  </joint>

  <link name="jaw3">
    <inertial>
      <origin xyz="0 0 0"/>
      <mass value="0.01"/>
      <inertia ixx="1e-6" iyy="1e-6" izz="1e-6" ixy="0" ixz="0" iyz="0"/>
    </inertial>
    <collision>
      <origin xyz="0.00225 0 0.001" rpy="0 0 0"/>
      <geometry><box size="0.0019 0.0046 0.002"/></geometry>
    </collision>
    <collision>
      <origin xyz="0.0012625 0 0.0010269" rpy="0 -0.4363323 0"/>
      <geometry><box size="0.0008 0.0026 0.001893"/></geometry>
    </collision>
    <collision>
      <origin xyz="0.001 0 0.0067156" rpy="0 0 0"/>
      <geometry><box size="0.001 0.0012 0.01"/></geometry>
    </collision>
  </link>

  <joint name="jaw4" type="prismatic">
    <parent link="collet"/>
    <child link="jaw4"/>
    <origin rpy="0 0 4.712389"/>
    <axis xyz="1 0 0"/>
    <limit lower="-0.0005" upper="0.001" effort="0" velocity="1"/>
    <dynamics stiffness="7650" preload="0" damping="4"/>
  </joint>

  <link name="jaw4">
    <inertial>
      <origin xyz="0 0 0"/>
      <mass value="0.01"/>
      <inertia ixx="1e-6" iyy="1e-6" izz="1e-6" ixy="0" ixz="0" iyz="0"/>
    </inertial>
    <collision>
      <origin xyz="0.00225 0 0.001" rpy="0 0 0"/>
      <geometry><box size="0.0019 0.0046 0.002"/></geometry>
    </collision>
    <collision>
      <origin xyz="0.0012625 0 0.0010269" rpy="0 -0.4363323 0"/>
      <geometry><box size="0.0008 0.0026 0.001893"/></geometry>
    </collision>
    <collision>
      <origin xyz="0.001 0 0.0067156" rpy="0 0 0"/>
      <geometry><box size="0.001 0.0012 0.01"/></geometry>
    </collision>
  </link>

  <joint name="collet_to_tool0" type="fixed">
    <parent link="collet"/>
    <child link="tool0"/>
  </joint>

  <link name="tool0"/>
</robot>
