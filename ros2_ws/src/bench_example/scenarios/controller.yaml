description: The PID controller node follows two random motions, in lock step.
kind: motion
robot: scara
rate: 500
duration: 4
episodes: 2
controller: {ros: commands, command: effort}
nodes: ["ros2 run bench_example controller"]
expect:
  tool_error: {max: 0.02}
