"""The body of a budget's page: the amounts to enter, then why they are what they are."""

from collections.abc import Sequence
from dataclasses import replace
from datetime import date

from liftline.budgets.page import curves
from liftline.budgets.page.channels import MOST_CHANNELS, by_channel, by_group, knowledge
from liftline.budgets.page.names import BADGES, STRATEGIES, STRATEGY_ORDER
from liftline.budgets.page.schedule import Schedule
from liftline.common import wording as say
from liftline.common.sql import Connection
from liftline.report.charts import PENS
from liftline.report.content import Grid, Page, section, shown_of
from liftline.report.rows import Rows, SubjectRows, choose, fetch_by_subject

_VARIED = (
    "Enter these as they are. Each has been moved up or down at random, to measure what spend "
    "causes, and together they keep the plan's total. The moves to log are under `jitter` in "
    "budget_plans.csv."
)

# `plan_days` is the summaries'.
_PREPARE = """
    create or replace temp table channels as
    select budget, channel, sum(revenue) as revenue, sum(amount) filter (not spent) as amount,
        sum(usual_spend) as usual_spend, avg(spend) as daily_spend, avg(revenue) as daily_revenue,
        row_number() over (partition by budget order by sum(spend) desc, channel) as place
    from plan_days semi join chosen using (budget) group by budget, channel
"""
_DRAWN = f"semi join (from channels where place <= {len(PENS)}) using (budget, channel)"
_CHOSEN = "semi join chosen using (budget)"
_QUERIES = {
    "strategies": f"from budget_strategies {_CHOSEN} order by {STRATEGY_ORDER}",
    "channels": "from channels left join budget_channels using (budget, channel) order by place",
    "days": """
        select budget, channel, day, spent, plan_days.amount, jitter
        from plan_days join channels using (budget, channel) order by place, day
    """,
    "curves": f"from budget_curves {_DRAWN} order by spend",
    "backtests": f"from budget_backtests {_DRAWN} order by day",
    "frontier": f"from budget_frontier {_CHOSEN} order by spend",
    "warnings": f"from budget_warnings {_CHOSEN} order by channel nulls first, warning, strategy",
}


def with_evidence(db: Connection, pages: Sequence[Page]) -> list[Page]:
    choose(db, "budget", {page.name: page.as_of for page in pages})
    db.execute(_PREPARE)
    published = fetch_by_subject(db, "budget", _QUERIES)
    return [_page(page, published[page.name]) for page in pages]


def _page(page: Page, published: SubjectRows) -> Page:
    days, channels, strategies = published["days"], published["channels"], published["strategies"]
    left, spent = (Schedule.of(days.where(spent=gone), page.currency) for gone in (False, True))
    money = say.money_scale(page.currency)
    totals = by_channel(channels, left, spent)
    drawn = channels[: len(PENS)]
    note = _how_to_enter(days.where(spent=False), page.as_of)
    return replace(
        page,
        sections=[
            section(
                "The plan",
                by_group(channels, left, spent),
                totals,
                left.grid("The amounts to enter", note),
                curves.spend_by_day(days, len(channels), money),
            ),
            section("Days that are over", spent.grid("Already spent", "As the spend log has it.")),
            section(
                "What other totals would earn",
                curves.frontier(published["frontier"], strategies, money),
                _strategies(strategies, money.text),
            ),
            section(
                "Each channel" if len(drawn) == len(channels) else "The largest channels",
                knowledge(channels),
                *(chart for row in drawn for chart in curves.of_channel(published, row, money)),
            ),
            section("Cautions", _warnings(published["warnings"])),
        ],
        tables=[totals, _in_brief(strategies, money.text)],
        download=left.csv_rows(),
    )


def _how_to_enter(left: Rows, today: date | None) -> str:
    sentences = []
    if today and (unlogged := [row.day for row in left if row.day <= today]):
        days = say.period(min(unlogged), max(unlogged))
        sentences.append(f"The spend log lacks {days}, which is planned as if still to come.")
    if left.having("jitter"):
        sentences.append(_VARIED)
    return " ".join(sentences)


def _strategies(strategies: Rows, money: say.Format) -> Grid:
    rows = [
        (
            STRATEGIES[row.strategy],
            BADGES[row.status],
            "" if row.profit is None else f"Profit {money(row.profit)}",
            row.reason,
        )
        for row in strategies
    ]
    return Grid("The strategies", "", ("Aim", "Status", "Result", "Plan"), rows, prose=True)


def _in_brief(strategies: Rows, money: say.Format) -> Grid:
    rows = [
        (STRATEGIES[r.strategy], BADGES[r.status].text, *map(money, (r.spend, r.revenue, r.profit)))
        for r in strategies
    ]
    columns = ("Aim", "Status", "Spend", "Revenue", "Profit")
    return Grid("This plan, then the others", "", columns, rows)


def _warnings(warnings: Rows) -> Grid:
    rows = [
        (row.channel or "All channels", STRATEGIES.get(row.strategy, "Every plan"), row.detail)
        for row in warnings[:MOST_CHANNELS]
    ]
    note = shown_of(len(rows), len(warnings), "cautions")
    return Grid("What to keep in mind", note, ("Channel", "Aim", "Caution"), rows, prose=True)
