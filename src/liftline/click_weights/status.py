"""Says, for each campaign, whether its weights can be trusted."""

from collections.abc import Mapping, Sequence
from datetime import date, timedelta

import pandas as pd

from liftline.click_weights.labelled import labels
from liftline.click_weights.settings import Fsiw
from liftline.click_weights.stats.fsiw import FEWEST_CONVERSIONS, UNCONVERTED
from liftline.common.days import Period
from liftline.engine.analysis import Inputs
from liftline.sources.schema import SourceKind


def no_clicks(settings: Fsiw, campaign: str | None = None) -> dict[str, object]:
    reason = f"There are no clicks in the last {settings.span} days, so there is nothing to weigh."
    return {"experiment": campaign, "status": "no_clicks", "reason": reason, "clicks": 0}


def statuses(
    settings: Fsiw, inputs: Inputs, deadlines: Mapping[int, int], left_out: Sequence[str]
) -> pd.DataFrame:
    run_day = inputs.days[-1]
    gaps = {*inputs.gaps("clicks").absent, *inputs.gaps("conversions").absent}
    absent = sorted(day for day in gaps if (run_day - day).days < settings.span)
    training = Period(run_day - timedelta(settings.span - 1), run_day)
    needed: dict[SourceKind, Period] = {
        "clicks": training,
        "conversions": training,
        "identities": training,
    }
    feeds, sales = inputs.feeds(), labels(settings, inputs)
    campaigns = inputs.query("fsiw_campaigns", span=settings.span, unconverted=UNCONVERTED)
    rows = []
    for row in campaigns.to_dict("records"):
        window, deadline = row["window_days"], deadlines[row["window_days"]]
        row["status"], row["reason"] = _judge(window, deadline, row["history_days"], absent)
        verdict = feeds.verdict(
            needed, run_day, experiment=row["experiment"] or "", events=sales.selection.event
        )
        if verdict.status == "fail" and not absent:
            row["status"], row["reason"] = "feed_break", f"Some labels are wrong. {verdict.detail}"
        elif sales.fault and not absent:
            row["status"], row["reason"] = "unclear_event", sales.fault
        elif (last_day := feeds.last_day(run_day)) < run_day and row["status"] == "unbiased":
            row["status"], row["reason"] = (
                "missing_days",
                (
                    f"The logs end on {last_day}, so the labels lack later conversions. "
                    "Run through that day."
                ),
            )
        if left_out:
            row["left_out"] = ", ".join(left_out)
            row["reason"] += (
                f" Left out of the features for giving the label away: {row['left_out']}."
            )
        rows.append(row | {"deadline": run_day - timedelta(days=deadline)})
    unseen = sorted({*settings.windows} - {*campaigns["experiment"]})
    return pd.DataFrame([*rows, *(no_clicks(settings, campaign) for campaign in unseen)])


def _judge(window: int, deadline: int, history: int, absent: Sequence[date]) -> tuple[str, str]:
    if absent:
        return "missing_days", (
            f"A promised log file is absent for {len(absent)} of the training days, first on "
            f"{absent[0]}, so some labels may be wrong until it arrives."
        )
    if history < 2 * window:
        if deadline < window:
            effect = "Late conversions have hardly been seen yet, so the rates are too low."
        elif history <= window:
            effect = "Until then its weights borrow other campaigns' delays."
        else:
            effect = "Until then its weights rest on the delays of its first few days."
        return "short_history", (
            f"The history is too short for unbiased weights: it has {history} of the "
            f"{2 * window} days that a {window}-day window needs. {effect}"
        )
    if deadline < window:
        return "few_conversions", (
            f"Fewer than {FEWEST_CONVERSIONS} clicks with a closed window have converted, which is "
            "too few to learn delays from, so the rates are too low."
        )
    return "unbiased", (
        f"Its first {history - window} days of clicks have had their full time to convert, "
        "which is enough to learn how late conversions arrive."
    )
