"""Immutable Parquet files, and one manifest that says which of them count."""
