"""Monitors and recognisers. They see sensor signals only, never ground truth."""
