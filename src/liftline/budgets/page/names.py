"""What a budget's strategies and statuses are called."""

from liftline.common.sql import literals
from liftline.report.content import Badge

STRATEGIES = {
    "fixed_total": "Your total",
    "target_revenue": "Revenue target",
    "target_roas": "ROAS target",
    "max_profit": "Most profit",
    "break_even": "Break even",
}
"""The first that a budget has is its plan: what was asked for comes before what was not."""
STRATEGY_ORDER = f"list_position({literals(STRATEGIES)}, strategy)"

BADGES = {
    "ok": Badge("good", "Plan ready"),
    "held_back": Badge("good", "Plan ready"),
    "unreachable": Badge("warn", "Out of reach"),
    "overspent": Badge("fail", "Overspent"),
    "ended": Badge("neutral", "Ended"),
    "no_data": Badge("waiting", "No data"),
    "invalid": Badge("fail", "Broken data"),
}
