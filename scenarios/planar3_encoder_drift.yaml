version: 1
kind: motion
description: The shoulder encoder of a three-link arm drifts by 1 mrad a second. Is it named before the tool is 1 cm off?
robot: planar3
seed: 1
duration: 9
episodes: 5
faults:
  - {kind: drift, signal: position, joints: [shoulder], size: 1e-3, start: 5}
expect:
  isolation_rate: {min: 1}
  false_alarms: {max: 0}
  tool_error: {max: 0.01}
