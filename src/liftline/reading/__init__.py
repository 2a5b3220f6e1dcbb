"""Finds users' files and turns them into typed rows, each of which remembers its line."""

from liftline.reading.discovery import discover, locate
from liftline.reading.files import LogFile, content_hash
from liftline.reading.layout import attribute_column
from liftline.reading.logs import BadRowsError, Reading, read_log
from liftline.reading.rows import Rejection
from liftline.reading.table import ColumnType, read_table

__all__ = [
    "BadRowsError",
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
