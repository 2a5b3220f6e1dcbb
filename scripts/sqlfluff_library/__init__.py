"""Gives sqlfluff the filters that Liftline's SQL templates use."""

from liftline.models.templates import FILTERS

SQLFLUFF_JINJA_FILTERS = FILTERS
