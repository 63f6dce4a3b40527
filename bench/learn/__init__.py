"""General learning methods, one of each. Nothing here knows about robots."""
