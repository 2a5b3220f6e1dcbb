"""A budget's charts: spend by day, and what spend earns."""

from liftline.budgets.page.names import STRATEGIES
from liftline.common import wording as say
from liftline.report import charts
from liftline.report.charts import BLUE, GREY, ORANGE, PENS
from liftline.report.content import Chart, shown_of
from liftline.report.rows import Row, Rows, SubjectRows


def spend_by_day(days: Rows, channels: int, money: say.Scale) -> Chart:
    traces = [
        charts.line(channel, rows.column("day"), rows.column("amount"), pen)
        for (channel, rows), pen in zip(days.by("channel").items(), PENS, strict=False)
    ]
    gone = days.where(spent=True).column("day")
    shapes = [charts.shade(min(gone), max(gone), "Spent")] if gone else []
    x, y = charts.days_axis(days.column("day")), charts.axis(money, rangemode="tozero")
    plot = charts.plot(traces, x, y, showlegend=True, shapes=shapes)
    return Chart("Spend by day", shown_of(len(traces), channels, "channels"), plot, wide=True)


def frontier(totals: Rows, strategies: Rows, money: say.Scale) -> Chart:
    plan = strategies[0]
    traces = [
        *_response(totals, money),
        charts.marker("As usual", plan.usual_spend, plan.usual_revenue, GREY),
        *(
            charts.marker(STRATEGIES[row.strategy], row.spend, row.revenue, pen)
            for row, pen in zip(strategies, PENS[1:], strict=False)
        ),
    ]
    x, y = charts.axis(money, "Total spend", nticks=5), charts.axis(money, "Revenue")
    return Chart(
        "Revenue at each total",
        "The line is dotted at levels of spend that the log has never shown. A plan lies below "
        "it where limits keep each day near its usual spend.",
        charts.plot(traces if totals else [], x, y, hovermode="closest", height=380),
        wide=True,
    )


def of_channel(published: SubjectRows, channel: Row, money: say.Scale) -> tuple[Chart, Chart]:
    curve, tests = (
        published[name].where(channel=channel.channel) for name in ("curves", "backtests")
    )
    return _curve(curve, channel, money), _backtest(tests, channel, money)


def _response(rows: Rows, money: say.Scale) -> list[charts.Trace]:
    spend, revenue = rows.column("spend"), rows.column("revenue")
    ends = rows.column("revenue_low"), rows.column("revenue_high")
    seen = [None if row.extrapolated else row.revenue for row in rows]
    style = {"showlegend": False, "mode": "lines"}
    return [
        charts.band(spend, *ends),
        charts.line("Revenue", spend, revenue, BLUE._replace(dash="dot"), **style)
        | charts.with_ranges(*ends, money),
        charts.line("Revenue", spend, seen, BLUE, hoverinfo="skip", **style),
    ]


def _curve(curve: Rows, channel: Row, money: say.Scale) -> Chart:
    traces = [
        *_response(curve, money),
        *(charts.marker("Usual", r.spend, r.revenue, GREY) for r in curve.where(usual=True)),
        charts.marker("Planned", channel.daily_spend, channel.daily_revenue, ORANGE),
    ]
    x, y = charts.axis(money, "Spend a day", nticks=5), charts.axis(money, "Revenue a day")
    return Chart(
        f"{channel.channel}: what spend earns",
        "On an average day of the period. Where the curve flattens, more spend adds little.",
        charts.plot(traces if curve else [], x, y, hovermode="closest"),
    )


def _backtest(rows: Rows, channel: Row, money: say.Scale) -> Chart:
    lines = (
        ("Actual", "actual", BLUE),
        ("Liftline", "model", ORANGE),
        ("Recent ROAS", "ratio", GREY),
    )
    days = rows.column("day")
    traces = [charts.line(name, days, rows.column(column), pen) for name, column, pen in lines]
    return Chart(
        f"{channel.channel}: forecasts of past revenue",
        f"On days that it had not seen, Liftline was off by {say.share(channel.model_error)}; "
        f"a forecast from recent ROAS, by {say.share(channel.ratio_error)}.",
        charts.plot(traces, charts.days_axis(days), charts.axis(money, rangemode="tozero")),
    )
