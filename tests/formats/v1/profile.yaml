version: 1
robot: planar2
tip: tool0
joints: [elbow, shoulder]
effort_unit: A
topics: {joint_states: joint_states, wrench: wrench}
wrench: {frame: tool0, sign: -1}
columns:
  time: time
  time_unit: s
  position: [elbow.position, 1]
  wrench: [wrench.fx, wrench.fy, wrench.fz, wrench.tx, wrench.ty, wrench.tz]
