version: 2
kind: motion
description: How hard does a force controller truly press on a table while its force sensor drifts?
robot: scara
seed: 1
duration: 8
rate: 500
plant: {tool_mass: 0.5}
trajectory: {kind: waypoints, points: [[0.3, 1.5, 0.06]]}   # the tool starts 10 mm above the table
obstacles:
  - {kind: box, center: [0.27, 0.4, 0.1], size: [0.3, 0.3, 0.2], stiffness: 1e4}
controller: {python: "bench.examples.force_control:Press", command: velocity, args: {force: 20}}
monitor: null
faults:
  - {kind: drift, signal: wrench, axes: [fz], size: -1, start: 4}
metrics: {python: "bench.examples.force_control:metrics"}
expect:
  force_before_drift: {min: 19.5, max: 20.5}
  # The sensor reads 4 N too little by the end, and the controller makes up for it without knowing.
  final_force: {min: 23, max: 24.5}
  contact_force: {max: 30}
