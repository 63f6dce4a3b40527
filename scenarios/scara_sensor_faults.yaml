version: 1
kind: motion
description: Two encoders of a moving SCARA jump by a few thousandths. Are the right joints named within 30 ms?
robot: scara
seed: 1
duration: 10
rate: 100
trajectory: {kind: random}
faults:
  - {kind: bias, signal: position, joints: [elbow], size: 2e-3, start: 3}
  - {kind: bias, signal: position, joints: [lift], size: -3e-3, start: 7}
expect:
  isolation_rate: {min: 1}
  detection_delay: {max: 0.03}
  false_alarms: {max: 0}
