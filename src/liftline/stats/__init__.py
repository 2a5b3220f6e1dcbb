"""Statistics: arrays in, frozen dataclasses out. No Dagster, no settings, no I/O."""
