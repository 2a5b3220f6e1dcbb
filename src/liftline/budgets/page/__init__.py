"""A budget's page in the report."""
