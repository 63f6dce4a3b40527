version: 2
kind: alignment
description: A PUMA 560 has a shoulder zero of 0.02 rad, and every link a little off. Do 100 measured points put it right?
robot: puma560
seed: 1
joint_zero: {shoulder: 0.02}
poses: 100
noise: 0.00005
expect:
  error_after: {max: 0.0001}
  coverage: {min: 0.9}
  wild_missed: {max: 0}
  sound_dropped: {max: 0}
