"""Inverse kinematics: an ANFIS first guess, a Newton refinement, and closed forms as the reference."""
