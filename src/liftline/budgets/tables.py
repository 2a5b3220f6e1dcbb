"""The tables that a budget publishes."""

from liftline.common.tables import count, day, flag, number, result_table, text

_STRATEGY = text("fixed_total, max_profit, break_even, target_revenue or target_roas.")
_CHANNEL = text("The channel, as the spend log names it.")
_REVENUE = {
    "revenue": number("Expected revenue."),
    "revenue_low": number("The lower end of its interval."),
    "revenue_high": number("The upper end of its interval."),
}
_RETURNS = {
    "spend": number("The whole period's spend, with what is already spent."),
    **_REVENUE,
    "profit": number("Revenue times the margin, less spend."),
    "profit_low": number("The lower end of its interval."),
    "profit_high": number("The upper end of its interval."),
    "roas": number("Revenue per unit of spend."),
    "roas_low": number("The lower end of its interval."),
    "roas_high": number("The upper end of its interval."),
    "marginal_return": number("The revenue from one more unit of spend, spread as the plan is."),
}
_ERRORS = {
    "model_error": number("The backtest's absolute errors, as a share of revenue."),
    "ratio_error": number("The same for a forecast by the last 28 days' revenue per unit spent."),
}

PLANS = result_table(
    "budget_plans",
    "One row for each strategy, day and channel: what to spend, and what it should earn.",
    "budget",
    strategy=_STRATEGY,
    day=day("A day of the budget's period."),
    channel=_CHANNEL,
    spend=number("What to spend; on a day gone, what was spent."),
    **_REVENUE,
    spent=flag("The log already covers the day. Its revenue is the logged one, once settled."),
    usual_spend=number("What the channel would spend on such a day, on average, as it runs now."),
    marginal_return=number("The revenue from one more unit of spend here."),
    bound=text("`lower` or `upper` where a bound holds the spend; `held` without a curve."),
    jitter=number("With the `jitter` setting: the random move. Log it as the column `jitter`."),
    jittered_spend=number("The spend after that move, rescaled to the plan's total."),
)

STRATEGIES = result_table(
    "budget_strategies",
    "One row for each strategy: its totals, how far to trust them, and why.",
    "budget",
    strategy=_STRATEGY,
    status=text(
        "ok, held_back (by bounds), unreachable, overspent, ended, "
        "no_data or invalid (a feed is broken)."
    ),
    reason=text("The plan in plain words."),
    start=day("The period's first day."),
    end=day("The period's last day."),
    target=number("The total, revenue or ROAS that was asked for."),
    **_RETURNS,
    already_spent=number("The part of the spend that the log already shows."),
    usual_spend=number("The period's spend if nothing changed."),
    usual_revenue=number("The revenue that this would earn."),
    reallocation_gain=number("Revenue over that of the same total spent in the usual pattern."),
    reallocation_gain_low=number("The lower end of its interval."),
    reallocation_gain_high=number("The upper end of its interval."),
    keep_usual_split=flag("No other split can be expected to earn more, so the plan keeps it."),
    step_to_test=flag("The total changes, and no logged jitter shows what that would cause."),
    **_ERRORS,
    currency=text("Of every amount, if the settings or the spend log name one."),
)

WARNINGS = result_table(
    "budget_warnings",
    "One row for each caution about a budget, a strategy or a channel.",
    "budget",
    strategy=text("NULL where it concerns all."),
    channel=text("NULL where it concerns all."),
    warning=text("Its kind, such as extrapolation, never_varied or incomplete_revenue."),
    detail=text("What it means, and what to do."),
)

CHANNELS = result_table(
    "budget_channels",
    "One row for each planned channel: what its history can bear.",
    "budget",
    channel=_CHANNEL,
    channel_group=text("Its group, if it has one."),
    evidence=text(
        "randomised, observed, pooled (with its group), never_varied, too_short, no_revenue or "
        "unmeasured."
    ),
    attributed_by=text("The click attribute, where revenue is from your own conversions."),
    history_from=day("The first day used."),
    settled_to=day("The last day whose revenue was used."),
    period_days=count("The days that a row of the log covers: 7 for weekly data."),
    markets=text("The markets in which it earns, where the log has several."),
    variation=number("The standard deviation of log spend about what was usual."),
    running_share=number("The share of the period's days on which it would usually run."),
    elasticity=number("The gain in revenue, in percent, from 1% more than usual spend."),
    elasticity_low=number("The lower end of its interval."),
    elasticity_high=number("The upper end of its interval."),
    marginal_return=number("The revenue from one more unit, at usual spend."),
    marginal_low=number("The lower end of its interval."),
    marginal_high=number("The upper end of its interval."),
    half_life_days=number("Days until half of what spend earns has come in; 0 if none lingers."),
    half_life_low=number("The lower end of its interval."),
    half_life_high=number("The upper end of its interval."),
    **_ERRORS,
)

FRONTIER = result_table(
    "budget_frontier",
    "One row for each of a range of totals: what its best split would earn.",
    "budget",
    **_RETURNS,
    extrapolated=flag("Much of the spend is at daily levels that the log has never shown."),
)

CURVES = result_table(
    "budget_curves",
    "One row for each channel and level of spend: its response on the period's average day.",
    "budget",
    channel=_CHANNEL,
    spend=number("Mean daily spend."),
    **_REVENUE,
    marginal_return=number("The revenue from one more unit of spend."),
    usual=flag("This is the usual spend."),
    extrapolated=flag("The log has never shown a day's spend so high, or so low."),
)

BACKTESTS = result_table(
    "budget_backtests",
    "One row for each channel and held-out day (or week): two forecasts, and what happened.",
    "budget",
    channel=_CHANNEL,
    trained_to=day("Neither forecast has seen revenue after this day."),
    day=day("The day, or the first of the week."),
    spend=number("What was spent. Both forecasts know it."),
    actual=number("The logged revenue."),
    model=number("The model's forecast."),
    ratio=number("Spend times the revenue per unit spent of the 28 days to `trained_to`."),
)
