"""Performance indices of arms, and rankings of alternatives."""
