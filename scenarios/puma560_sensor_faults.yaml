version: 1
kind: motion
description: A PUMA 560 at 1 kHz meets an encoder spike, a lost velocity, a drifting encoder and a biased torque sensor.
robot: puma560
seed: 1
duration: 30
rate: 1000
faults:
  - {kind: spike, signal: position, joints: [wrist_bend], size: 0.01, start: 3}
  - {kind: dropout, signal: velocity, joints: [waist], start: 7, end: 7.5}
  - {kind: drift, signal: position, joints: [wrist_roll], size: 2e-3, start: 12}
  - {kind: bias, signal: effort, joints: [elbow], size: 8, start: 24}
expect:
  isolation_rate: {min: 1}
  detection_delay: {max: 5}
  false_alarms: {max: 0}
