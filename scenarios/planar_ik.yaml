version: 1
kind: ik
description: How well does ANFIS learn the inverse kinematics of a two-link arm, beside Singh and Banga's recipe?
robot: planar2
seed: 1
patch: {x: [0, 0.2], y: [0.8, 1.0]} # where they test
measured: {} # 500 pairs with 0.1 mm of noise, from an arm that is off by 2° and 5 mm
expect:
  rules: {max: 49}
  rmse: {max: 0.002}
  patch_error: {max: 0.0005}
  solved_rate: {min: 0.9999}
  false_reachable: {max: 0}
  measured_gain: {min: 5}
