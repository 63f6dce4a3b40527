# Franka arms under franka_ros2. The joints are those on the topic, whatever the arm's prefix.
version: 1
effort_unit: Nm # link-side torque, gravity included
topics:
  joint_states: franka/joint_states # joint_states is a 30 Hz merge with the gripper
  wrench: franka_robot_state_broadcaster/external_wrench_in_stiffness_frame
wrench:
  sign: -1 # libfranka reports what the robot applies to its environment
