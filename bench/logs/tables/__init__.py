"""Logs that are tables: `known` and `exports` say what the columns are, and `rows` makes batches of them."""
