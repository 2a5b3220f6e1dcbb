"""Days that the results need, and that the logs lack."""

from bisect import bisect_right
from collections.abc import Iterator, Sequence
from datetime import date, timedelta

from liftline.common.days import periods
from liftline.common.wording import listed
from liftline.engine.analysis import Inputs
from liftline.experiments.experiment_data import ExperimentData
from liftline.experiments.health.check import Finding, HealthCheck
from liftline.sources.feeds.settings import accepted_days
from liftline.sources.schema import SourceKind


def _check(data: ExperimentData, inputs: Inputs) -> Iterator[Finding]:
    experiment = data.experiment
    start, end = experiment.start, experiment.enrols_until or inputs.days[-1]
    closed = end + timedelta(experiment.longest_window)
    needed: dict[SourceKind, tuple[date, date]] = {
        "clicks": (start, end),
        "conversions": (start - timedelta(experiment.cuped_days), closed),
        "identities": (start, closed),
    }
    absent: dict[SourceKind, Sequence[date]] = {}
    empty: dict[SourceKind, Sequence[date]] = {}
    for source, (first, last) in needed.items():
        excused = {*experiment.skip_days, *accepted_days(inputs.project.settings.accepted, source)}
        for found, days in zip((absent, empty), inputs.gaps(source), strict=True):
            found[source] = [day for day in days if first <= day <= last and day not in excused]
    del empty["identities"]  # A day without a login is nothing unusual.
    # With the clicks over, the last conversions are few. Too few are for `feed_break` to tell.
    after_clicks = {day for day in inputs.gaps("clicks").empty if day > end}
    empty["conversions"] = [day for day in empty["conversions"] if day not in after_clicks]
    logs_start = inputs.project.settings.start
    for day in map(data.counted_through, inputs.days):
        if detail := _gaps_by(day, absent, "no {} file for {}"):
            yield Finding("fail", f"There is {detail}. Results wait for the missing data.")
        elif detail := _gaps_by(day, empty, "no {} on {}"):
            yield Finding("warn", f"The logs have {detail}.")
        elif start < logs_start:
            detail = (
                f"The experiment began on {start}, but liftline.yaml starts the logs on "
                f"{logs_start}. Earlier users are missed, or counted from a later click."
            )
            yield Finding("warn", detail)
        else:
            yield Finding("pass", "No day that the results need is missing.")


def _gaps_by(day: date, gaps: dict[SourceKind, Sequence[date]], wording: str) -> str:
    so_far = {source: days[: bisect_right(days, day)] for source, days in gaps.items()}
    return "; ".join(
        wording.format(name, listed(periods(days))) for name, days in so_far.items() if days
    )


MISSING_DAY = HealthCheck(
    "missing_day", "The logs have every day that the results need.", _check, can_fail=True
)
