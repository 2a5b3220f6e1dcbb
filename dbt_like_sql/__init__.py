"""The SQL models: one SELECT a file."""
