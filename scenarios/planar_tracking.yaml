version: 1
kind: motion
description: Does a two-link arm draw a square within a millimetre, on refined ANFIS inverse kinematics?
robot: planar2
seed: 1
duration: 12
rate: 500
trajectory:
  kind: cartesian
  points: [[0.2, 0.9], [0.7, 0.9], [0.7, 1.4], [0.2, 1.4]]
  speed: 0.4
expect:
  tool_error: {max: 0.001}
  false_alarms: {max: 0}
