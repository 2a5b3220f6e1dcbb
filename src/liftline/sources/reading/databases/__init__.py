"""Brings the rows of queries and Delta tables into local Parquet files, which are read as any."""
