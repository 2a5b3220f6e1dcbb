"""Delay-corrected marketing decisions from daily click and conversion logs."""
