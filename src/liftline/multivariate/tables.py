"""The tables of a multivariate test."""

from liftline.common.tables import count, day, flag, number, result_table, text

_METRIC = text("`conversion`, or another metric that adds up over users.")
_PROVISIONAL = flag("No user has matured yet, so a faster creative still looks like a better one.")

_EFFECT = {
    "factor": text("An area of the page."),
    "level": text("One of its creatives."),
    "users": count("Users who were shown it."),
    "effect": number("Against the control level, averaged over the other factors; not shrunk."),
    "ci_low": number("The lower end of the effect's interval."),
    "ci_high": number("The upper end."),
    "vs_mean": number("Against the mean of the factor's shown levels, over which it sums to zero."),
    "vs_mean_low": number("The lower end of its interval."),
    "vs_mean_high": number("The upper end."),
    "p_value": number("Two-sided, for `effect`."),
    "factor_p_value": number("For any difference between the factor's levels."),
    "method": text("`cell_means` if every pattern has at least 10 users, and else `regression`."),
    "aliased_with": text("Interactions that the patterns mix into this effect, if they exist."),
    "provisional": _PROVISIONAL,
    "reason": text("Why a figure is missing."),
    "factor_number": count("The factor's place in a pattern's name, from 1."),
}

FACTOR_EFFECTS = result_table(
    "factor_effects",
    "One row a multivariate test, day, metric and level: its main effect, corrected for delay.",
    "experiment",
    metric=_METRIC,
    **_EFFECT,
)

SEGMENT_FACTOR_EFFECTS = result_table(
    "segment_factor_effects",
    "One row a multivariate test, day, metric, segment value and level: its main effect there.",
    "experiment",
    metric=_METRIC,
    segment=text("The attribute."),
    segment_value=text("One of its 20 commonest values."),
    **_EFFECT,
)

INTERACTION_EFFECTS = result_table(
    "interaction_effects",
    "One row a multivariate test, day, metric and two levels of different factors.",
    "experiment",
    metric=_METRIC,
    factor=text("The first factor."),
    level=text("Its level."),
    other_factor=text("The second factor."),
    other_level=text("Its level."),
    effect=number(
        "How much larger `level`'s effect is beside `other_level` than beside the second factor's "
        "control; zero in the controls' row and column. Not shrunk."
    ),
    ci_low=number("The lower end of the effect's interval."),
    ci_high=number("The upper end."),
    vs_mean=number("What the pair adds to its two main effects; each row and column sums to zero."),
    p_value=number("For any interaction between the two factors."),
    p_adjusted=number("The same, corrected for the number of pairs of factors (Holm)."),
    provisional=_PROVISIONAL,
    reason=text("Why a figure is missing."),
)

PATTERN_ESTIMATES = result_table(
    "pattern_estimates",
    "One row a multivariate test, day, metric and pattern: shown, recommended, control or best.",
    "experiment",
    metric=_METRIC,
    variant=text("The pattern."),
    users=count("Users who were shown it."),
    observed=number("Its users' plain mean so far."),
    raw_rate=number("That mean, corrected for delay. The highest of these is overstated."),
    shrunk_rate=number("The empirical-Bayes estimate, which is free of the winner's curse."),
    ci_low=number("The lower end of the shrunk rate's interval."),
    ci_high=number("The upper end."),
    diff=number("The shrunk rate less the control's."),
    diff_low=number("The lower end of its interval."),
    diff_high=number("The upper end."),
    rank=count("By shrunk rate, among the rows listed; 1 is the best."),
    is_best=flag("The best of all allowed patterns, whether or not it was ever shown."),
    provisional=_PROVISIONAL,
    reason=text("Why a figure is missing."),
)

FACTOR_MODELS = result_table(
    "factor_models",
    "One row a multivariate test, day, metric and model: how well it predicts unseen users.",
    "experiment",
    metric=_METRIC,
    model=text("`no_effects`, `main_effects`, `interactions`, `raw_patterns` or `shrunk`."),
    parameters=number("The effective number of effects fitted."),
    cv_rmse=number("The root mean squared error for one user who is left out of the fit."),
    cv_r_squared=number("The share of the `no_effects` model's squared error that it removes."),
    is_best=flag("It has the smallest error."),
    reason=text("Why a figure is missing."),
)

PATTERN_CALLS = result_table(
    "pattern_calls",
    "One row a test of over 32 patterns and day: its factorial model's call, before health checks.",
    "experiment",
    decision=text("As in `decisions`, which takes this into account and is the one to act on."),
    variant=text("The pattern to serve."),
    decided_on=day("The day on which that was first decided."),
    provisional=_PROVISIONAL,
    firm_on=day("The day on which the test's first users mature."),
    leader=text("The pattern shipped, or else the best so far."),
    lift=number("The leader's shrunk lift over the control in the primary metric."),
    expected_lift=number("The same, allowing for the control's luck too."),
    gain_per_user=number("What shipping it should add to revenue per user; only with `ship`."),
    measured_gain=number("The sum of its creatives' own gains per user, before allowing for luck."),
    measured_gain_se=number("Its standard error."),
    gain_per_30_days=number("`gain_per_user`, over 30 days of the test's recent traffic."),
    reason=text("Why, in plain words."),
)
