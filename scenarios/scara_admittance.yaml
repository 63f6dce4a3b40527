version: 2
kind: motion
description: Does an admittance controller, which reads the wrench at every tick, give way like its spring?
robot: scara
seed: 1
duration: 4
rate: 500
trajectory: {kind: waypoints, points: [[0.3, 1.5, 0.1]]}
controller:
  python: bench.examples.admittance:Admittance
  args: {stiffness: 1000}
  command: position
  bandwidth: 20
monitor: null
faults:
  - {kind: push, axes: [x], size: 15, start: 0.5, ramp: 0.3, end: 2.5}
metrics: {python: "bench.examples.admittance:metrics"}
expect:
  # 15 N on 1,000 N/m is 15 mm. The servo beneath gives a little more.
  deflection_m: {min: 0.0145, max: 0.0158}
  final_offset_m: {max: 1e-3}
