# 121 designs. For the paper's finer study of 1,071, add: --set "grid=[51, 21]"
version: 1
kind: design
description: Which shoulder offset d2 and elbow offset a3 make the PUMA 560 most dexterous?
robot: puma560
dimensions:
  d2: {joint: shoulder, range: [0.1, 0.2]}
  a3: {joint: wrist_roll, along: x, range: [-0.005, -0.055]}
grid: [11, 11]
samples: 4096
expect:
  first_dimension: {max: 0.1}
  linear_velocity: {min: 0.22}
