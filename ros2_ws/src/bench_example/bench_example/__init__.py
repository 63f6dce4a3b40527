"""Nodes to copy: a controller, a trajectory client, a supervisor and a detector for the SCARA."""
