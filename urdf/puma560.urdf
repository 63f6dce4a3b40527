<?xml version="1.0"?>
<!--
  Unimation PUMA 560 in modified Denavit-Hartenberg frames: twists 0, -90, 0, 90, -90, 90 degrees;
  d2 = 0.14909, a2 = 0.4318, a3 = -0.02032, d4 = 0.43307 m. The base frame lies where the first two
  axes meet, and tool0 is the wrist centre.
  Masses and rotor inertias are those of Armstrong, Khatib and Burdick (1986), and friction is that of
  Corke and Armstrong-Helouvry (1994), both as given in P. Corke's Robotics Toolbox and moved to these
  frames. The sources give link 1 an inertia about its axis only; its other values move nothing.
  Effort and velocity limits are our choice.
  "armature" is the rotor's inertia as the joint feels it, in kg m^2 (kg on a prismatic joint).
-->
<robot name="puma560">
  <material name="steel"><color rgba="0.72 0.74 0.78 1"/></material>
  <material name="blue"><color rgba="0.16 0.38 0.66 1"/></material>
  <material name="dark"><color rgba="0.2 0.22 0.25 1"/></material>

  <link name="base_link">
    <inertial>
      <origin xyz="0 0 -0.4"/>
      <mass value="13"/>
      <inertia ixx="0.4" iyy="0.4" izz="0.05" ixy="0" ixz="0" iyz="0"/>
    </inertial>
    <visual>
      <origin xyz="0 0 -0.38" rpy="0 0 0"/>
      <geometry><cylinder radius="0.08" length="0.56"/></geometry>
      <material name="dark"/>
    </visual>
    <visual>
      <origin xyz="0 0 -0.66" rpy="0 0 0"/>
      <geometry><cylinder radius="0.2" length="0.02"/></geometry>
      <material name="dark"/>
    </visual>
  </link>

  <joint name="waist" type="revolute">
    <parent link="base_link"/>
    <child link="turret"/>
    <origin xyz="0 0 0" rpy="0 0 0"/>
    <axis xyz="0 0 1"/>
    <limit lower="-2.792526803190927" upper="2.792526803190927" effort="100" velocity="1.4"/>
    <dynamics damping="5.8" friction="26" armature="1.14"/>
  </joint>

  <link name="turret">
    <inertial>
      <origin xyz="0 0 0"/>
      <mass value="10"/>
      <inertia ixx="0.35" iyy="0.35" izz="0.35" ixy="0" ixz="0" iyz="0"/>
    </inertial>
    <visual>
      <origin xyz="0 0 0" rpy="0 0 0"/>
      <geometry><cylinder radius="0.09" length="0.2"/></geometry>
      <material name="steel"/>
    </visual>
    <visual>
      <origin xyz="0 0.095 0" rpy="1.570796326794897 0 0"/>
      <geometry><cylinder radius="0.075" length="0.19"/></geometry>
      <material name="steel"/>
    </visual>
  </link>

  <joint name="shoulder" type="revolute">
    <parent link="turret"/>
    <child link="upper_arm"/>
    <origin xyz="0 0.14909 0" rpy="-1.570796326794897 0 0"/>
    <axis xyz="0 0 1"/>
    <limit lower="-3.926990816987241" upper="0.7853981633974483" effort="190" velocity="1.0"/>
    <dynamics damping="9.5" friction="10.6" armature="4.75"/>
  </joint>

  <link name="upper_arm">
    <inertial>
      <origin xyz="0.068 0.006 0.07841"/>
      <mass value="17.4"/>
      <inertia ixx="0.13" iyy="0.524" izz="0.539" ixy="0" ixz="0" iyz="0"/>
    </inertial>
    <visual>
      <origin xyz="0.14 0 0.085" rpy="0 0 0"/>
      <geometry><box size="0.68 0.18 0.09"/></geometry>
      <material name="blue"/>
    </visual>
  </link>

  <joint name="elbow" type="revolute">
    <parent link="upper_arm"/>
    <child link="forearm"/>
    <origin xyz="0.4318 0 0" rpy="0 0 0"/>
    <axis xyz="0 0 1"/>
    <limit lower="-0.7853981633974483" upper="3.926990816987241" effort="90" velocity="2.1"/>
    <dynamics damping="3.98" friction="6.36" armature="0.862"/>
  </joint>

  <link name="forearm">
    <inertial>
      <origin xyz="0 -0.07 0.01501"/>
      <mass value="4.8"/>
      <inertia ixx="0.066" iyy="0.0125" izz="0.066" ixy="0" ixz="0" iyz="0"/>
    </inertial>
    <visual>
      <origin xyz="-0.01 -0.14 0" rpy="0 0 0"/>
      <geometry><box size="0.1 0.46 0.08"/></geometry>
      <material name="steel"/>
    </visual>
  </link>

  <joint name="wrist_roll" type="revolute">
    <parent link="forearm"/>
    <child link="wrist_housing"/>
    <origin xyz="-0.02032 -0.43307 0" rpy="1.570796326794897 0 0"/>
    <axis xyz="0 0 1"/>
    <limit lower="-1.919862177193763" upper="2.96705972839036" effort="24" velocity="4.0"/>
    <dynamics damping="0.412" friction="1.07" armature="0.202"/>
  </joint>

  <link name="wrist_housing">
    <inertial>
      <origin xyz="0 0 -0.019"/>
      <mass value="0.82"/>
      <inertia ixx="0.0018" iyy="0.0018" izz="0.0013" ixy="0" ixz="0" iyz="0"/>
    </inertial>
    <visual>
      <origin xyz="0 0 -0.035" rpy="0 0 0"/>
      <geometry><cylinder radius="0.04" length="0.06"/></geometry>
      <material name="blue"/>
    </visual>
  </link>

  <joint name="wrist_bend" type="revolute">
    <parent link="wrist_housing"/>
    <child link="wrist_body"/>
    <origin xyz="0 0 0" rpy="-1.570796326794897 0 0"/>
    <axis xyz="0 0 1"/>
    <limit lower="-1.74532925199433" upper="1.74532925199433" effort="20" velocity="4.2"/>
    <dynamics damping="0.427" friction="0.854" armature="0.181"/>
  </joint>

  <link name="wrist_body">
    <inertial>
      <origin xyz="0 0 0"/>
      <mass value="0.34"/>
      <inertia ixx="0.0003" iyy="0.0003" izz="0.0004" ixy="0" ixz="0" iyz="0"/>
    </inertial>
    <visual>
      <origin xyz="0 0 0" rpy="0 0 0"/>
      <geometry><cylinder radius="0.03" length="0.06"/></geometry>
      <material name="steel"/>
    </visual>
  </link>

  <joint name="flange_roll" type="revolute">
    <parent link="wrist_body"/>
    <child link="flange"/>
    <origin xyz="0 0 0" rpy="1.570796326794897 0 0"/>
    <axis xyz="0 0 1"/>
    <limit lower="-4.642575810304916" upper="4.642575810304916" effort="21" velocity="4.0"/>
    <dynamics damping="0.216" friction="0.554" armature="0.206"/>
  </joint>

  <link name="flange">
    <inertial>
      <origin xyz="0 0 0.032"/>
      <mass value="0.09"/>
      <inertia ixx="0.00015" iyy="0.00015" izz="4e-05" ixy="0" ixz="0" iyz="0"/>
    </inertial>
    <visual>
      <origin xyz="0 0 0.036" rpy="0 0 0"/>
      <geometry><cylinder radius="0.022" length="0.04"/></geometry>
      <material name="dark"/>
    </visual>
  </link>

  <joint name="flange_to_tool0" type="fixed">
    <parent link="flange"/>
    <child link="tool0"/>
    <origin xyz="0 0 0" rpy="0 0 0"/>
  </joint>

  <link name="tool0"/>
</robot>
