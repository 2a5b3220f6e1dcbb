"""Finds users' files and turns them into typed rows, each of which remembers its line."""

from liftline.sources.reading.discovery import discover, locate
from liftline.sources.reading.files import LogFile, content_hash
from liftline.sources.reading.layout import attribute_column
from liftline.sources.reading.logs import Reading, read_log
from liftline.sources.reading.rows import Rejection
from liftline.sources.reading.table import ColumnType, read_table

__all__ = [
    "ColumnType",
    "LogFile",
    "Reading",
    "Rejection",
    "attribute_column",
    "content_hash",
    "discover",
    "locate",
    "read_log",
    "read_table",
]
