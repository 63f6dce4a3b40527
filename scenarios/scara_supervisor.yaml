version: 2
kind: motion
description: Does a supervisor stop the arm in time when an encoder sticks?
robot: scara
seed: 1
episodes: 10
duration: 5
rate: 500
monitor: {python: "bench.examples.supervisor:Supervisor", period: 0.01}
on_finding: stop
faults:
  - {kind: stuck, joints: [shoulder], start: 3}
expect:
  isolation_rate: {min: 1}
  stop_time: {max: 0.25}
  stop_distance: {max: 0.1}
  false_stops: {max: 0}
