"""Causal checks on an experiment."""

from liftline.settings.base import Settings


class CausalChecks(Settings):
    harmed_segments: bool = False
