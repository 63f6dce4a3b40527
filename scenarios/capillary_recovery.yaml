version: 1
kind: capillary_recovery
description: Does the SCARA recover from misaligned capillaries, and stop when it must?
seed: 1
plates: 7
plate:
  tubes: 96
  rack_offset: {max: 2e-3}
  stray_share: 0.6
  stray_offset: {min: 1e-3, max: 4e-3}
  occupied: 2
expect:
  small_offsets: {min: 200}
  recovery_rate: {min: 0.99}
  occupied_stop_rate: {min: 1}
  failures_passed: {max: 0}
