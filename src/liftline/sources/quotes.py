"""Exchange rates that cannot be, or are unlikely to be, our currency per unit of the other."""

_DOLLARS_A_UNIT = {
    "USD": (1, 1),
    "EUR": (0.8, 1.6),
    "GBP": (1, 2.2),
    "CHF": (0.55, 1.5),
    **dict.fromkeys(("CAD", "AUD"), (0.45, 1.1)),
    **dict.fromkeys(("NZD", "SGD"), (0.38, 0.92)),
    **dict.fromkeys(("PLN", "RON", "MYR", "ILS", "AED", "SAR"), (0.15, 0.5)),
    "BRL": (0.08, 0.7),
    **dict.fromkeys(("SEK", "NOK", "DKK", "CNY", "HKD"), (0.07, 0.22)),
    **dict.fromkeys(("MXN", "ZAR", "CZK"), (0.02, 0.18)),
    **dict.fromkeys(("TWD", "THB", "PHP", "INR"), (0.006, 0.04)),
    "TRY": (0.004, 0.9),
    **dict.fromkeys(("JPY", "HUF"), (0.002, 0.014)),
    **dict.fromkeys(("KRW", "CLP", "COP"), (0.00015, 0.0025)),
    **dict.fromkeys(("IDR", "VND"), (0.00002, 0.00015)),
}
"""Loose bounds. A rate outside them is doubted only if a usual mistake would put it inside."""

_BY_WORTH = (("GBP",), ("EUR", "CHF"), ("USD",), ("CAD", "AUD", "SGD", "NZD"))
"""The currencies whose rates are near 1, from the dearest. Their order seldom changes by much."""
_REVERSED = 1.04


def reverses_worth(currency: str, rate: float, ours: str) -> bool:
    """Whether a rate makes the usually dearer of two currencies clearly the cheaper."""
    ranks = {code: rank for rank, codes in enumerate(_BY_WORTH) for code in codes}
    if currency not in ranks or ours not in ranks or ranks[currency] == ranks[ours]:
        return False
    return (rate if ranks[currency] > ranks[ours] else 1 / rate) > _REVERSED


def misquoted(currency: str, rate: float, ours: str) -> str | None:
    """How the rate is wrong, and what mends it."""
    if currency == ours and abs(rate - 1) > 0.001:
        return f"but that is the project's own currency. Give the rates in {ours} per unit"
    if currency not in _DOLLARS_A_UNIT or ours not in _DOLLARS_A_UNIT or currency == ours:
        return None
    (least, most), (our_least, our_most) = _DOLLARS_A_UNIT[currency], _DOLLARS_A_UNIT[ours]
    upside_down = (
        f"which is upside down: a rate is {ours} per {currency}. If all the file's rates are, "
        'add `computed: {rate: "1 / rate::double"}`'
    )
    readings = [
        (rate, None),
        (1 / rate, upside_down),
        *(
            (rate / units, f"which is the price of {units:,}. Give that of one {currency}")
            for units in (100, 1000)
        ),
    ]
    fitting = (cause for meant, cause in readings if least / our_most <= meant <= most / our_least)
    return next(fitting, None)
