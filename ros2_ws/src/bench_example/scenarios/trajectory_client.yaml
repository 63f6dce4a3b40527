description: The client node sends a goal with a path tolerance, and the arm must reach it.
kind: motion
robot: scara
duration: 5
controller: {ros: trajectories}
nodes: ["ros2 run bench_example trajectory_client"]
expect:
  goals_succeeded: {min: 1}
  tool_error: {max: 0.005}
