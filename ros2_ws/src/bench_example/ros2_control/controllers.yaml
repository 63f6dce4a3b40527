# There is no joint_state_broadcaster, because the bench publishes /joint_states itself.
controller_manager:
  ros__parameters:
    update_rate: 100
    joint_trajectory_controller:
      type: joint_trajectory_controller/JointTrajectoryController

joint_trajectory_controller:
  ros__parameters:
    joints: [shoulder, elbow, lift]
    command_interfaces: [position]
    state_interfaces: [position, velocity]
