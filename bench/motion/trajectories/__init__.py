"""One module for each kind of trajectory."""
