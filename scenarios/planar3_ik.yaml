version: 1
kind: ik
description: How well does ANFIS learn the inverse kinematics of a three-link arm, given the tool's angle?
robot: planar3
seed: 1
patch: {x: [0.4, 0.6], y: [1.3, 1.5], phi: [2.6, 2.6]}
expect:
  rules: {max: 49}
  rmse: {max: 0.003}
  solved_rate: {min: 0.9999}
  false_reachable: {max: 0}
