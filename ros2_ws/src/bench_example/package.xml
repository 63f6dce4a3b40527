<?xml version="1.0"?>
<package format="3">
  <name>bench_example</name>
  <version>0.2.0</version>
  <description>Plain rclpy nodes, and the arm-testbench scenarios that test them. Copy it and change it.</description>
  <!-- The format requires an address; the project has none. -->
  <maintainer email="nobody@example.invalid">The arm-testbench project</maintainer>
  <license>Apache-2.0</license>

  <exec_depend>control_msgs</exec_depend>
  <exec_depend>diagnostic_msgs</exec_depend>
  <exec_depend>rclpy</exec_depend>
  <exec_depend>ros2run</exec_depend>
  <exec_depend>sensor_msgs</exec_depend>
  <exec_depend>std_msgs</exec_depend>
  <exec_depend>std_srvs</exec_depend>
  <exec_depend>trajectory_msgs</exec_depend>

  <export>
    <build_type>ament_python</build_type>
  </export>
</package>
