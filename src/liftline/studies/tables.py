"""The tables that studies publish."""

from liftline.common.tables import Column, Table, count, day, flag, number, result_table, text

_ARM = text(
    "The treatment value; for a campaign its exposure, and for a series or a panel `treated`."
)
_METHOD = text("`x_learner`, `doubly_robust`, `did`, `counterfactual` or `synthetic_control`.")
INTERVAL = {
    "ci_low": number("The lower end of the 95% interval."),
    "ci_high": number("The upper end of the 95% interval."),
}
_EFFECT = {"estimate": number("The mean effect on the treated, per unit and period."), **INTERVAL}
_LIFT = {
    "baseline": number("What the outcome would have been untreated, per unit and period."),
    "lift": number("The estimate as a fraction of the baseline's size; NULL if that may be zero."),
    "lift_low": number("The lower end of the lift's interval."),
    "lift_high": number("The upper end of the lift's interval."),
}
SERIES_COLUMNS = {
    "period": count("0 is the first treated period, and earlier ones are negative."),
    "day": day("The period's date; NULL if a series has no dates."),
    "counterfactual": number(
        "The untreated outcome. Before the start it is predicted one period ahead, or in a panel "
        "from the placebos' earlier starts."
    ),
    "counterfactual_low": number("The lower end of its 95% interval, from the start on."),
    "counterfactual_high": number("The upper end of that interval."),
    "effect": number("The actual outcome less the counterfactual."),
    "effect_low": number("The lower end of its 95% interval, from the start on."),
    "effect_high": number("The upper end of that interval."),
    "cumulative": number("The sum of the effects since the start."),
    "cumulative_low": number("The lower end of its 95% interval."),
    "cumulative_high": number("The upper end of that interval."),
}


def _study_table(name: str, description: str, /, **columns: Column) -> Table:
    return result_table(name, description, "study", arm=_ARM, **columns)


STUDY_VERDICTS = _study_table(
    "study_verdicts",
    "One row a study and arm: the one figure to quote, and whether to believe it.",
    verdict=text("`effect`, `no_evidence`, `methods_disagree` or `unreliable`."),
    **_EFFECT,
    reason=text("Why, in plain words."),
    method=text("The method that the figure comes from."),
    provisional=flag("The period has not ended."),
    kind=text("The study's `kind`."),
    unit=text("What the estimate measures, such as `revenue per user per day`."),
    treated=count("Treated units."),
    controls=count("Untreated units that they were compared with."),
    periods=count("Treated periods so far; for a campaign, days."),
    **_LIFT,
    total=number("The effect over all treated units and periods."),
    total_low=number("The lower end of the total's interval."),
    total_high=number("The upper end of the total's interval."),
    outcome=text("What is measured."),
    start=day("The first treated day; NULL if the study has no dates."),
    end=day("The last, if one is set."),
)

CAUSAL_ESTIMATES = _study_table(
    "causal_estimates",
    "One row a study, arm and method that applies to it.",
    method=_METHOD,
    **_EFFECT,
    stderr=number("The standard error; for a forecast, the one its interval implies."),
    quoted=flag("The verdict quotes this method."),
    placebos_passed=flag("All its placebo tests passed; NULL if it has none."),
    reason=text("Why there is no estimate."),
)

STUDY_DIAGNOSTICS = _study_table(
    "study_diagnostics",
    "One row a study, arm and check of its data.",
    check_name=text("Such as `sample_size`, `overlap`, `balance` or `missing_day`."),
    status=text("`pass`, `warn` or `fail`."),
    value=number("The figure that was checked."),
    detail=text("What was found."),
)

STUDY_PLACEBOS = _study_table(
    "study_placebos",
    "One row a study, arm, method and test in which the true effect is zero.",
    method=_METHOD,
    placebo=text(
        "`last_window`, `first_window`, `trend`, `look_alikes`, `N_periods_early` or `last_year`."
    ),
    **_EFFECT,
    status=text("`fail` beyond three standard errors, `warn` outside the interval, else `pass`."),
)

STUDY_OVERLAP = _study_table(
    "study_overlap",
    "One row a study, arm and band of the chance of being treated; bands are even in log odds.",
    propensity_low=number("The band's lower end."),
    propensity_high=number("The band's upper end."),
    treated_share=number("The share of the treated in the band."),
    control_share=number("The share of the untreated in the band."),
)

STUDY_BALANCE = _study_table(
    "study_balance",
    "One row a study, arm and feature: the gap between the groups' means, in standard deviations.",
    feature=text("Something known before treatment."),
    before=number("Treated less untreated, as they are."),
    after=number("The same under the balancing weights."),
)

STUDY_SERIES = _study_table(
    "study_series",
    "One row a study and period: the outcome against its time-series counterfactual.",
    actual=number("The outcome; for a campaign or a panel, the mean over the treated."),
    **SERIES_COLUMNS,
)

STUDY_PANEL_UNITS = _study_table(
    "study_panel_units",
    "One row a panel study and unit: a treated unit's own effect, or a donor's weight and placebo.",
    unit_id=text("The unit, as its file spells it."),
    role=text("`treated` or `donor`."),
    weight=number("A donor's share in the synthetic control. They add up to 1; some are negative."),
    estimate=number("The unit's outcome per period less its own synthetic control's."),
    **INTERVAL,
    **_LIFT,
)

STUDY_SEGMENTS = _study_table(
    "study_segments",
    "One row a study, arm and segment of the treated.",
    segment=text("The covariate or attribute."),
    level=text("Its value, or a range of values."),
    treated=count("Treated units in the segment."),
    **_EFFECT,
    predicted=number("The mean of the X-Learner's held-out effects in the segment."),
    stands_out=flag("It differs from the rest of the treated, allowing for the many segments."),
)

STUDY_UNIT_EFFECTS = _study_table(
    "study_unit_effects",
    "One row a study, arm and treated unit: a prediction, to be used if `study_uplift` backs it.",
    unit_id=text("The user, or the unit's `id` or line in its file."),
    effect=number("The X-Learner's effect per period, from models that never saw the unit."),
    propensity=number("The chance that such a unit is treated."),
)

STUDY_UPLIFT = _study_table(
    "study_uplift",
    "One row a study, arm and share of the treated, best predicted first: the held-out curve.",
    share=number("The share of the treated that is taken."),
    **_EFFECT,
    gain=number("The estimate times the share: what treating only these would have earned."),
    random_gain=number("What the same share would have earned, picked at random."),
    p_value=number("One-sided, against the ranking being no better than chance."),
    differences_real=flag("The p-value is under 0.05."),
)

TABLES = (
    STUDY_VERDICTS,
    CAUSAL_ESTIMATES,
    STUDY_DIAGNOSTICS,
    STUDY_PLACEBOS,
    STUDY_OVERLAP,
    STUDY_BALANCE,
    STUDY_SERIES,
    STUDY_PANEL_UNITS,
    STUDY_SEGMENTS,
    STUDY_UNIT_EFFECTS,
    STUDY_UPLIFT,
)
