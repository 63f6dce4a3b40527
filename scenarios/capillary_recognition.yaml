version: 1
kind: capillary_recognition
description: Are failed capillary picks told apart by their wrench, at any offset and in any direction?
seed: 1
trials: 1500
offset: {min: 0, max: 6e-3}
occupied_share: 0.1
expect:
  error_rate: {max: 0.005}
  offset_error: {max: 3e-4}
  # The contact model is calibrated to the paper's bands.
  peak_normal: {min: 5.43, max: 6.13}
  peak_occupied: {min: 23.15, max: 47.88}
  peak_small_offset: {min: 22.62, max: 26.51}
  peak_large_offset: {min: 35.08, max: 42.16}
