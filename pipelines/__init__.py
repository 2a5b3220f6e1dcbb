"""Dagster definitions: the job, its schedule and its sensors."""
