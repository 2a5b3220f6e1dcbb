"""How a click names the unit that was randomised."""

from liftline.sources.reading.mapping import as_id


def as_unit(value: str) -> str:
    """SQL. A placeholder such as `null` is no unit, and `1001.0` is the same one as `1001`.

    A table of numbers writes them so on the days when its column has a blank.
    """
    text = f"nullif(trim({value}::varchar), '')"
    is_whole = f"{text} like '%.0' and regexp_full_match({text}, '[0-9]+[.]0')"
    return f"if({is_whole}, {text}[:-3], {as_id(text)})"
