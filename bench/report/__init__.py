"""Results as JSON, JUnit and HTML."""
