"""Recognition of force/torque trials, and what a picking cell does about a failed one."""
