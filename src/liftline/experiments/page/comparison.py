"""Today's figures for each variant, and what the delay correction did to them."""

from math import isclose

from liftline.common import wording as say
from liftline.experiments.page.scales import scales
from liftline.report.content import Grid, shown_of
from liftline.report.rows import Row, Rows, SubjectRows

_STEPS = "A funnel's step is the share who go on to it, of those who took the step before."


def primary_rows(published: SubjectRows) -> Rows:
    """Among very many patterns the control may go unseen, and then only the factors can speak."""
    primary = published["standings"].where(role="primary")
    if not any(primary.column("users")) or (published["effects"] and not primary.having("lift")):
        return Rows()
    return primary


def variant_name(row: Row) -> str:
    return f"{row.variant} (control)" if row.place == 1 else str(row.variant)


def tables(published: SubjectRows) -> list[Grid]:
    primary = primary_rows(published)
    return [_standings(published, primary), _other_metrics(published)] if primary else []


def delay_correction(published: SubjectRows) -> list[str]:
    """For the control and the leader."""
    pair = primary_rows(published).having("observed").having("estimate")[:2]
    if len(pair) < 2 or not any(row.observed for row in pair):
        return []
    control, leader = pair
    is_moved = not all(isclose(row.observed, row.estimate, rel_tol=1e-9) for row in pair)
    if all(row.matured_users == row.users for row in pair):
        rest = " “Expected” differs from the plain count by its other adjustments alone."
        return [
            "Every user has had the whole window, so the delay correction changes nothing."
            + rest * is_moved
        ]
    form = scales(published, control.metric).level.text
    moves = " and ".join(
        f"{name} from {form(row.observed)} to {form(row.estimate)}"
        for name, row in (("the control", control), (leader.variant, leader))
        if form(row.observed) != form(row.estimate)
    )
    if not moves:
        return ["So far, the delay correction changes nothing that shows in these figures."]
    words = f"Recent users have not had time to convert. Correcting for that delay takes {moves}"
    if control.observed and leader.decision_lift_low is not None:
        plain = say.lift((leader.observed - control.observed) / abs(control.observed))
        lift = say.lift(leader.lift)
        words += f", and the lift from {plain} to {lift}" if plain != lift else ", but not the lift"
    return [f"{words}."]


def _standings(published: SubjectRows, primary: Rows) -> Grid:
    form = scales(published, primary[0].metric).level.text
    columns = ["Variant", "Users", "So far", "Expected", "Lift", "Plausibly"]
    rows = [
        [
            variant_name(row),
            say.count(row.users),
            form(row.observed),
            form(row.estimate),
            *_lift(row),
        ]
        for row in primary
    ]
    to_come = "that are still to come"
    if any(primary.column("provisional")):
        to_come = "that recent users are due, as far as the first users have got"
    note = (
        f"“Expected” adds the conversions {to_come}. The range allows for daily checks and for the "
        "number of variants"
    )
    if any(chances := [_chance(row, primary[0]) for row in primary]):
        columns.append("Chance better")
        rows = [[*row, chance] for row, chance in zip(rows, chances, strict=True)]
        note += ", so it is stricter than the chance of being better"
    note += "." + shown_of(len(rows), primary[0].variants, "variants")
    return Grid(f"Figures for {primary[0].metric}", note, columns, rows)


def _lift(row: Row) -> tuple[str, str]:
    if row.place == 1:
        return "", ""
    if row.lift is not None and row.decision_lift_low is None:
        return say.UNCLEAR, say.MISSING  # The control is too small to divide by.
    return say.lift(row.lift), say.span(row.decision_lift_low, row.decision_lift_high, say.lift)


def _chance(row: Row, control: Row) -> str:
    """It is the prior's until someone converts, and favours mere speed until users mature."""
    is_telling = row.place > 1 and (row.observed or control.observed) and not row.provisional
    return say.chance(row.prob_better) if is_telling else ""


def _other_metrics(published: SubjectRows) -> Grid:
    variants, rows, shown = published["standings"][0].variants, [], 0
    for metric, own in published["standings"].having("estimate").by("metric").items():
        control, *others = own
        if control.role != "primary" and control.place == 1 and any(own.column("estimate")):
            form, shown = scales(published, metric).level.text, max(shown, len(own))
            name = f"{metric} (guardrail)" if control.role == "guardrail" else metric
            for row in others:
                label = f"{name}: {row.variant}" if variants > 2 else name
                rows.append((label, form(control.estimate), form(row.estimate), *_lift(row)))
    steps = published["standings"].where(measured_in="share").column("metric")
    note = _STEPS * any("." in metric for metric in steps) + shown_of(shown, variants, "variants")
    return Grid("Other metrics", note, ("Metric", "Control", "Variant", "Lift", "Plausibly"), rows)
