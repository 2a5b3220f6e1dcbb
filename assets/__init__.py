"""Dagster assets and checks: they wire stages together and describe them."""
