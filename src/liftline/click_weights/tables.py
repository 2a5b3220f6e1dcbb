"""What FSIW publishes. Each run replaces the rows."""

from liftline.common.tables import count, day, flag, instant, number, result_table, text

_CAMPAIGN = text("The campaign: the clicks' `experiment` value.")

CLICK_WEIGHTS = result_table(
    "click_weights",
    "One row a click in the training span, with its label so far and its weight for training.",
    "project",
    click_id=text("The click's id, if the log has one."),
    user_id=text("As in the log."),
    timestamp=instant("When the click was made."),
    experiment=_CAMPAIGN,
    age_days=count("Calendar days from the click to `as_of`."),
    converted=flag("Whether a conversion has labelled the click so far."),
    weight=number("The sample weight: 1 once the label is final, 0 if it is too early to tell."),
    prob_arrived=number("Model 1: the chance that its conversion, if any, has come by now."),
    prob_never=number("Model 0: the chance that it never converts, if it has not yet."),
    predicted_rate=number("The weighted model's chance that such a click converts in its window."),
)

CONVERSION_RATES = result_table(
    "conversion_rates",
    "One row a level of each of the conversion model's features, and one for all clicks.",
    "project",
    feature=text("An attribute, `experiment`, `variant`, `hour_of_day`, or `(all)`."),
    level=text("The feature's value. `(other)` holds rare and blank ones."),
    clicks=count("Clicks in the training span."),
    observed=number("The share that has converted so far."),
    estimate=number("The weighted model's mean final rate for these clicks."),
    unweighted=number("The same from a model without weights, which is too low."),
    matured_only=number("The same from a model of clicks whose window has closed."),
    log_odds=number("The weighted model's term. A click's log odds sum its levels' and `(all)`'s."),
)

CONVERSION_BACKTEST = result_table(
    "conversion_backtest",
    "One row a model and past day, whose clicks it predicted as trained on the day before.",
    "project",
    day=day("The day of the predicted clicks, whose labels are now final."),
    model=text("`fsiw`, `unweighted` or `matured_only`."),
    unbiased=flag("Whether every campaign predicted then had enough history for unbiased weights."),
    clicks=count("Clicks predicted."),
    conversions=count("Those that converted."),
    predicted_rate=number("The model's mean prediction."),
    log_loss=number("Mean log loss; lower is better."),
    normalised_log_loss=number(
        "Over that of the day's own mean rate; under 1 beats it. NULL unless outcomes differ."
    ),
    pr_auc=number("Average precision; higher is better. NULL on a day without conversions."),
)

FSIW_STATUS = result_table(
    "fsiw_status",
    "One row a campaign: whether its clicks' weights can be trusted.",
    "project",
    experiment=_CAMPAIGN,
    status=text(
        "`unbiased`, `short_history`, `few_conversions`, `missing_days`, "
        "`feed_break`, `unclear_event` or `no_clicks`."
    ),
    reason=text("Why, in a sentence."),
    window_days=count("The campaign's conversion window."),
    deadline=day("The weight models learnt from clicks up to the end of this day."),
    history_days=count("Days from its first click in the training span to `as_of`, inclusive."),
    clicks=count("Its clicks in the training span."),
    conversions=count("Those that have converted so far."),
    left_out=text("The clicks' attributes that are no features, since they give the label away."),
)
