"""How a click names the unit that was randomised."""

from liftline.sources.reading.mapping import as_id


def as_unit(value: str) -> str:
    """SQL. A placeholder such as `null` is no unit, and `1001.0` is the same one as `1001`.

    A table of numbers writes them so on the days when its column has a blank.
    """
    return as_id(f"nullif(trim({value}::varchar), '')")
