"""Copies of the result tables for BI tools. Each is replaced all at once, or not at all."""
