"""Costs in millionths, which Google's API gives, and its sample script heads `Cost`."""

from collections.abc import Mapping

from liftline.sources.reading.mapping import ABSENT, Mapper, Value
from liftline.sources.reading.numbers import bare_digits, plain_number
from liftline.sources.reading.rows import Request, Rows

_MILLION = 1_000_000
_SMALL_UNITS = ("JPY", "KRW", "IDR", "VND", "COP", "CLP", "HUF", "ARS", "NGN", "PKR", "UZS", "KZT")
"""Currencies in which a day of a campaign may cost a million, with no decimals."""
_BY_REVENUE, _BY_CLICKS = (100, 100_000), (10_000, 300_000)
"""The cost for each unit of these: below the first it is whole, and above the second in micros."""
_DEAREST_CLICK, _DEAREST_IN_SMALL_UNITS = 10_000, 3_000_000
"""Where the currency is known, a click that costs more is in micros, however small the total."""


def cost_in_units(request: Request, rows: Rows, ours: Mapping[str, Value]) -> Value:
    cost, clicks = ours["cost"], Mapper(request, rows).column("clicks") or ABSENT
    cells = {
        "text": cost.text,
        "cost": _whole_number(cost.text),
        "clicks": _whole_number(clicks.text),
        "revenue": plain_number(ours.get("revenue", ABSENT).text),
        "code": ours.get("currency", ABSENT).text,
    }
    [(is_whole, is_bare, most, code, by_revenue, by_clicks)] = request.db.execute(
        rf"""
        select bool_and(cost is not null), bool_and(regexp_full_match(text, '\d+')), max(cost),
            upper(min(code)),
            sum(cost) / nullif(sum(revenue), 0), sum(cost) / nullif(sum(clicks), 0)
        from ({rows.select(", ".join(f"{sql} as {name}" for name, sql in cells.items()))})
        where regexp_matches(text, '\d')
        """
    ).fetchall()
    dearest = _DEAREST_IN_SMALL_UNITS if code in _SMALL_UNITS else _DEAREST_CLICK
    is_dear = (by_clicks or 0) > (dearest if code else _BY_CLICKS[1])
    signs = [True] * is_dear + [
        ratio > high
        for ratio, (low, high) in ((by_revenue, _BY_REVENUE), (by_clicks, _BY_CLICKS))
        if ratio and not low <= ratio <= high
    ]
    # A conversion may be valued at 1, so in a small unit a low revenue proves nothing.
    is_large = (most or 0) >= _MILLION * (1000 if code in _SMALL_UNITS else 1)
    if not (is_whole and (is_large or is_dear) and all(signs) and (signs or is_bare)):
        return cost
    if signs:
        return Value(f"({cells['cost']} / {_MILLION})", "DOUBLE", column=cost.column)
    raise request.refusal(
        f"the costs are whole numbers of up to {most:,.0f}, so they may be in micros. If they are, "
        'add `computed: {cost: "cost::double / 1e6"}`; if not, `columns: {cost: Cost}`'
    )


def _whole_number(text: str) -> str:
    """Also as a spreadsheet saves it: with its thousands set off, or with `.00`."""
    digits = rf"regexp_replace({bare_digits(text)}, '[.,]00?$', '')"
    is_whole = rf"regexp_full_match({digits}, '\d+|\d{{1,3}}(\D\d{{3}})+')"
    return rf"if({is_whole}, try_cast(regexp_replace({digits}, '\D', '', 'g') as double), null)"
