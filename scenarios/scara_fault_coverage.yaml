version: 2
kind: fault_coverage
description: Which faults take a SCARA's tool 10 mm off its path before the monitor stops it? Slow drifts do.
robot: scara
seed: 1
duration: 8
starts: [1, 4]
harm:
  tool_error: {max: 0.01}
faults:
  - {kind: bias, signal: position}
  - {kind: drift, signal: position}
  - {kind: gain, signal: position}
  - {kind: stuck, signal: position}
  - {kind: noise, signal: position}
  - {kind: delay, signal: position}
  - {kind: bias, signal: velocity}
  - {kind: bias, signal: effort}
  - friction
  - torque_loss
  - payload
expect:
  covered: {min: 0.5}
