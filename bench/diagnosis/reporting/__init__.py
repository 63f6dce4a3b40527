"""Reports what a monitor found, what it judged, and what it cannot see."""
