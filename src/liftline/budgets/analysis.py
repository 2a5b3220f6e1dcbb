"""The `budget_plans` analysis."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from datetime import date

import pandas as pd

from liftline.budgets import tables
from liftline.budgets.attribution import PaidClicks, attribute
from liftline.budgets.broken_days import BrokenDays
from liftline.budgets.cautions import Caution, cautions
from liftline.budgets.channel_rows import backtest_rows, channel_rows, curve_rows
from liftline.budgets.outlook import build_outlook
from liftline.budgets.plan_rows import daily_rows, frontier_rows, summary_row
from liftline.budgets.reasons import NO_DATA
from liftline.budgets.settings import Budget
from liftline.budgets.spend_log import ChannelLog, channel_logs
from liftline.budgets.strategies import make_plan, targets
from liftline.common.errors import InputError
from liftline.engine.analysis import Analysis, Inputs, Results
from liftline.engine.screened_clicks import SCREENED_CLICKS
from liftline.sources.feeds.findings import SOURCE_DAYS


def plan_budget(
    budget: Budget,
    logs: Mapping[str, ChannelLog],
    as_of: date,
    currency: str | None = None,
    about_logs: Sequence[Caution] = (),
) -> Results:
    """Every table of one budget, from the channels' logs up to `as_of`."""
    outlook = build_outlook(budget, logs, as_of)
    if outlook is None:
        return _without_plan(budget, "no_data", NO_DATA)
    outlook = replace(outlook, currency=currency)
    plans = [make_plan(outlook, strategy, target) for strategy, target in targets(budget).items()]
    summaries = [
        head | summary_row(outlook, plan, plans)
        for head, plan in zip(_heads(budget), plans, strict=True)
    ]
    return {
        tables.PLANS: pd.concat([daily_rows(outlook, plan) for plan in plans], ignore_index=True),
        tables.STRATEGIES: pd.DataFrame(summaries).assign(currency=currency),
        tables.WARNINGS: pd.DataFrame([*about_logs, *cautions(outlook, plans, as_of)]),
        tables.CHANNELS: pd.DataFrame(channel_rows(outlook)),
        tables.FRONTIER: frontier_rows(outlook, plans),
        tables.CURVES: pd.DataFrame(curve_rows(outlook)),
        tables.BACKTESTS: pd.DataFrame(backtest_rows(outlook)),
    }


def _heads(budget: Budget) -> list[dict[str, object]]:
    return [
        {"strategy": strategy, "target": target, "start": budget.start, "end": budget.end}
        for strategy, target in targets(budget).items()
    ]


def _without_plan(budget: Budget, status: str, reason: str) -> Results:
    return {tables.STRATEGIES: pd.DataFrame(_heads(budget)).assign(status=status, reason=reason)}


def _run(budget: Budget, inputs: Inputs) -> Results:
    file = f"budgets/{budget.name}.yaml"
    if not inputs.project.settings.sources.spend:
        raise InputError(f"{file}: liftline.yaml declares no `spend` source")
    broken = BrokenDays(budget, inputs)
    if fault := broken.fault():
        warnings = pd.DataFrame([Caution("feed_break", fault)])
        return {**_without_plan(budget, "invalid", fault), tables.WARNINGS: warnings}
    spend = inputs.db.table("spend").order("date, channel").df()
    if spend["cost"].isna().any():
        row = next(spend[spend["cost"].isna()].itertuples())
        raise InputError(
            f"{file}: the cost of '{row.channel}' on {row.date:%Y-%m-%d} is in a currency that has "
            "no exchange rate; set `currency` and `sources.exchange_rates` in liftline.yaml"
        )
    logs = channel_logs(spend, broken.of("spend"))
    about_logs = []
    if logs and budget.attribute_by:
        paid = PaidClicks(budget, inputs)
        logs, about_logs = attribute(paid, logs), paid.cautions()
    elif logs and spend["revenue"].isna().all():
        raise InputError(
            f"{file}: the spend log has no revenue; give it that column, or set `attribute_by` "
            "to the click attribute that names the channel"
        )
    return plan_budget(budget, logs, inputs.days[-1], inputs.currency("spend"), about_logs)


BUDGET_PLANS = Analysis(
    name="budget_plans",
    description="Response curves for each channel, and the best spend by day under each strategy.",
    folder="budgets",
    tables=(
        tables.PLANS,
        tables.STRATEGIES,
        tables.WARNINGS,
        tables.CHANNELS,
        tables.FRONTIER,
        tables.CURVES,
        tables.BACKTESTS,
    ),
    run=_run,
    reads=("spend", *SCREENED_CLICKS, "conversions", "identities", SOURCE_DAYS),
)
