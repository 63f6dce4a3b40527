version: 1
kind: design
description: The PUMA 560 study again, on the twists in Table 2 of “Comprehensive evaluation of robotic global performance”.
robot: puma560
dimensions:
  d2: {joint: shoulder, range: [0.1, 0.2]}
  a3: {joint: wrist_roll, along: x, range: [-0.005, -0.055]}
  # No real PUMA has these: twists of -115, 55, -68, 75 and -100 degrees, and a negative a2.
  a2: {joint: elbow, along: x, values: [-0.4318]}
  alpha1: {joint: shoulder, along: twist, values: [-2.007128640]}
  alpha2: {joint: elbow, along: twist, values: [0.959931089]}
  alpha3: {joint: wrist_roll, along: twist, values: [-1.186823891]}
  alpha4: {joint: wrist_bend, along: twist, values: [1.308996939]}
  alpha5: {joint: flange_roll, along: twist, values: [-1.745329252]}
grid: 11
samples: 4096
expect:
  designs: {min: 121}
