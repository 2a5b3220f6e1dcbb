"""Currencies as people write them."""

import re

NO_RATE = (
    "Some revenue is in another currency, with no exchange rate. "
    "Set `currency` and `sources.exchange_rates`."
)

_DOLLARS = {"USD", "CAD", "AUD", "NZD", "SGD", "HKD", "TWD", "MXN", "ARS", "CLP", "COP", "BRL"}
_CODES = _DOLLARS | {
    *("EUR", "GBP", "CHF", "SEK", "NOK", "DKK", "PLN", "CZK", "HUF", "RON", "TRY", "UAH", "RUB"),
    *("JPY", "KRW", "CNY", "INR", "IDR", "THB", "VND", "MYR", "PHP", "ILS", "AED", "SAR", "ZAR"),
}
_SIGNS = {
    "€": "EUR",
    "£": "GBP",
    "₹": "INR",
    "₩": "KRW",
    "원": "KRW",
    "円": "JPY",
    "元": "CNY",
    "US$": "USD",
    "C$": "CAD",
    "CA$": "CAD",
    "A$": "AUD",
    "AU$": "AUD",
    "NZ$": "NZD",
    "R$": "BRL",
    "HK$": "HKD",
    "S$": "SGD",
    "NT$": "TWD",
    "MX$": "MXN",
    "ZŁ": "PLN",
    "JP¥": "JPY",
    "CN¥": "CNY",
    "฿": "THB",
    "₫": "VND",
    "₺": "TRY",
    "₪": "ILS",
}
_SHARED_SIGNS = {
    "$": ("USD", _DOLLARS),
    **dict.fromkeys("¥￥", ("JPY", {"CNY"})),
    "\\": ("JPY", {"KRW"}),  # What the yen and won signs become in CP932 and CP949.
    **dict.fromkeys(("KR", "KR."), ("SEK", {"NOK", "DKK"})),
}


def currency_code(text: str) -> str:
    if not re.fullmatch("[A-Za-z]{3}", text):
        raise ValueError(f"'{text}' is no currency code; use three letters, such as USD")
    return text.upper()


def code_of(written: str, ours: str | None = None) -> str:
    """A sign that several currencies share is ours if it can be, and else the commonest."""
    text = written.upper()
    usual, others = _SHARED_SIGNS.get(text, (_SIGNS.get(text, text), set()))
    return ours if ours and ours in others else usual


def named_in(column: str) -> str | None:
    """The currency that a name such as `amount_usd` or `Cost (JPY)` ends in."""
    words = re.findall(r"[^\W_]+|[€£]", column)
    code = code_of(words[-1]) if len(words) > 1 else None
    return code if code in _CODES else None
