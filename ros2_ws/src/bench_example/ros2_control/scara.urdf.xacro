<?xml version="1.0"?>
<!-- Your robot's description, with the bench as its hardware. -->
<robot name="scara" xmlns:xacro="http://www.ros.org/wiki/xacro">
  <xacro:arg name="urdf" default=""/>
  <xacro:include filename="$(arg urdf)"/>

  <xacro:macro name="bench_joint" params="name start">
    <joint name="${name}">
      <command_interface name="position"/>
      <state_interface name="position">
        <param name="initial_value">${start}</param>
      </state_interface>
      <state_interface name="velocity"/>
    </joint>
  </xacro:macro>

  <ros2_control name="bench" type="system">
    <hardware>
      <plugin>joint_state_topic_hardware_interface/JointStateTopicSystem</plugin>
      <param name="joint_states_topic">/joint_states</param>
      <param name="joint_commands_topic">/joint_commands</param>
    </hardware>
    <!-- Controllers start before the first joint state comes, so these match the scenario's first pose. -->
    <xacro:bench_joint name="shoulder" start="0.0"/>
    <xacro:bench_joint name="elbow" start="0.8"/>
    <xacro:bench_joint name="lift" start="0.1"/>
  </ros2_control>
</robot>
