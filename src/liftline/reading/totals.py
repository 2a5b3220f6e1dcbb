"""Tells the total rows of a report from its data."""

import re

from liftline.sql import literal

_WORDS = (
    r"(grand |sub-? ?)?totals?|totale|totaal|sum|summe|gesamt(summe|ergebnis)?|total général"
    r"|合計|総計|小計|总计|合计|총? ?합계|총계|소계"
)
TOTAL = re.compile(rf"(?i)({_WORDS})( ?[:：(（].*| - .*)?")
"""A cell that labels a total: `Total` or `Total: Account`, but not the campaign `Total Wine`."""


def is_total_label(text: str) -> str:
    return f"coalesce(regexp_full_match({text}, {literal(TOTAL.pattern)}), false)"


def holds_total_label(text: str) -> str:
    """Looser, for a cell that should have held a date."""
    return f"coalesce(regexp_matches({text}, {literal(rf'(?i)^({_WORDS})')}), false)"
