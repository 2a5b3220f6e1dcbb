"""Analyses: a subject's settings and data in, rows of result tables out."""
