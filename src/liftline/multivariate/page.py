"""A multivariate test's factors and patterns."""

from liftline.common import wording as say
from liftline.experiments.page.scales import Scales, scales
from liftline.report import charts
from liftline.report.charts import BLUE, GREY, PENS, Point
from liftline.report.content import Chart, Grid, Section, section, shown_of
from liftline.report.rows import Row, Rows, SubjectRows

_SIGNIFICANT = 0.05


def sections(published: SubjectRows) -> list[Section]:
    effects = published["effects"]
    if not any(effects.column("effect")):
        return []
    units = scales(published, effects[0].metric)
    pairs = published["interactions"].by("factor", "other_factor").values()
    reach = max(map(abs, published["interactions"].column("vs_mean")), default=0) or 1
    return [
        section("Which factor matters most", _main_effects(effects, units), *tables(published)),
        section(
            "Which combinations work",
            _patterns(published["patterns"], units.level),
            *(_interaction(rows, units.change, reach) for rows in pairs),
        ),
    ]


def tables(published: SubjectRows) -> list[Grid]:
    effects = published["effects"]
    if not any(effects.column("effect")):
        return []
    form = scales(published, effects[0].metric).change.text
    rows = []
    for levels in _by_importance(effects):
        for row in levels.where(is_leader=True):
            is_real = row.factor_p_value is not None and row.factor_p_value < _SIGNIFICANT
            ends = say.span(row.ci_low, row.ci_high, form).replace(" points", "")
            gain = ("", "") if _is_control(row) else (form(row.effect), ends)
            rows.append((row.factor, _level(row), *gain, "Yes" if is_real else "Not shown"))
    columns = ("Factor", "Creative", "Effect", "Plausibly", "Factor matters")
    title = "The winner" if published["decision"][0].decision == "ship" else "The leading pattern"
    return [Grid(f"{title}, factor by factor", "The weightiest factor is first.", columns, rows)]


def _by_importance(effects: Rows) -> list[Rows]:
    return sorted(effects.having("effect").by("factor").values(), key=_spread, reverse=True)


def _spread(levels: Rows) -> float:
    return float(max(levels.column("effect")) - min(levels.column("effect")))


def _is_control(level: Row) -> bool:
    return level.effect == 0 and level.p_value is None


def _level(row: Row) -> str:
    return f"{row.level} (control)" if _is_control(row) else str(row.level)


def _main_effects(effects: Rows, units: Scales) -> Chart:
    factors = _by_importance(effects)
    points = [
        Point(f"{row.factor}: {_level(row)}", 0, pen=GREY)
        if _is_control(row)
        else Point(
            f"{row.factor}: {row.level}", row.effect, row.ci_low, row.ci_high, PENS[at % len(PENS)]
        )
        for at, levels in enumerate(factors)
        for row in levels
    ]
    note = (
        f"The factor “{factors[0][0].factor}” has the widest gap between its best and worst "
        f"creative: {units.change.text(_spread(factors[0])).removeprefix('+')}. Each creative is "
        "drawn against the control's, averaged over the other factors."
    )
    for factor, levels in effects.having("aliased_with").by("factor").items():
        note += f" This design cannot tell {factor} from {levels[0].aliased_with}."
    note += shown_of(len(points), effects[0].levels, "creatives")
    plot = charts.intervals(points, units.change, units.change_in(effects[0].metric))
    return Chart("Every creative, on one axis", note, plot, wide=True)


def _interaction(cells: Rows, change: say.Scale, reach: float) -> Chart:
    first = cells[0]
    rows, columns = list(cells.by("level")), sorted(cells.by("other_level"))
    known = {(cell.level, cell.other_level): cell.vs_mean for cell in cells}
    values = [[known.get((row, column)) for column in columns] for row in rows]
    texts = [[change.text(value).removesuffix(" points") for value in row] for row in values]
    is_real = first.p_adjusted is not None and first.p_adjusted < _SIGNIFICANT
    unit = ", in percentage points" * (change is say.POINTS)
    return Chart(
        f"{first.factor} with {first.other_factor}",
        f"What a pair adds to {first.metric} beyond its parts{unit}. "
        + ("This is more than chance." if is_real else "This could be chance."),
        charts.heat_map(columns, rows, values, texts, (first.other_factor, first.factor), reach),
    )


def _patterns(patterns: Rows, scale: say.Scale) -> Chart:
    points = [
        Point(
            row.variant + " (control)" * (row.place == 1),
            *(row.shrunk_rate, row.ci_low, row.ci_high),
            pen=GREY if row.place == 1 else BLUE,
        )
        for row in patterns
    ]
    return Chart(
        "The top patterns",
        "The best of many is partly lucky, so these figures have the luck taken out.",
        charts.intervals(points, scale, patterns[0].metric if patterns else "", zero=False),
    )
