"""The Python API, which `liftline` exports. It never imports Dagster."""
