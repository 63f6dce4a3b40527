"""The simulated plant. Only this package imports PyBullet."""
