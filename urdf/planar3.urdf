<?xml version="1.0"?>
<!--
  A three-link arm of 1.0, 0.7 and 0.5 m that moves in the horizontal plane z = 0. tool0 is its far end.
  "armature" is the rotor's inertia as the joint feels it, in kg m^2 (kg on a prismatic joint).
-->
<robot name="planar3">
  <material name="steel"><color rgba="0.72 0.74 0.78 1"/></material>
  <material name="blue"><color rgba="0.16 0.38 0.66 1"/></material>
  <material name="dark"><color rgba="0.2 0.22 0.25 1"/></material>

  <link name="base_link">
    <inertial>
      <origin xyz="0 0 -0.15"/>
      <mass value="12"/>
      <inertia ixx="0.1" iyy="0.1" izz="0.06" ixy="0" ixz="0" iyz="0"/>
    </inertial>
    <visual>
      <origin xyz="0 0 -0.18" rpy="0 0 0"/>
      <geometry><cylinder radius="0.1" length="0.25"/></geometry>
      <material name="dark"/>
    </visual>
  </link>

  <joint name="shoulder" type="revolute">
    <parent link="base_link"/>
    <child link="upper_arm"/>
    <origin xyz="0 0 0" rpy="0 0 0"/>
    <axis xyz="0 0 1"/>
    <limit lower="0" upper="1.047197551196598" effort="220" velocity="2"/>
    <dynamics damping="3" friction="2.5" armature="0.8"/>
  </joint>

  <link name="upper_arm">
    <inertial>
      <origin xyz="0.5 0 0"/>
      <mass value="6"/>
      <inertia ixx="0.0064" iyy="0.5032" izz="0.5032" ixy="0" ixz="0" iyz="0"/>
    </inertial>
    <visual>
      <origin xyz="0.5 0 0" rpy="0 0 0"/>
      <geometry><box size="1 0.08 0.08"/></geometry>
      <material name="blue"/>
    </visual>
    <visual>
      <origin xyz="0 0 0" rpy="0 0 0"/>
      <geometry><cylinder radius="0.056" length="0.112"/></geometry>
      <material name="dark"/>
    </visual>
  </link>

  <joint name="elbow" type="revolute">
    <parent link="upper_arm"/>
    <child link="forearm"/>
    <origin xyz="1 0 0" rpy="0 0 0"/>
    <axis xyz="0 0 1"/>
    <limit lower="0" upper="1.570796326794897" effort="90" velocity="3"/>
    <dynamics damping="1.2" friction="1" armature="0.25"/>
  </joint>

  <link name="forearm">
    <inertial>
      <origin xyz="0.35 0 0"/>
      <mass value="3"/>
      <inertia ixx="0.0018" iyy="0.1234" izz="0.1234" ixy="0" ixz="0" iyz="0"/>
    </inertial>
    <visual>
      <origin xyz="0.35 0 0" rpy="0 0 0"/>
      <geometry><box size="0.7 0.06 0.06"/></geometry>
      <material name="steel"/>
    </visual>
    <visual>
      <origin xyz="0 0 0" rpy="0 0 0"/>
      <geometry><cylinder radius="0.042" length="0.084"/></geometry>
      <material name="dark"/>
    </visual>
  </link>

  <joint name="wrist" type="revolute">
    <parent link="forearm"/>
    <child link="hand"/>
    <origin xyz="0.7 0 0" rpy="0 0 0"/>
    <axis xyz="0 0 1"/>
    <limit lower="0" upper="3.141592653589793" effort="25" velocity="4"/>
    <dynamics damping="0.4" friction="0.4" armature="0.06"/>
  </joint>

  <link name="hand">
    <inertial>
      <origin xyz="0.25 0 0"/>
      <mass value="1.5"/>
      <inertia ixx="0.000625" iyy="0.03156" izz="0.03156" ixy="0" ixz="0" iyz="0"/>
    </inertial>
    <visual>
      <origin xyz="0.25 0 0" rpy="0 0 0"/>
      <geometry><box size="0.5 0.05 0.05"/></geometry>
      <material name="blue"/>
    </visual>
    <visual>
      <origin xyz="0 0 0" rpy="0 0 0"/>
      <geometry><cylinder radius="0.035" length="0.07"/></geometry>
      <material name="dark"/>
    </visual>
  </link>

  <joint name="hand_to_tool0" type="fixed">
    <parent link="hand"/>
    <child link="tool0"/>
    <origin xyz="0.5 0 0" rpy="0 0 0"/>
  </joint>

  <link name="tool0"/>
</robot>
