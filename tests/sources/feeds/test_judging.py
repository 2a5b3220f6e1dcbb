"""The checks on daily figures."""

from dataclasses import replace

import numpy as np
import pytest

from liftline.sources.feeds.judging import judge
from liftline.sources.feeds.like_days import Day
from liftline.store.day_figures import DayFigures, Share
from tests.simulators import healthy_sites
from tests.simulators.healthy_sites import DAYS, SITES, Swings, as_figures
from tests.simulators.shop import day

NO_ROWS = DayFigures()


def steady(orders=200, **swings):
    ones = dict.fromkeys(("traffic", "buying", "others", "prices"), np.ones(DAYS))
    site = Swings(orders * 10, delay=0.5, organic=0.3, **ones | swings)
    return as_figures(site, np.random.default_rng(0))


def on(days, factor):
    return np.where(np.isin(np.arange(DAYS), days), factor, 1)


def emptied(days, numbers):
    return [replace(d, own=NO_ROWS) if n in numbers else d for n, d in enumerate(days)]


def with_status(findings, status, as_of=DAYS):
    standing = (found for found in findings if found.stands_on(day(as_of)))
    return sorted({(found.day - day(0)).days for found in standing if found.status == status})


@pytest.mark.parametrize("name", SITES)
def test_healthy_sites_pass(name):
    rng = np.random.default_rng(1)
    for _ in range(4):
        for source, days in as_figures(SITES[name](rng), rng).items():
            assert with_status(judge(source, days), "fail") == []


@pytest.mark.parametrize(("organic", "warns"), [(0, False), (3, True)])
def test_conversions_may_fade_with_the_clicks_that_they_follow(organic, warns):
    ended = on(range(30, DAYS), 0)
    site = Swings(
        2000,
        delay=2,
        organic=organic,
        traffic=ended,
        buying=on([], 1),
        others=on(range(30, DAYS), 0.1),
        prices=on([], 1),
    )
    findings = judge("conversions", as_figures(site, np.random.default_rng(0))["conversions"])
    assert bool(with_status(findings, "warn")) == warns


@pytest.mark.parametrize("factor", [0.3, 4])
def test_a_mere_change_of_volume_only_warns(factor):
    findings = judge("conversions", steady(buying=on([30, 31], factor))["conversions"])
    assert with_status(findings, "fail") == []
    assert 31 in with_status(findings, "warn")


def test_a_thin_feed_fails_only_once_enough_days_are_empty():
    findings = judge("conversions", emptied(steady(orders=4)["conversions"], range(30, 40)))
    assert with_status(findings, "fail", as_of=31) == []
    assert with_status(findings, "fail") == list(range(30, 40))


@pytest.mark.parametrize(("event", "failed"), [("refund", []), ("purchase", [30])])
def test_a_batch_of_named_refunds_is_no_reversed_sign(event, failed):
    days = steady()["conversions"]
    [sales] = days[30].own.amounts.values()
    amounts = days[30].own.amounts | {event: sales._replace(rows=9 * sales.rows, positive=0)}
    days[30] = replace(days[30], own=days[30].own.model_copy(update={"amounts": amounts}))
    assert with_status(judge("conversions", days), "fail") == failed


def test_a_weekly_day_off_is_learnt():
    findings = judge("conversions", emptied(steady()["conversions"], range(4, DAYS, 7)))
    assert with_status(findings, "fail", as_of=11) == with_status(findings, "fail") == []


@pytest.mark.parametrize(
    ("traffic", "backlog", "as_of", "failed"),
    [(0.3, 1, 17, []), (1, 2, 17, [17]), (1, 2, 18, []), (1, 1, 18, [17])],
)
def test_a_holiday_has_the_clicks_of_a_day_off_or_a_backlog(traffic, backlog, as_of, failed):
    weekends = [n for n in range(DAYS) if day(n).weekday() >= 5]
    days = steady(traffic=on(weekends, 0.2) * on([17], traffic), buying=on([18], backlog**1.5))
    findings = judge("conversions", emptied(days["conversions"], [*weekends, 17]))
    assert with_status(findings, "fail", as_of) == failed


@pytest.mark.parametrize(("first", "status"), [(0, "warn"), (20, "fail")])
def test_placeholders_fail_if_they_are_new_and_else_warn_until_accepted(first, status):
    days = [
        replace(each, nameless=Share(20 * (first <= n < 30), 200))
        for n, each in enumerate(steady()["conversions"])
    ]
    assert with_status(judge("conversions", days), status) == list(range(first, 30))
    assert with_status(judge("conversions", days, {day(first)}), status) == []


def with_figures(days, numbers, change):
    for n in numbers:
        own = days[n].own.model_copy(update=change(days[n].own))
        days[n] = replace(days[n], own=own, conversions=own)
    return days


@pytest.mark.parametrize(("kept", "failed"), [(1, []), (0, [30, 31])])
def test_a_new_event_without_amounts_is_no_emptied_column(kept, failed):
    """Such as a test's activation, unless it has taken the orders' place."""

    def activated(own):
        events = {name: kept * rows for name, rows in own.events.items()} | {"saw": own.rows}
        return {
            "rows": sum(events.values()),
            "events": events,
            "filled": {"revenue": kept * own.rows},
        }

    days = steady()["conversions"]
    with_figures(days, range(DAYS), lambda own: {"filled": {"revenue": own.rows}})
    with_figures(days, [30, 31], activated)
    assert with_status(judge("conversions", days), "fail") == failed


@pytest.mark.parametrize(("skipped", "failed"), [(0, []), (1, [4])])
def test_a_first_day_off_is_cleared_by_order_numbers_that_carry_on(skipped, failed):
    days = emptied(steady()["conversions"], [4])
    with_figures(days, [5], lambda own: {"numbered": Share(own.rows - skipped, own.rows)})
    assert with_status(judge("conversions", days), "fail", as_of=5) == failed


@pytest.mark.parametrize(("batches", "warned"), [(range(4, DAYS, 7), []), ([4], [4])])
def test_a_weekly_batch_warns_only_until_it_comes_again(batches, warned):
    findings = judge("conversions", steady(others=on(batches, 20))["conversions"])
    assert with_status(findings, "warn", as_of=10) == [4]
    assert with_status(findings, "warn", as_of=11) == with_status(findings, "warn") == warned


def test_every_day_of_a_partial_change_of_ids_fails():
    def changed(own):
        left = 0.7 if own is not days[33].own else 0.4
        return {"fresh": int(own.fresh * left), "matched": int(own.matched * left)}

    days = steady(orders=400)["conversions"]
    with_figures(days, range(30, 36), changed)
    assert with_status(judge("conversions", days), "fail") == list(range(30, 36))


@pytest.mark.parametrize(("length", "failed"), [(12, range(DAYS)), (3, [])])
def test_ids_that_were_always_spelt_in_two_ways_fail_unless_that_may_be_chance(length, failed):
    respelt = {"spelt_alike": Share(8, 10), "respelt_length": length}
    days = with_figures(steady()["conversions"], range(DAYS), lambda _: respelt)
    findings = judge("conversions", days)
    assert with_status(findings, "fail", as_of=1) == []
    assert with_status(findings, "fail") == list(failed)


def test_a_lasting_change_fails_until_its_first_day_is_accepted():
    days = steady(prices=on(range(20, DAYS), 100))["conversions"]
    assert with_status(judge("conversions", days), "fail") == list(range(20, DAYS))
    assert with_status(judge("conversions", days, {day(20)}), "fail") == []


def test_empty_days_are_accepted_one_by_one():
    days = emptied(steady()["conversions"], [30, 31])
    assert with_status(judge("conversions", days, {day(30)}), "fail") == [31]


def test_a_test_that_is_switched_off_is_no_loss_of_clicks():
    """Its users go on buying, and match no click."""
    stopped = on(range(30, DAYS), 0)
    days = steady(traffic=stopped, others=np.where(stopped, 1, 4.3))
    for source, figures in days.items():
        figures = [replace(each, is_promised=False) for each in figures]
        assert with_status(judge(source, figures), "fail") == []


@pytest.mark.parametrize(("price", "failed"), [(1, [30, 31]), (0.6, [])])
def test_a_sale_explains_buyers_without_clicks(price, failed):
    swings = {"traffic": 0.05, "others": 3, "prices": price}
    days = steady(**{name: on([30, 31], factor) for name, factor in swings.items()})
    assert with_status(judge("clicks", days["clicks"]), "fail") == failed


def test_a_pause_may_outlast_its_quick_buyers():
    swings = dict.fromkeys(("buying", "others", "prices"), np.ones(DAYS))
    site = Swings(300_000, delay=0.02, organic=0, traffic=on(range(30, 35), 0), **swings)
    for source, days in as_figures(site, np.random.default_rng(0)).items():
        promised = [replace(each, is_promised=True) for each in days]
        assert with_status(judge(source, promised), "fail") == []


def test_a_logs_first_days_do_not_hide_a_fall_in_matches():
    swings = dict.fromkeys(("traffic", "buying", "others", "prices"), np.ones(DAYS))
    site = Swings(3000, delay=3, organic=0.3, **swings)
    days = as_figures(site, np.random.default_rng(0))["conversions"][:8]
    left = {name: getattr(days[7].own, name) * 0.45 for name in ("fresh", "matched")}
    changed = days[7].own.model_copy(update=left)
    days[7] = replace(days[7], own=changed, conversions=changed)
    assert with_status(judge("conversions", days), "fail") == [7]


def test_amounts_that_change_early_may_have_been_wrong_before():
    [first, *_] = judge("conversions", steady(prices=on(range(4), 100))["conversions"])
    assert "or on the log's first days" in first.detail


@pytest.mark.parametrize("seed", range(6))
def test_no_finding_rests_on_a_later_day(seed):
    rng = np.random.default_rng(seed)
    site = healthy_sites.weekends(rng, healthy_sites.plain(rng))
    lost = [*rng.integers(0, 12, 3), *rng.integers(0, DAYS, 3)]
    for source, days in as_figures(site, rng).items():
        whole = judge(source, emptied(days, lost))
        for as_of in [*range(14), *rng.integers(14, DAYS, 3)]:
            so_far = judge(source, emptied(days, lost)[: as_of + 1])
            expected = {found[:5] for found in whole if found.stands_on(day(as_of))}
            assert {found[:5] for found in so_far if found.stands_on(day(as_of))} == expected


def spent(number, cost, revenue):
    own = DayFigures(rows=2, users=2, totals={"cost": 500 * cost, "revenue": 900 * revenue})
    return Day(day(number), own, NO_ROWS, NO_ROWS)


@pytest.mark.parametrize("revenue_follows", [True, False])
def test_flights_are_learnt_but_a_cost_in_cents_is_not(revenue_follows):
    flights = [*range(10, 17), *range(38, 45)]
    costs = on(flights, 250)
    days = [spent(n, cost, cost if revenue_follows else 1) for n, cost in enumerate(costs)]
    findings = judge("spend", days)
    assert with_status(findings, "fail", as_of=37) == flights[:7]
    assert with_status(findings, "fail") == ([] if revenue_follows else flights)


@pytest.mark.parametrize(
    ("cost", "revenue", "fails"),
    [(100, 100, True), (1, 0, True), (1, 100, True), (0.001, 0.001, False), (8, 5, False)],
)
@pytest.mark.parametrize("paused_on", [None, 7])
def test_spend(cost, revenue, fails, paused_on):
    running = [int(number != paused_on) for number in range(10)]
    days = [*(spent(n, each, each) for n, each in enumerate(running)), spent(10, cost, revenue)]
    assert with_status(judge("spend", days), "fail") == [10] * fails
