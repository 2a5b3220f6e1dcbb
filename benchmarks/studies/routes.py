"""Two routes from a simulated campaign to the product's verdict: through logs, or from arrays.

The arrays skip only the SQL, which makes thousands of runs affordable. A test holds both equal.
"""

from datetime import date, timedelta
from pathlib import Path

import numpy as np

from liftline.demo.simulators.campaigns import PERIOD_DAYS, PRE_DAYS, Campaign, Events
from liftline.stats.arrays import Floats
from liftline.studies.stats.campaign import campaign_methods, check_comparison, history_windows
from liftline.studies.stats.methods import Methods
from liftline.studies.stats.risk_sets import Visits
from liftline.studies.stats.units import Units
from liftline.studies.stats.verdict import judge, quote

FIRST_DAY = date(2026, 1, 1)
START = FIRST_DAY + timedelta(PRE_DAYS)
END = START + timedelta(PERIOD_DAYS - 1)
_WINDOWS = len(history_windows(PRE_DAYS))


def write_project(campaign: Campaign, root: Path, more_settings: str = "") -> None:
    """A project with the study `summer`, to be run for the day END."""
    (root / "studies").mkdir(parents=True, exist_ok=True)
    campaign.clicks(FIRST_DAY, "summer_lp").to_parquet(root / "clicks.parquet")
    campaign.conversions(FIRST_DAY, "summer_lp").to_parquet(root / "conversions.parquet")
    (root / "liftline.yaml").write_text(
        f"start: {FIRST_DAY}\n"
        "sources:\n  clicks: {path: clicks.parquet}\n  conversions: {path: conversions.parquet}\n"
    )
    (root / "studies/summer.yaml").write_text(
        f"kind: campaign\nexposure: summer_lp\nstart: {START}\nend: {END}\n{more_settings}"
    )


def by_window(campaign: Campaign, events: Events, values: Floats | None = None) -> Floats:
    """Totals for each user in each earlier window, and then in the period."""
    cells = events.user * (_WINDOWS + 1) + events.day * _WINDOWS // PRE_DAYS
    totals = np.bincount(cells, values, campaign.users * (_WINDOWS + 1))
    return totals.reshape(campaign.users, -1).astype(float)


def methods_for(campaign: Campaign) -> Methods:
    return _evidence(campaign)[0]


def _evidence(campaign: Campaign) -> tuple[Methods, bool]:
    bought, revenue = campaign.purchases, campaign.revenue.round(2)
    spend = by_window(campaign, bought, revenue)
    purchases, visits = (by_window(campaign, log)[:, :-1] for log in (bought, campaign.visits))
    known = (purchases + visits).any(axis=1)
    click_day = np.full(campaign.users, PERIOD_DAYS)
    np.minimum.at(click_day, campaign.exposures.user, campaign.exposures.day - PRE_DAYS)
    users = Units(
        outcome=spend[known, -1] / PERIOD_DAYS,
        treated=click_day[known] < PERIOD_DAYS,
        history=spend[known, :-1] * _WINDOWS / PRE_DAYS,
        stratum=np.zeros(known.sum(), np.int64),
        person=np.arange(known.sum()),
        activity={"conversions": purchases[known], "visits": visits[known]},
    )

    def daily_totals(weights: Floats) -> Floats:
        padded = np.zeros((2, campaign.users))
        padded[:, np.flatnonzero(known)[: len(weights)]] = weights.T
        days = PRE_DAYS + PERIOD_DAYS
        return np.column_stack(
            [np.bincount(bought.day, revenue * w[bought.user], days) for w in padded]
        )

    def by_day(events: Events, values: Floats) -> Floats:
        during = events.day >= PRE_DAYS
        table = np.zeros((campaign.users, PERIOD_DAYS))
        table[events.user[during], events.day[during] - PRE_DAYS] = values[during]
        return table[known]

    ahead = np.arange(PERIOD_DAYS) - click_day[known, None]
    on_site = by_day(campaign.visits, np.ones(len(campaign.visits.day))) > 0
    person, day = np.nonzero((ahead == 0) | (on_site & (ahead < 0)))
    remaining = by_day(bought, revenue)[:, ::-1].cumsum(axis=1)[:, ::-1] / PERIOD_DAYS
    at_risk = Visits(person, day, click_day[known][person], remaining[person, day])
    return campaign_methods(users, at_risk, daily_totals, PRE_DAYS, PERIOD_DAYS)


def is_called_an_effect(campaign: Campaign, *, is_off_site: bool) -> bool:
    """The slow methods can only overturn an effect, so they are fitted only when there is one."""
    methods, same_day = _evidence(campaign)
    if not quote(methods).estimate.sign:
        return False
    verdict = judge(methods)
    check = check_comparison(verdict, same_day=same_day, is_off_site=is_off_site)
    return verdict.given([check]).call == "effect"
