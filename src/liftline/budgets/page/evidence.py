"""The body of a budget's page: the amounts to enter, then why they are what they are."""

from collections.abc import Sequence
from dataclasses import replace

from liftline.budgets.page import curves
from liftline.budgets.page.names import BADGES, STRATEGIES, STRATEGY_ORDER
from liftline.budgets.page.schedule import Schedule
from liftline.common import wording as say
from liftline.common.sql import Connection
from liftline.report.charts import PENS
from liftline.report.content import Grid, Page, section, shown_of
from liftline.report.rows import Row, Rows, SubjectRows, choose, fetch_by_subject

_EVIDENCE = {
    "randomised": "Randomised",
    "observed": "Past spend",
    "pooled": "Its group's past",
    "never_varied": "Never varied",
    "too_short": "Too little history",
    "no_revenue": "No revenue",
    "unmeasured": "Revenue unknown",
}
_ATTRIBUTED = (
    " Revenue is from your own conversions, each credited to its last paid click. Recent days "
    "include what they have still to earn."
)
_VARIED = (
    "Enter these as they are. Each has been moved up or down at random, to measure what spend "
    "causes, and together they keep the plan's total. The moves to log are under `jitter` in "
    "budget_plans.csv."
)
_MOST_CHANNELS = 50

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
    by_channel = _shares("Channel", channels.by("channel"), left, spent)
    groups = {name or "In no group": own for name, own in channels.by("channel_group").items()}
    groups = groups if channels.having("channel_group") else {}
    drawn = channels[: len(PENS)]
    note = _VARIED if days.having("jitter") else ""
    return replace(
        page,
        sections=[
            section(
                "The plan",
                _shares("Group", groups, left, spent),
                by_channel,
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
                _knowledge(channels),
                *(chart for row in drawn for chart in curves.of_channel(published, row, money)),
            ),
            section("Cautions", _warnings(published["warnings"])),
        ],
        tables=[by_channel, _totals(strategies, money.text)],
        download=left.csv_rows(),
    )


def _shares(noun: str, groups: dict[str, Rows], left: Schedule, spent: Schedule) -> Grid:
    """Days that are over would dilute the change, so it is of the days left alone."""

    def cells(name: str, own: Rows) -> list[str]:
        names = own.column("channel")
        amount, usual = (sum(filter(None, own.column(c))) for c in ("amount", "usual_spend"))
        revenue = own.having("revenue").column("revenue")
        return [
            name,
            *[spent.total(*names)] * bool(spent.units),
            *[left.total(*names), say.lift(amount / usual - 1 if usual else None)]
            * bool(left.units),
            say.amount(sum(revenue) if revenue else None, left.currency),
        ]

    rows = [cells(name, own) for name, own in list(groups.items())[:_MOST_CHANNELS]]
    everything = Rows(row for own in groups.values() for row in own)
    note = "Revenue is for the whole period." * bool(spent.units and left.units)
    note += _ATTRIBUTED * any(everything.column("attributed_by"))
    note += shown_of(len(rows), len(groups), f"{noun.lower()}s")
    columns = [noun, *["Spent"] * bool(spent.units)]
    columns += [*["To spend", "Against usual"] * bool(left.units), "Revenue"]
    return Grid(f"By {noun.lower()}", note, columns, rows, totals=cells("Total", everything))


def _knowledge(channels: Rows) -> Grid:
    rows = [
        (
            row.channel,
            say.amount(row.marginal_return),
            _lingers(row),
            _runs_on(row),
            _EVIDENCE.get(row.evidence, say.MISSING),
        )
        for row in channels[:_MOST_CHANNELS]
    ]
    note = (
        "Money moves to where, at usual spend, one more unit earns the most. Where an ad's effect "
        "lingers, the wait is for half of what it earns."
    )
    columns = ("Channel", "One more unit earns", "Half comes in", "Runs on", "Evidence")
    return Grid(
        "What the past shows", note + shown_of(len(rows), len(channels), "channels"), columns, rows
    )


def _lingers(channel: Row) -> str:
    if channel.half_life_days is None:
        return say.MISSING
    if not channel.half_life_days:
        return "Same day"
    ends = channel.half_life_low, channel.half_life_high
    doubt = f" ({say.span(*ends, '{:,.1f}'.format)})" if ends[0] != ends[1] else ""
    return f"{channel.half_life_days:,.1f} days{doubt}"


def _runs_on(channel: Row) -> str:
    if channel.running_share is None:
        return say.MISSING
    return "Every day" if channel.running_share == 1 else f"{channel.running_share:.0%} of days"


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


def _totals(strategies: Rows, money: say.Format) -> Grid:
    rows = [
        (STRATEGIES[r.strategy], BADGES[r.status].text, *map(money, (r.spend, r.revenue, r.profit)))
        for r in strategies
    ]
    return Grid(
        "This plan, then the others", "", ("Aim", "Status", "Spend", "Revenue", "Profit"), rows
    )


def _warnings(warnings: Rows) -> Grid:
    rows = [
        (row.channel or "All channels", STRATEGIES.get(row.strategy, "Every plan"), row.detail)
        for row in warnings[:_MOST_CHANNELS]
    ]
    note = shown_of(len(rows), len(warnings), "cautions")
    return Grid("What to keep in mind", note, ("Channel", "Aim", "Caution"), rows, prose=True)
