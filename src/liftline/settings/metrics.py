"""Metrics, declared once in liftline.yaml and shared between experiments."""

from liftline.settings.base import Settings


class Metric(Settings):
    event: str | None = None
