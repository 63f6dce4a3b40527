version: 1
kind: motion
description: Small misalignments, there from the start, that no sensor of a SCARA can feel. Does the tool stay within 3 mm?
robot: scara
seed: 1
duration: 20
rate: 500
sweep:
  faults:
    - []
    - [{kind: joint_zero, joints: [shoulder, elbow], size: 2e-3}]
    - [{kind: base, axes: [x, yaw], size: [1e-3, 2e-3]}]
    - [{kind: tool, axes: [y, z], size: 1e-3}]
expect:
  tool_error: {max: 3e-3}
  false_alarms: {max: 0}
