description: ros2_control drives the arm, and the client node sends it a goal. Launch it with realtime:=true.
kind: motion
robot: scara
duration: 15
trajectory: {kind: waypoints, points: [[0.0, 0.8, 0.1]]}  # only the first pose: the goals are the plan
controller: {ros: commands, command: position}
nodes: ["ros2 launch control.launch.py", "ros2 run bench_example trajectory_client"]
expect:
  false_alarms: {max: 0}
