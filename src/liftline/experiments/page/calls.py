"""Each decision as a badge and as something to do."""

import re

from liftline.report.content import Badge

BADGES = {
    "ship": Badge("good", "Winner"),
    "keep_control": Badge("neutral", "No winner"),
    "continue": Badge("waiting", "Undecided"),
    "invalid": Badge("fail", "Invalid"),
}
_ACTIONS = {
    "ship": "Ship {}",
    "keep_control": "Keep {}",
    "continue": "Keep running",
    "invalid": "Do not act on these results",
}


def action(decision: str, variant: str | None) -> str:
    return _ACTIONS[decision].format(variant)


def without_action(action: str, reason: str) -> str:
    """The heading has said it. Only Liftline's own words are capitalised, never a name."""
    opening = rf"\A{re.escape(action)}(?:[.:] |, (?=as decided))((?:there|the|it|no|as) )?"
    return re.sub(opening, lambda match: (match[1] or "").capitalize(), reason)
