version: 1
kind: motion
description: A PUMA 560 with a 2 kg tool is knocked out of true, or picks up a load. Its encoders see none of it; do its loads?
robot: puma560
seed: 1
duration: 20
plant: {tool_mass: 2, tool_center: [0, 0, 0.1]}
sweep:
  faults:
    - [{kind: joint_zero, joints: [shoulder], size: 0.1, start: 5}]
    - [{kind: base, axes: [roll], size: 0.1, start: 5}]
    - [{kind: tool, axes: [x], size: 0.02, start: 5}]
    - [{kind: payload, size: 1, center: [0, 0, 0.15], start: 5}]
expect:
  detection_rate: {min: 1}
  false_alarms: {max: 0}
