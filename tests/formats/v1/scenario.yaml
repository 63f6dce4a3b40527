version: 1
kind: motion
name: Stored sample
description: Every key that all kinds share, in format version 1.
robot: scara
seed: 3
duration: 3
rate: 100
episodes: 2
trajectory: {kind: random}
faults:
  - {kind: bias, signal: position, joints: [elbow], size: 5e-3, start: 1}
sweep:
  faults.0.size: [5e-3, 2e-2]
rank: {metrics: [tool_error, isolation_rate]}
expect:
  isolation_rate: {min: 1}
  false_alarms: {max: 0}
