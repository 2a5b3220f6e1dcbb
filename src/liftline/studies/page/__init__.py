"""A study's page in the report."""
