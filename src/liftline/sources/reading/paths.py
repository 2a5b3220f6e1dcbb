"""What a file's path says of its rows."""

import re
from contextlib import suppress
from datetime import date
from urllib.parse import unquote

_HIVE_FOLDER = re.compile(r"(?:^|/)([^\W\d]\w*)=([^/]*)(?=/)")
_HIVE_NULL = "__HIVE_DEFAULT_PARTITION__"
_BETWEEN_FIELDS = r"(?:[-_./]?[a-z]+=|[-_./年月년월]? ?)"
_DATE = re.compile(
    rf"(?<!\d)((?:19|20)\d\d){_BETWEEN_FIELDS}(\d\d){_BETWEEN_FIELDS}(\d\d)(?![a-f]*\d)"
)
"""As in `20260301` and `year=2026/month=03/day=01`, but not within a hexadecimal id."""
_DOWNLOADED_AGAIN = re.compile(r" ?\((\d{1,3})\)(?=(\.\w+)*$)")
_COUNTER = re.compile(r"(?<!\d)\d{1,2}(?!\d)")
_PLATFORMS = {
    **{name: name for name in ("google", "meta", "microsoft", "yahoo", "naver", "tiktok")},
    **{name: name for name in ("linkedin", "twitter", "pinterest", "snapchat", "reddit", "criteo")},
    "adwords": "google",
    "facebook": "meta",
    "fb": "meta",
    "bing": "microsoft",
}
_PART = re.compile(
    r"""(?ix)
    (?<![a-z])(?:part|shard|chunk)(?:-[mr])?[-_. ]?\d{1,6}(?!\d)  # Spark, Hadoop, Arrow, Dask
    | -\d+-\d(?=[-.]c\d{3}) | [-.]c\d{3}(?=\.|$)        # Spark's task and file counters
    | (?<!\d)0{6}\d{6}(?!\d)                            # BigQuery
    | \d{4}_part_\d+                                    # Redshift
    | _\d+_\d+_\d(?=\.|$)(?<!\d{4}_\d_\d)(?<!\d{4}_\d\d_\d)  # Snowflake, but not a date
    | ^data_\d{1,3}(?=\.parq) | ^0\d{5}_\d+             # DuckDB, Hive
    | \d+-of-\d+                                        # Beam
    """
)


def path_columns(name: str) -> dict[str, str]:
    """The columns that folders such as `event=purchase/` give. A NULL is blank."""
    return {
        column: "" if value == _HIVE_NULL else unquote(value)
        for column, value in _HIVE_FOLDER.findall(name)
    }


def date_in(name: str) -> date | None:
    """The last date that the path spells, year first."""
    for fields in reversed(_DATE.findall(name)):
        with suppress(ValueError):
            return date(*map(int, fields))
    return None


def export_of(name: str) -> str:
    """The path without its part number, which all the files of one export share."""
    folder, slash, file = name.rpartition("/")
    return folder + slash + _PART.sub("*", file)


def download_order(name: str) -> tuple[str, int]:
    """By path, with `v10` after `v9`, and a browser's `report (2).csv` after `report.csv`."""
    again = _DOWNLOADED_AGAIN.search(name)
    padded = _COUNTER.sub(lambda number: number[0].zfill(3), _DOWNLOADED_AGAIN.sub("", name))
    return padded, int(again[1]) if again else 0


def platform_in(name: str) -> str:
    """The one ad platform that the path names, or else a blank."""
    words = re.findall("[a-z]+", re.sub(r".*://[^/]*", "", name.lower()))
    named = {_PLATFORMS.get(word.removesuffix("ads"), "") for word in words} - {""}
    return named.pop() if len(named) == 1 else ""


def is_part(name: str) -> bool:
    return export_of(name) != name
