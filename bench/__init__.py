"""A simulation-in-the-loop test bench for robot arms."""
