"""The body of a study's page: why its figure can or cannot be believed."""

from collections.abc import Sequence
from dataclasses import replace

from liftline.common import wording as say
from liftline.common.sql import Connection
from liftline.report import charts
from liftline.report.charts import BLUE, GREY, Point
from liftline.report.content import (
    MOST_ROWS,
    STATUSES,
    Chart,
    Grid,
    Page,
    Section,
    check_grid,
    section,
    shown_of,
)
from liftline.report.rows import Row, Rows, SubjectRows, choose, fetch_by_subject
from liftline.studies.page import panel_charts
from liftline.studies.page.counterfactual_charts import counterfactual_charts
from liftline.studies.page.summary import MOST_ARMS, badge

_MOST_POINTS = 12

_OVER_TIME = ("counterfactual", "synthetic_control")
_CHOSEN = "semi join chosen using (study)"
# A failed placebo widens the verdict's interval. That one is then shown wherever its method is.
_WIDENING = f"""(
    select study, arm, method, coalesce(own.ci_low - verdicts.ci_low, 0) as widening
    from verdicts join causal_estimates as own using (study, arm, method) {_CHOSEN}
)"""
_QUERIES = {
    "verdicts": f"from verdicts {_CHOSEN} order by treated desc, arm",
    "methods": f"""
        select * replace (
            ci_low - coalesce(widening, 0) as ci_low, ci_high + coalesce(widening, 0) as ci_high
        )
        from causal_estimates {_CHOSEN} left join {_WIDENING} using (study, arm, method)
        order by quoted desc, method
    """,
    "series": f"""
        select * replace (
            cumulative_low - coalesce(widening, 0) * (period + 1) as cumulative_low,
            cumulative_high + coalesce(widening, 0) * (period + 1) as cumulative_high
        )
        from study_series {_CHOSEN} left join (
            from {_WIDENING} where method in {_OVER_TIME}
        ) using (study, arm)
        order by period
    """,
    "diagnostics": f"from study_diagnostics {_CHOSEN} order by check_name",
    "placebos": f"from study_placebos {_CHOSEN} order by method, placebo",
    "overlap": f"from study_overlap {_CHOSEN} order by propensity_low",
    "balance": f"from study_balance {_CHOSEN} order by abs(before) desc, feature",
    "units": f"from study_panel_units {_CHOSEN} order by lift desc, estimate desc, unit_id",
    "segments": f"""
        from study_segments {_CHOSEN}
        order by bool_or(stands_out) over (partition by study, arm, segment) desc, segment,
            level like 'up to %' desc, try_cast(split_part(level, ' ', 1) as double), level
    """,
}
_METHODS = {
    "did": "Difference in differences",
    "doubly_robust": "Doubly robust",
    "x_learner": "X-Learner",
    "counterfactual": "Forecast",
    "synthetic_control": "Synthetic control",
}


def with_evidence(db: Connection, pages: Sequence[Page]) -> list[Page]:
    choose(db, "study", {page.name: page.as_of for page in pages})
    published = fetch_by_subject(db, "study", _QUERIES)
    return [_page(page, published[page.name]) for page in pages]


def _page(page: Page, published: SubjectRows) -> Page:
    verdicts = published["verdicts"]
    tables = [_estimates(published), panel_charts.every_unit(published["units"])]
    if len(verdicts) == 1:
        return replace(page, sections=_sections(published, verdicts[0], ""), tables=tables)
    rows = [(row.arm, badge(row), row.reason) for row in verdicts[:MOST_ROWS]]
    note = shown_of(min(len(verdicts), MOST_ARMS), len(verdicts), "arms in detail, the largest")
    grid = Grid("Verdicts", note, ("Arm", "Verdict", "Reason"), rows, prose=True)
    sections = [section("Each arm against the untreated", grid)]
    for verdict in verdicts[:MOST_ARMS]:
        own = {name: rows.where(arm=verdict.arm) for name, rows in published.items()}
        sections += _sections(own, verdict, f"{verdict.arm}: ")
    return replace(page, sections=sections, tables=tables)


def _sections(published: SubjectRows, verdict: Row, prefix: str) -> list[Section]:
    event = "the campaign" if verdict.kind == "campaign" else "the change"
    unit, units = verdict.measure, published["units"]
    level, change = say.money_scale(verdict.currency), say.gain_scale(verdict.currency)
    source = "" if verdict.method in _OVER_TIME else ", by a second method"
    sections = [
        section(
            f"The effect over time{source}",
            *counterfactual_charts(published["series"], event, unit, level, change),
        ),
        section(
            "How large is it?",
            _methods(published["methods"], unit, change),
            panel_charts.treated_units(units, unit),
            _segments(published["segments"], unit, change),
        ),
        section(
            "Is the comparison fair?",
            panel_charts.donor_weights(units),
            panel_charts.unit_placebos(units),
            _overlap(published["overlap"]),
            _balance(published["balance"]),
            check_grid("Checks on the data", published["diagnostics"]),
            _placebos(published["placebos"], change.text),
        ),
    ]
    return [Section(prefix + title, blocks) for title, blocks in sections]


def _method(row: Row) -> str:
    return _METHODS[row.method] + " (quoted)" * bool(row.quoted)


def _estimates(published: SubjectRows) -> Grid:
    first = published["verdicts"][0]
    form = say.gain_scale(first.currency).text
    rows = [
        (row.arm, _method(row), form(row.estimate), say.span(row.ci_low, row.ci_high, form))
        for verdict in published["verdicts"]
        for row in published["methods"].where(arm=verdict.arm).having("estimate")
    ]
    return Grid(
        f"The effect on {first.measure}", "", ("Arm", "Method", "Effect", "Plausibly"), rows
    )


def _methods(methods: Rows, unit: str, change: say.Scale) -> Chart:
    points = [
        Point(
            _method(row),
            *(row.estimate, row.ci_low, row.ci_high),
            pen=BLUE if row.quoted else GREY,
        )
        for row in methods.having("estimate")
    ]
    plot = charts.intervals(points, change, unit)
    if len(points) == 1:
        return Chart("The effect, and its plausible range", "", plot)
    note = "Each rests on different assumptions, so agreement is reassuring."
    return Chart("The methods side by side", note, plot)


def _segments(segments: Rows, unit: str, change: say.Scale) -> Chart:
    points = [
        Point(
            f"{row.segment}: {row.level}",
            *(row.estimate, row.ci_low, row.ci_high),
            pen=charts.ORANGE if row.stands_out else BLUE,
        )
        for row in segments[:_MOST_POINTS]
    ]
    note = "No segment differs from the rest by more than chance."
    if segments.where(stands_out=True):
        note = "A diamond marks a segment that differs from the rest by more than chance."
    note += shown_of(len(points), len(segments), "segments")
    return Chart("By segment", note, charts.intervals(points, change, unit))


def _overlap(bands: Rows) -> Chart:
    middles = [(row.propensity_low + row.propensity_high) / 2 for row in bands]
    traces = [
        charts.line("Treated", middles, bands.column("treated_share")),
        charts.line("Untreated", middles, bands.column("control_share"), GREY),
    ]
    x = charts.axis(say.SHARE, "Chance of being treated")
    return Chart(
        "Overlap",
        "Wherever there are treated, there should be untreated to compare them with.",
        charts.plot(traces, x, charts.axis(say.SHARE, "Share of the group")),
    )


def _balance(features: Rows) -> Chart:
    shown = Rows(features[:8])
    places = list(range(len(shown)))
    traces = [
        charts.marker(name, 0, 0, pen) | {"x": shown.column(column), "y": places, "hoverinfo": "x"}
        for name, column, pen in (("As they are", "before", GREY), ("Weighted", "after", BLUE))
    ]
    x = charts.axis(say.GAIN, "Gap, in standard deviations", showgrid=True, zeroline=True)
    y = charts.rows_axis(shown.column("feature")) | {"showgrid": False}
    return Chart(
        "Balance",
        "How the groups differed beforehand. Weighting should bring each gap to zero."
        + shown_of(len(shown), len(features), "features"),
        charts.plot(traces, x, y, **charts.rows_layout(len(shown) + 1)),
    )


def _placebos(placebos: Rows, form: say.Format) -> Grid:
    rows = [
        (
            f"{_METHODS[row.method]}: {say.words(row.placebo).lower()}",
            STATUSES[row.status],
            form(row.estimate),
            say.span(row.ci_low, row.ci_high, form),
        )
        for row in placebos
    ]
    note = "Each method is tried where nothing was done, and should find nothing."
    return Grid("Placebo tests", note, ("Test", "Result", "Found", "Plausibly"), rows)
