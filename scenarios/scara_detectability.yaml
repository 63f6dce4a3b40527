version: 1
description: The smallest fault of each sensor of the SCARA that the monitor isolates, and how soon.
kind: detectability
robot: scara
seed: 1
rate: 100
trajectory: {kind: random}
plant: {tool_mass: 1, tool_center: [0.03, 0.02, -0.05]} # gives the wrench something to measure
episodes: 8
duration: 45
trials: 20
expect:
  smallest_position_bias: {max: 1e-3}
  coverage: {min: 0.9}
  false_alarms: {max: 0}
