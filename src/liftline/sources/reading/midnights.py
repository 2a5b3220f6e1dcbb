"""Tells dates that were written as midnights, as databases and spreadsheets do, from times."""

from collections.abc import Iterable

from liftline.common.sql import Connection, literal

_LEAST_SHARE = 0.2
"""Of a file's times. Even those that are rounded to the hour have a midnight in only one of 24."""
_LEAST_ROWS = 3
_QUARTER_HOUR = 900_000_000
"""In microseconds. Every zone's midnight is a multiple of it, which is quick to test."""


def dates_zone(db: Connection, rows: str, timezone: str, clock_zone: str) -> str | None:
    """The zone at whose midnight too many of the typed rows fall for that to be their time."""
    zones = list(dict.fromkeys([timezone, clock_zone, "UTC"]))
    times = f"({rows}) where not _date_only"
    counts = ", ".join(f"count(*) filter ({at_midnight(zone)})" for zone in zones)
    [(total, *midnights)] = db.execute(
        f"select (select count(*) from {times}), {counts} "
        f"from {times} and epoch_us(timestamp) % {_QUARTER_HOUR} = 0"
    ).fetchall()
    # Our own midnight keeps its day and its instant as a date, so a short file may prove it.
    if midnights[0] == total > 0:
        return timezone
    most = max(midnights)
    return zones[midnights.index(most)] if most >= max(_LEAST_ROWS, _LEAST_SHARE * total) else None


def may_have_dates(db: Connection, rows: str, zones: Iterable[str]) -> set[int]:
    """Of several files' typed rows, the files that `dates_zone` would have to judge."""
    is_midnight = " or ".join(map(at_midnight, {*zones, "UTC"}))
    found = db.execute(
        f"""select _file from {rows} where not _date_only group by _file
        having avg(({is_midnight})::integer) >= {_LEAST_SHARE}"""
    )
    return {file_id for (file_id,) in found.fetchall()}


def at_midnight(zone: str) -> str:
    return f"timezone({literal(zone)}, timestamp)::time = '00:00'"
