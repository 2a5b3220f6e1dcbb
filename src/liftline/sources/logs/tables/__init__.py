"""Queries and Delta tables as sources. Each of their days is tracked as a file is."""
