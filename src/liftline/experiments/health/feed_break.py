"""Days that the results need, and that cannot be real."""

from collections.abc import Iterator
from datetime import date, timedelta

import numpy as np

from liftline.common.days import Period
from liftline.engine.analysis import Inputs
from liftline.engine.models.people import condition_attributes
from liftline.experiments.experiment_data import ExperimentData
from liftline.experiments.health.check import Finding, HealthCheck
from liftline.experiments.health.swapped_labels import swapped_labels
from liftline.sources.feeds import findings as feeds
from liftline.sources.reading import attribute_column

_ENOUGH_USERS = 500
"""At a rate of 1%, none of so many converts less than once in a hundred tests."""
_ENOUGH_ROWS = 20


def findings_for(data: ExperimentData, inputs: Inputs) -> list[feeds.Finding]:
    """What the feed checks found on the days that the experiment's users need."""
    experiment = data.experiment
    end = experiment.enrols_until or date.max - timedelta(experiment.longest_window)
    open_to = Period(experiment.start, end + timedelta(experiment.longest_window))
    measures = [measure for metric in data.metrics for measure in metric.definition.measures]
    used = [name for measure in measures for part in measure.parts for name in part.columns]
    used += map(attribute_column, condition_attributes(experiment.exclude))
    bearing = inputs.feeds().bearing_on(
        {"clicks": Period(experiment.start, end), "conversions": open_to, "identities": open_to},
        experiment=experiment.name,
        columns=["revenue", *used, *experiment.segments, *experiment.factors],
        events=[name for measure in measures for name in measure.event],
    )
    enrolled_on = np.unique(data.sample.cohorts.day)

    def is_in_a_window(day: date) -> bool:
        age = experiment.day_number(day) - enrolled_on
        return bool(((age >= 0) & (age <= experiment.longest_window)).any())

    return [
        found
        for found in bearing
        if found.day not in experiment.skip_days
        and (found.source == "clicks" or is_in_a_window(found.day))
    ]


def _check(data: ExperimentData, inputs: Inputs) -> Iterator[Finding]:
    # An absent file is `missing_day`'s to report.
    found = [each for each in findings_for(data, inputs) if each.fault.kind != feeds.ABSENT]
    in_the_users = swapped_labels(data, inputs) | _never_matched(data, inputs)
    for day in inputs.days:
        last = data.counted_through(day)
        status, detail, days = feeds.verdict_on([each for each in found if each.day <= last], day)
        if status == "fail":
            yield Finding(status, f"{detail} `skip_days` leaves out the users affected.", len(days))
        else:
            yield in_the_users.get(day) or Finding(status, detail)


def _never_matched(data: ExperimentData, inputs: Inputs) -> dict[date, Finding]:
    """Logs whose ids have always differed have no sound day to be compared with."""
    sample, experiment = data.sample, data.experiment
    findings = {}
    for day, number in zip(inputs.days, data.timeline.analysed, strict=True):
        if number >= data.first_conversion_day:
            continue
        matured, users = data.enrolled_by(np.array([number - sample.window, number]))
        if matured < _ENOUGH_USERS and not (users and number >= data.last_enrolment_day):
            continue
        rows = inputs.feeds().unmatched_rows(Period(experiment.start, day))
        if rows >= _ENOUGH_ROWS:
            detail = (
                f"None of the {rows:,} rows of conversions from {experiment.start} to {day} "
                "matches a user who clicked. Do both logs use the same ids? If not, map "
                "`anonymous_id`, or add an `identities` source."
            )
            findings[day] = Finding("fail", detail)
    return findings


FEED_BREAK = HealthCheck(
    "feed_break", "No day that the results need is broken.", _check, can_fail=True
)
