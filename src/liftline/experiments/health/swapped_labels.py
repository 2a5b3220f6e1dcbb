"""Labels that were swapped leave no trace in a feed, but each variant takes the other's rate."""

from collections.abc import Iterator
from datetime import date, timedelta

from liftline.common.days import Period
from liftline.engine.analysis import Inputs
from liftline.experiments.experiment_data import ExperimentData
from liftline.experiments.health.check import Finding
from liftline.experiments.stats.swaps import swaps
from liftline.sources.feeds.settings import accepted_days

_MOST_VARIANTS = 10


def swapped_labels(data: ExperimentData, inputs: Inputs) -> dict[date, Finding]:
    """An adaptive split is there to follow a winner that changes, so it is not asked."""
    experiment = data.experiment
    if experiment.arm_count > _MOST_VARIANTS or experiment.traffic.policy == "thompson":
        return {}
    accepted = accepted_days(inputs.project.settings.accepted, "clicks")
    found = {
        place: Finding("fail", detail)
        for place, period, detail in _swaps(data)
        # The change may be the one into these days, or the one out of them.
        if accepted.isdisjoint([*period.days(), period.last + timedelta(1)])
    }
    places = zip(data.days, data.timeline.sources, strict=True)
    return {day: found[place] for day, place in places if place in found}


def _swaps(data: ExperimentData) -> Iterator[tuple[int, Period, str]]:
    """With the place of the computed day on which each is known."""
    [results] = data.results
    rate = next((result for result in results if result.metric.is_rate), None)
    if rate is None:
        return
    group, date_of = rate.group, data.experiment.date_of
    noise = rate.estimates.unit_noise
    for place, swap in enumerate(swaps(rate.leading_triangle, group.days, noise)):
        if swap is None:
            continue
        period = Period(date_of(swap.first), date_of(swap.last))
        control, variant = group.variants[[0, swap.arm]]
        detail = (
            f"In clicks on {period}, {control} and {variant} have traded places: "
            f"{rate.metric.name} is {swap.inside[0]:.1%} and {swap.inside[1]:.1%}, against "
            f"{swap.outside[0]:.1%} and {swap.outside[1]:.1%} on the other days. Were their labels "
            "swapped, on these days or on those? Mend the files or, if the change is real, list "
            "it under `accepted`. `skip_days` leaves out the users affected."
        )
        yield place, period, detail
