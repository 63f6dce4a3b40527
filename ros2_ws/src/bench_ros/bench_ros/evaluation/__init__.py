"""The parts of the evaluation node."""
