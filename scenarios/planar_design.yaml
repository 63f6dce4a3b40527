# The analytic optimum is 0.6506, at 1/√2 of the upper arm's length.
version: 1
kind: design
description: Which forearm makes a two-link arm with a 1 m upper arm most dexterous over its workspace?
robot: planar2
dimensions:
  forearm: {joint: forearm_to_tool0, range: [0.4, 1.0]}
grid: 201
indices: [linear_velocity]
norm: frobenius
measure: workspace
compare_kernels: false
expect:
  first_dimension: {min: 0.704, max: 0.71}
  linear_velocity: {min: 0.6505, max: 0.6507}
