"""One module or package for each scenario kind."""
