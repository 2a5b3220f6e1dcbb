"""Dagster's resources, its instance, and the care of its history of runs."""
