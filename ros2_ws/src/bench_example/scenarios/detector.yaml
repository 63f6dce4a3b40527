description: The detector node takes the place of the built-in monitor, and must name the joint that slips.
kind: motion
robot: scara
duration: 3
faults:
  - {kind: bias, joints: [elbow], size: 0.02, start: 2}
monitor: {ros: findings}
nodes: ["ros2 run bench_example detector"]
expect:
  isolation_rate: {min: 1}
  detection_delay: {max: 0.25}
  false_alarms: {max: 0}
