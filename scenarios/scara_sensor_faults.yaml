version: 1
kind: motion
description: The encoders of a moving SCARA jump, one and then two at once. Are the right joints named within 30 ms?
robot: scara
seed: 1
duration: 15
rate: 100
trajectory: {kind: random}
faults:
  - {kind: bias, signal: position, joints: [elbow], size: 2e-3, start: 4}
  - {kind: bias, signal: position, joints: [shoulder, lift], size: [-5e-3, 3e-3], start: 10}
expect:
  isolation_rate: {min: 1}
  detection_delay: {max: 0.03}
  false_alarms: {max: 0}
