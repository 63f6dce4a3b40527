"""Checks a stream before anything judges it, so that its defects are not blamed on a sensor."""
