"""Trajectories, control and inverse kinematics."""
