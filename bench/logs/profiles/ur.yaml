# Universal Robots arms under ur_robot_driver, and their RTDE logs.
version: 1
joints: [shoulder_pan_joint, shoulder_lift_joint, elbow_joint, wrist_1_joint, wrist_2_joint, wrist_3_joint]
effort_unit: A # the driver publishes RTDE's actual_current as effort
topics:
  joint_states: joint_states
  wrench: force_torque_sensor_broadcaster/wrench
