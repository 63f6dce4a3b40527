"""A simulation-in-the-loop test bench for robot arms."""

__version__ = "0.1.0"
