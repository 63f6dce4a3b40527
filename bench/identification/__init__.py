"""Identifies an arm's dynamics from its logs, for the monitor and for a twin."""
