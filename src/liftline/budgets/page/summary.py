"""The head of a budget's page: what to spend on the days that are left, and what it should earn."""

from liftline.budgets.page.names import BADGES, STRATEGY_ORDER
from liftline.common import wording as say
from liftline.common.sql import Connection
from liftline.report.content import About, Figure, Notice, Page, Quote, quotes
from liftline.report.rows import Row, Rows, SubjectRows, fetch_by_subject

_CLOSED = {
    "no_data": "Nothing to plan from yet",
    "invalid": "Mend the data before planning",
    "ended": "The period is over",
    "overspent": "Stop spending",
}
_CAUTIONS = {
    "jitter_disagrees": "Unexplained later effects",
    "stale_log": "Old spend log",
    "backtest_lost": "Weak forecast",
    "no_backtest": "Untested forecast",
}
_MOST_NOTICES = 5
_WORTH_NAMING = 0.02

_PREPARE = f"""
    create or replace temp table plans as
    from budget_strategies
    qualify row_number() over (partition by budget order by {STRATEGY_ORDER}) = 1;

    create or replace temp view plan_days as
    select *, coalesce(jittered_spend, spend) as amount
    from budget_plans semi join plans using (budget, strategy);
"""
_QUERIES = {
    "plan": "from plans order by budget",
    "days_left": """
        select budget, channel, min(day) as first_day, sum(amount) as amount,
            sum(usual_spend) as usual_spend
        from plan_days where not spent group by all order by sum(amount - usual_spend) desc, channel
    """,
    "warnings": "from budget_warnings order by channel nulls first, warning, strategy",
}


def budget_summaries(db: Connection) -> list[Page]:
    db.execute(_PREPARE)
    return [_summary(published) for published in fetch_by_subject(db, "budget", _QUERIES).values()]


def _summary(published: SubjectRows) -> Page:
    [plan], left = published["plan"], published["days_left"]
    is_open, is_over = plan.status not in _CLOSED, plan.status == "ended"
    return Page(
        *("budget", plan.budget, plan.as_of, BADGES[plan.status], _action(plan, left)),
        reason=_reason(plan, left) if is_open else plan.reason,
        figures=_figures(plan),
        notices=_notices(published["warnings"], plan) if is_open else [],
        stage="finished" if is_over else "act",
        call=plan.strategy if is_open else plan.status,
        about=About(say.period(plan.start, plan.end)),
        currency=plan.currency,
        quotes=_quotes(plan),
        is_settled=is_over,
    )


def _action(plan: Row, left: Rows) -> str:
    if plan.status in _CLOSED:
        return _CLOSED[plan.status]
    first = min(left.column("first_day"), default=plan.start)
    spent = plan.already_spent or 0
    amount = "the remaining " * bool(spent) + say.amount(plan.spend - spent, plan.currency)
    split = ", and keep the usual split" * bool(plan.keep_usual_split)
    return f"Spend {amount} from {say.period(first, plan.end)}{split}"


def _reason(plan: Row, left: Rows) -> str:
    """The plan's own first sentence is the heading's."""
    spent, total = (say.amount(value, plan.currency) for value in (plan.already_spent, plan.spend))
    sentences = [
        f"With the {spent} already spent, that makes {total}." * bool(plan.already_spent),
        "" if plan.keep_usual_split else _moves(plan, left),
        plan.reason.partition(". ")[2],
    ]
    return " ".join(filter(None, sentences))


def _moves(plan: Row, left: Rows) -> str:
    """The two channels whose money moves the most, the gainer first."""
    running = [row for row in left if row.usual_spend]
    if len(running) < 2:
        return ""
    most = sorted(running, key=lambda row: abs(row.amount - row.usual_spend))[-2:]
    changes = {row.channel: row.amount / row.usual_spend - 1 for row in running if row in most}
    moves = [
        f"{name} gets {abs(change):.0%} {'more' if change > 0 else 'less'}"
        for name, change in changes.items()
        if abs(change) >= _WORTH_NAMING
    ]
    when = " on the days left" * bool(plan.already_spent)
    return f"Against usual spend{when}, {' and '.join(moves)}." if moves else ""


def _with_ends(plan: Row, column: str) -> tuple[float | None, float | None, float | None]:
    return getattr(plan, column), getattr(plan, f"{column}_low"), getattr(plan, f"{column}_high")


def _figures(plan: Row) -> list[Figure]:
    money, gain = say.money_scale(plan.currency).text, say.gain_scale(plan.currency).text
    shown = [
        ("Revenue" if plan.status == "ended" else "Expected revenue", "revenue", money),
        ("Profit after ad spend", "profit", money),
        ("Revenue per unit spent", "roas", say.amount),
    ]
    if (plan.reallocation_gain or 0) > 0 and not plan.keep_usual_split:
        shown.insert(1, ("Revenue gained by this split", "reallocation_gain", gain))
    figures = []
    for label, column, form in shown:
        value, low, high = _with_ends(plan, column)
        if value is not None:
            text = say.UNCLEAR if form is gain and (low or 0) < 0 else form(value)
            figures.append(Figure(label, text, say.plausibly(low, high, form)))
    return figures


def _quotes(plan: Row) -> list[Quote]:
    money, gain = say.money_scale(plan.currency).text, say.gain_scale(plan.currency).text
    found = quotes(money, "Spend", plan.spend, None, None)
    found += quotes(money, "Expected revenue", *_with_ends(plan, "revenue"))
    # A day gone is a day less to gain from, so only the gain of a period to come compares.
    if not plan.already_spent:
        found += quotes(gain, "The gain from this split", *_with_ends(plan, "reallocation_gain"))
    return found


def _notices(warnings: Rows, plan: Row) -> list[Notice]:
    """One of each kind; the page ends with all of them."""
    relevant = Rows(row for row in warnings if row.strategy in (None, plan.strategy))
    notices = []
    for kind, (first, *rest) in relevant.by("warning").items():
        title = _CAUTIONS.get(kind, say.words(kind)) + f": {first.channel}" * bool(first.channel)
        notices.append(Notice("warn", title + f" and {len(rest)} more" * bool(rest), first.detail))
    return notices[:_MOST_NOTICES]
