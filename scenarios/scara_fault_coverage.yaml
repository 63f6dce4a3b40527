version: 2
kind: fault_coverage
description: Which faults take a SCARA's tool 10 mm off its path before the monitor stops it? Slow drifts do.
robot: scara
seed: 1
sensors:
  velocity: {source: derived}   # as in most drives, so the encoder has no second witness
duration: 6
starts: [1, 3]
trials: 4
harm:
  tool_error: {max: 0.01}
faults:
  - {kind: bias, signal: position}
  - {kind: drift, signal: position}
  - {kind: gain, signal: position}
  - {kind: stuck, signal: position}
  - {kind: noise, signal: position}
  - {kind: bias, signal: effort}
  - friction
  - torque_loss
  - payload
expect:
  covered: {min: 0.3}   # a guard against losing coverage, not a claim that this is enough
