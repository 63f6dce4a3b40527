version: 2
kind: motion
description: Does the monitor stop the arm before it pushes hard on a crate that was left in its way?
robot: scara
seed: 1
duration: 6
rate: 500
trajectory: {kind: waypoints, points: [[-0.8, 0.6, 0.02], [0.8, 0.6, 0.02]], speed: 0.1, pause: 0.5}
obstacles:
  - {kind: box, center: [0.6, 0.2, 0.125], size: [0.2, 0.2, 0.25], stiffness: 5e3}
on_finding: stop
expect:
  detection_rate: {min: 1}
  stop_time: {max: 0.5}
  contact_force: {max: 150}
  false_stops: {max: 0}
