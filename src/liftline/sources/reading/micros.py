"""Costs in millionths, which Google's API gives, and its sample script heads `Cost`."""

from liftline.sources.reading.mapping import Mapper, Value
from liftline.sources.reading.numbers import plain_number
from liftline.sources.reading.rows import Request, Rows

_MILLION = 1_000_000
_SMALL_UNITS = ("JPY", "KRW", "IDR", "VND", "COP", "CLP", "HUF", "ARS", "NGN", "PKR", "UZS", "KZT")
"""Currencies in which a day of a campaign may cost a million, with no decimals."""
_BOUNDS = {"revenue": (100, 100_000), "clicks": (10_000, 300_000)}
"""The cost for each unit of these: below the first it is whole, and above the second in micros."""


def cost_in_units(request: Request, rows: Rows, ours: dict[str, Value]) -> Value:
    cost = ours["cost"]
    columns = ours | {"clicks": Mapper(request, rows).column("clicks")}
    numbers = {
        name: plain_number(value.text) if (value := columns.get(name)) else "0"
        for name in ("cost", *_BOUNDS)
    }
    cells = [f"{sql} as {name}" for name, sql in numbers.items()]
    cells += [f"{cost.text} as text", f"{ours.get('currency', Value('null')).text} as code"]
    [(is_whole, most, code, *ratios)] = request.db.execute(
        f"""
        select bool_and(regexp_full_match(text, '\\d+|-+')), max(cost), upper(min(code)::varchar),
            sum(cost) / nullif(sum(revenue), 0), sum(cost) / nullif(sum(clicks), 0)
        from ({rows.select(", ".join(cells))})
        """
    ).fetchall()
    signs = [
        ratio > high
        for ratio, (low, high) in zip(ratios, _BOUNDS.values(), strict=True)
        if ratio and not low <= ratio <= high
    ]
    # A conversion may be valued at 1, so in a small unit a low revenue proves nothing.
    is_large = is_whole and (most or 0) >= _MILLION * (1000 if code in _SMALL_UNITS else 1)
    is_dear = is_whole and code not in _SMALL_UNITS and (ratios[1] or 0) > _BOUNDS["clicks"][1]
    if not (is_large or is_dear) or not all(signs):
        return cost
    if signs:
        return Value(f"({numbers['cost']} / {_MILLION})", "DOUBLE", column=cost.column)
    raise request.refusal(
        f"the costs are whole numbers of up to {most:,.0f}, so they may be in micros. If they are, "
        'add `computed: {cost: "cost::double / 1e6"}`; if not, `columns: {cost: Cost}`'
    )
