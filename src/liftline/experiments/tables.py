"""The tables that an experiment publishes."""

from liftline.common.tables import count, day, flag, number, result_table, text

_METRIC = {
    "metric": text("`conversion`, `revenue`, `profit`, or a metric from liftline.yaml."),
    "variant": text("A variant, or a pattern of a multivariate test."),
}
_ROLE = {"role": text("`primary`, `secondary` or `guardrail`.")}
_LEVEL = {
    "users": count("Users in the analysis."),
    "observed": number("The plain figure so far."),
    "estimate": number("Corrected for delay, and for changes of split."),
}
_DIFFERENCE = {
    "diff": number("The variant's estimate less the control's, over the same mix of days."),
    "diff_se": number("Its standard error. With a `unit`, intervals also allow for few of them."),
    "diff_low": number("The bottom of its interval, for one look and one comparison."),
    "diff_high": number("The top of that interval."),
    "lift": number("`diff` as a fraction of the size of the control's estimate."),
    "lift_se": number("Its standard error, by the delta method."),
    "lift_low": number("The bottom of its interval, for one look and one comparison."),
    "lift_high": number("The top of that interval."),
    "p_value": number("Two-sided, for one look and one comparison."),
    "p_adjusted": number("Holm's correction over all of this table's rows for the day."),
    "seq_low": number("Bounds `diff` from below under daily looks, corrected for multiplicity."),
    "seq_high": number("Bounds it from above."),
}
_FIRMNESS = {
    "provisional": flag("No user has had the whole window, so faster may pass for better."),
    "firm_on": day("The day on which the first users have had it, and their rows are all in."),
}
_REASON = {"reason": text("Why a figure in this row is NULL.")}

VARIANT_ESTIMATES = result_table(
    "variant_estimates",
    "One row a day, metric and variant: its value so far, and corrected for delay.",
    "experiment",
    **_METRIC,
    **_ROLE,
    measured_in=text("`share`, `money` in the project's currency, or `number`."),
    window_days=count("The metric's window."),
    metric_number=count("Its place among the experiment's metrics, and a funnel's steps, from 1."),
    is_control=flag("Whether this is the control."),
    **_LEVEL,
    matured_users=count("Users who have had the whole window."),
    se=number("The standard error of `estimate`."),
    ci_low=number("The bottom of its interval."),
    ci_high=number("The top of its interval."),
    posterior_mean=number("The expected true value, under the prior."),
    posterior_sd=number("The posterior's standard deviation."),
    posterior_median=number("Its median."),
    posterior_low=number("The bottom of the central credible interval."),
    posterior_high=number("Its top."),
    posterior_alpha=number("The first shape of a rate's Beta posterior; NULL if it is normal."),
    posterior_beta=number("The second shape."),
    prob_best=number("The chance that this variant is the best of those reported."),
    prob_above_benchmark=number("The chance that the rate is above `benchmark_rate`."),
    next_buyers_low=count("The fewest buyers to expect among the next `next_users` users."),
    next_buyers_high=count("The most."),
    cap=number("The most that one user added, where a cap is set."),
    **_FIRMNESS,
    **_REASON,
    units=count("With a `unit`: how many of them the estimate rests on."),
)

COMPARISONS = result_table(
    "comparisons",
    "One row a day, metric and variant: the variant against the control, over all users.",
    "experiment",
    **_METRIC,
    **_ROLE,
    control_estimate=number("The control's estimate in this comparison."),
    **_DIFFERENCE,
    seq_lift_low=number("Bounds `lift` as `seq_low` does `diff`, with the control's noise."),
    seq_lift_high=number("Bounds it from above."),
    decision_low=number("`seq_low`, or with a planned end the bound that spends alpha by then."),
    decision_high=number("The top of that interval, which is the one that decides."),
    decision_lift_low=number("The same interval for `lift`, as a decision's reason quotes it."),
    decision_lift_high=number("Its top."),
    prob_better=number("The chance that the variant is truly better, under the prior."),
    expected_loss=number("What choosing the variant gives up, on average, in the metric's unit."),
    **_FIRMNESS,
    **_REASON,
)

_SEGMENT = {
    "attribute": text("A column of the user's first click."),
    "segment": text("Its value; a blank is `(none)`."),
}

SEGMENT_ESTIMATES = result_table(
    "segment_estimates",
    "One row a day, segment, metric and variant, for each attribute's 20 largest segments.",
    "experiment",
    **_SEGMENT,
    **_METRIC,
    **_LEVEL,
    ci_low=number("The bottom of the estimate's interval."),
    ci_high=number("Its top."),
    **_REASON,
    units=count("With a `unit`: how many of them the estimate rests on."),
)

SEGMENT_COMPARISONS = result_table(
    "segment_comparisons",
    "One row a day, segment, metric and variant: the variant against the control in that segment.",
    "experiment",
    **_SEGMENT,
    **_METRIC,
    **_DIFFERENCE,
    heterogeneity_p=number("Cochran's test that `diff` is the same in all the segments shown."),
    **_FIRMNESS,
    **_REASON,
)

POWER = result_table(
    "power",
    "One row a day and variant: what the test can detect in the primary metric, and when.",
    "experiment",
    **_METRIC,
    detectable_diff=number("The smallest true difference that today's data would likely show."),
    detectable_lift=number("The same, as a fraction of the control's estimate."),
    target_lift=number("The lift that `power` and `days_left` are for."),
    power=number("The chance that the interval which decides has shown such a lift."),
    days_left=count("Days until that chance is high enough, at the same traffic and delays."),
    days_to_add=count("If the test ends before that: the days by which `end` must move."),
    **_REASON,
)

RATE_CHECKS = result_table(
    "rate_checks",
    "One row a day, rate and variant: the day's conversions against the 28 days before it.",
    "experiment",
    **_METRIC,
    conversions=count("First conversions that arrived on the day, at lags that have a history."),
    expected=number("What the previous days' rates, lag by lag, predict from the same users."),
    z=number("The gap in standard errors."),
    p_value=number("Two-sided."),
    verdict=text("`dropped`, `rose`, `steady` or `too_few`."),
)

LAG_WEIGHTS = result_table(
    "lag_weights",
    "One row a metric, variant and lag seen, for each day on which they may have changed.",
    "experiment",
    **_METRIC,
    lag=count("Calendar days from the first click to the conversion."),
    users=count("Users old enough to have shown this lag."),
    weight=number("All users ÷ those users: what one conversion at this lag counts for."),
    total=number("Conversions, or their revenue, at this lag."),
    cumulative=number("The weighted total per user up to this lag: the delay curve."),
    cumulative_share=number("The same, as a share of its value at the longest lag seen."),
    chain_ladder=number("A cross-check on the curve's last value, in every row of the curve."),
)

DELAY_HISTORY = result_table(
    "delay_history",
    "One row a metric and lag: the delays of users who clicked before the experiment began.",
    "experiment",
    metric=_METRIC["metric"],
    lag=count("Calendar days from the first click to the conversion."),
    users=count("Earlier users old enough to have shown this lag; on a busy site, a sample."),
    mean=number("What the lag adds to the metric, per user."),
    variance=number("The variance of `mean`."),
)

DAILY_USERS = result_table(
    "daily_users",
    "One row a variant and day on which it gained users.",
    "experiment",
    variant=_METRIC["variant"],
    users=count("Users whose first click fell on the day."),
    day_weight=number("Once the split has changed: the day's weight in the comparison."),
)

HEALTH_CHECKS = result_table(
    "health_checks",
    "One row a subject, day and check. A failure makes that day's decision `invalid`.",
    "subject",
    check_name=text("Such as `sample_ratio`, `multiple_exposure` or `missing_day`."),
    status=text("`pass`, `warn` or `fail`."),
    detail=text("What was found, in a sentence."),
    value=number("The figure that was judged, where there is one."),
)

ROLLOUTS = result_table(
    "rollouts",
    "One row an experiment and day on which it had given way to one variant, or was doing so.",
    "experiment",
    variant=text("What everyone gets: a winner, or the control."),
    began_on=day("The first day on which the split moved towards it."),
    complete_on=day("The first day on which everyone got it; NULL during a ramp."),
    counted_through=day("The last day whose events the results use; NULL if they go on."),
    recorded=flag("Whether `outcome` says so, or only the log."),
)

TRACK_RECORD = result_table(
    "track_record",
    "One row an experiment and variant, on the day it settled. `expected_lift` learns from these.",
    "experiment",
    **_METRIC,
    log_lift=number("The log of its ratio to the control before costs; a gain is positive."),
    log_lift_se=number("Its standard error."),
)

DECISIONS = result_table(
    "decisions",
    "One row an experiment and day: what to do, and why.",
    "experiment",
    decision=text("`ship`, `keep_control`, `continue` or `invalid`."),
    variant=text("The variant to serve; NULL under `continue` and `invalid`."),
    reason=text("Why, in plain words."),
    **_FIRMNESS,
    decided_on=day("The day on which this `ship` or `keep_control` was first reached."),
    metric=text("The primary metric."),
    leader=text("The variant shipped, or else the challenger that is doing best."),
    lift=number("The leader's lift in the primary metric."),
    expected_lift=number(
        "The lift to expect after shipping it: less its luck, and what has faded."
    ),
    gain_per_user=number("The profit, or else revenue, per user to expect from shipping it."),
    gain_low=number(
        "The bottom of the measured gain's interval: `comparisons.decision_low`, once it is firm."
    ),
    gain_high=number("The top."),
    measured_gain=number("The gain per user before luck is allowed for."),
    measured_gain_se=number("Its standard error."),
    gain_per_30_days=number("`gain_per_user` over 30 days of the test's recent traffic."),
)
