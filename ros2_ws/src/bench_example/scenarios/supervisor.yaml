description: The elbow's encoder slips, and the supervisor node must bring the arm to rest in half a second.
kind: motion
robot: scara
duration: 5
faults:
  - {kind: bias, joints: [elbow], size: 0.02, start: 2}
nodes: ["ros2 run bench_example supervisor"]
expect:
  stop_time: {max: 0.5}
  false_stops: {max: 0}
