version: 1
kind: motion
description: A two-link arm shuttles between waypoints, and its elbow encoder sticks for 0.3 s in mid-move.
robot: planar2
seed: 1
duration: 12
trajectory:
  kind: waypoints
  points: [[0.2, 0.4], [1.2, 2.2], [0.6, 1.0]]
faults:
  - {kind: stuck, signal: position, joints: [elbow], start: 3.5, end: 3.8}
expect:
  isolation_rate: {min: 1}
  detection_delay: {max: 0.1}
  false_alarms: {max: 0}
