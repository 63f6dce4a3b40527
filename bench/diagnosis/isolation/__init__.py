"""Follows each alarm until its cause is isolated, and merges the alarms of one event into one finding."""
