version: 1
kind: motion
description: Steps of 1 to 30 mrad (mm on the lift) on all seven combinations of the SCARA's encoders, in 350 episodes.
robot: scara
seed: 1
duration: 6
episodes: 10
faults:
  - {kind: bias, signal: position, joints: [shoulder], size: 1e-3, start: 4}
sweep:
  faults.0.joints:
    - [shoulder]
    - [elbow]
    - [lift]
    - [shoulder, elbow]
    - [shoulder, lift]
    - [elbow, lift]
    - [shoulder, elbow, lift]
  faults.0.size: [1e-3, -2e-3, 5e-3, -15e-3, 30e-3]
expect:
  isolation_rate: {min: 0.99}
  detection_delay: {max: 0.03}
  false_alarms: {max: 0}
