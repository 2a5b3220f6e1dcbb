"""Gives sqlfluff the filters that Liftline's SQL templates use."""

from liftline.templates import FILTERS

SQLFLUFF_JINJA_FILTERS = FILTERS
