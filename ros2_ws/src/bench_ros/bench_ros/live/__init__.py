"""The parts of the diagnosis node."""
