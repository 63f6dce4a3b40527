<?xml version="1.0"?>
<!--
  A table-top SCARA of our own design: links of 0.35 and 0.30 m, and 0.2 m of lift, positive upwards.
  tool0 is the lower end of the quill, 0.15 m above the table at lift = 0; its z axis points up.
  "armature" is the rotor's inertia as the joint feels it, in kg m^2 (kg on a prismatic joint).
-->
<robot name="scara">
  <material name="steel"><color rgba="0.72 0.74 0.78 1"/></material>
  <material name="blue"><color rgba="0.16 0.38 0.66 1"/></material>
  <material name="dark"><color rgba="0.2 0.22 0.25 1"/></material>

  <link name="base_link">
    <inertial>
      <origin xyz="0 0 0.19"/>
      <mass value="9"/>
      <inertia ixx="0.125" iyy="0.125" izz="0.03" ixy="0" ixz="0" iyz="0"/>
    </inertial>
    <visual>
      <origin xyz="0 0 0.2" rpy="0 0 0"/>
      <geometry><cylinder radius="0.08" length="0.4"/></geometry>
      <material name="dark"/>
    </visual>
    <visual>
      <origin xyz="0 0 0.01" rpy="0 0 0"/>
      <geometry><box size="0.22 0.22 0.02"/></geometry>
      <material name="dark"/>
    </visual>
  </link>

  <joint name="shoulder" type="revolute">
    <parent link="base_link"/>
    <child link="inner_arm"/>
    <origin xyz="0 0 0.44" rpy="0 0 0"/>
    <axis xyz="0 0 1"/>
    <limit lower="-2.3" upper="2.3" effort="90" velocity="4"/>
    <dynamics damping="1.5" friction="1.2" armature="0.25"/>
  </joint>

  <link name="inner_arm">
    <inertial>
      <origin xyz="0.175 0 0"/>
      <mass value="4.5"/>
      <inertia ixx="0.0051" iyy="0.04729" izz="0.04969" ixy="0" ixz="0" iyz="0"/>
    </inertial>
    <visual>
      <origin xyz="0.175 0 0" rpy="0 0 0"/>
      <geometry><box size="0.35 0.1 0.06"/></geometry>
      <material name="blue"/>
    </visual>
    <visual>
      <origin xyz="0 0 0" rpy="0 0 0"/>
      <geometry><cylinder radius="0.07" length="0.084"/></geometry>
      <material name="dark"/>
    </visual>
  </link>

  <joint name="elbow" type="revolute">
    <parent link="inner_arm"/>
    <child link="outer_arm"/>
    <origin xyz="0.35 0 0.07" rpy="0 0 0"/>
    <axis xyz="0 0 1"/>
    <limit lower="-2.5" upper="2.5" effort="45" velocity="5"/>
    <dynamics damping="0.6" friction="0.6" armature="0.08"/>
  </joint>

  <link name="outer_arm">
    <inertial>
      <origin xyz="0.15 0 0"/>
      <mass value="3.5"/>
      <inertia ixx="0.003412" iyy="0.0273" izz="0.02861" ixy="0" ixz="0" iyz="0"/>
    </inertial>
    <visual>
      <origin xyz="0.15 0 0" rpy="0 0 0"/>
      <geometry><box size="0.3 0.09 0.06"/></geometry>
      <material name="steel"/>
    </visual>
    <visual>
      <origin xyz="0 0 0" rpy="0 0 0"/>
      <geometry><cylinder radius="0.063" length="0.084"/></geometry>
      <material name="dark"/>
    </visual>
  </link>

  <joint name="lift" type="prismatic">
    <parent link="outer_arm"/>
    <child link="quill"/>
    <origin xyz="0.3 0 0" rpy="0 0 0"/>
    <axis xyz="0 0 1"/>
    <limit lower="0" upper="0.2" effort="200" velocity="0.8"/>
    <dynamics damping="12" friction="4" armature="1.5"/>
  </joint>

  <link name="quill">
    <inertial>
      <origin xyz="0 0 -0.16"/>
      <mass value="1.2"/>
      <inertia ixx="0.0177" iyy="0.0177" izz="9e-05" ixy="0" ixz="0" iyz="0"/>
    </inertial>
    <visual>
      <origin xyz="0 0 -0.15" rpy="0 0 0"/>
      <geometry><cylinder radius="0.012" length="0.42"/></geometry>
      <material name="steel"/>
    </visual>
    <visual>
      <origin xyz="0 0 -0.35" rpy="0 0 0"/>
      <geometry><cylinder radius="0.025" length="0.02"/></geometry>
      <material name="blue"/>
    </visual>
  </link>

  <joint name="quill_to_tool0" type="fixed">
    <parent link="quill"/>
    <child link="tool0"/>
    <origin xyz="0 0 -0.36" rpy="0 0 0"/>
  </joint>

  <link name="tool0"/>
</robot>
