"""Gives sqlfluff the filters and helpers that Liftline's SQL templates use."""

from liftline.common.sql_templates import FILTERS
from liftline.engine.models.people import People

SQLFLUFF_JINJA_FILTERS = FILTERS

people = People([], [], ["device"])
