"""Trajectory goals, taken as ros2_control's ``joint_trajectory_controller`` takes them, but without ROS."""
