"""Types, errors, seeds and file plumbing that every other package shares."""
