"""Who enrols, and who gets a conversion, when an experiment has a unit."""

import pytest

from tests.experiments.scenes import day
from tests.support import Site, assert_same_tables

CLICKS = """
timestamp,user_id,experiment,variant,block
2026-03-01 09:00,both,lp,A,1
2026-03-01 09:30,both,lp,A,1.0
2026-03-02 09:00,both,lp,B,two
2026-03-01 09:00,returns,lp,A,1
2026-03-02 09:00,returns,lp,B,two
2026-03-03 09:00,returns,lp,A,1
2026-03-01 09:00,cookie,lp,A,1
2026-03-03 09:00,member,lp,B,two
2026-03-01 09:00,crosses,lp,A,1
2026-03-02 09:00,crosses,lp,B,1
2026-03-02 10:00,crosses,lp,B,two
2026-03-01 09:00,blank,lp,A,
2026-03-01 09:30,blank,lp,A,undefined
2026-03-01 09:00,blank_at_first,lp,A," "
2026-03-02 09:00,blank_at_first,lp,A,1
2026-03-03 09:00,blank_at_first,lp,B,two
"""
DAYS = "".join(f"{day(n // 2)} 09:00,rider{n % 2},days,{'ABA'[n // 2]},\n" for n in range(6))
CONVERSIONS = """
timestamp,user_id,revenue
2026-03-01 10:00,both,1
2026-03-02 08:00,both,2
2026-03-03 10:00,both,4
2026-03-02 10:00,returns,8
2026-03-03 10:00,returns,16
2026-03-02 10:00,member,32
2026-03-03 10:00,member,64
2026-03-03 10:00,crosses,128
"""


def project(root):
    site = Site(root)
    sources = ", ".join(f"{s}: {{path: {s}.csv}}" for s in ("clicks", "conversions", "identities"))
    site.write("liftline.yaml", f"start: 2026-03-01\nsources: {{{sources}}}")
    site.write("experiments/lp.yaml", "{start: 2026-03-01, variants: [A, B], unit: block}")
    site.write("experiments/days.yaml", "{start: 2026-03-01, variants: [A, B], unit: day}")
    site.write("clicks.csv", CLICKS + DAYS)
    site.write("conversions.csv", CONVERSIONS)
    site.write("identities.csv", "timestamp,anonymous_id,user_id\n2026-03-02 09:00,cookie,member")
    return site


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    site = project(tmp_path_factory.mktemp("units"))
    site.run(day(2))
    return site


def test_a_conversion_belongs_to_the_unit_of_the_latest_click(site):
    totals = site.rows(
        "select variant, users, round(users * observed) from variant_estimates "
        "where experiment = 'lp' and as_of = '2026-03-03' and metric = 'revenue' order by all"
    )
    assert totals == [("A", 4, 1 + 2 + 16 + 32), ("B", 5, 4 + 8 + 64 + 128)]


def test_a_blank_unit_does_not_enrol_and_is_accounted_for(site):
    counts = site.rows(
        "select users_analysed, no_unit, multiple_exposure from user_reconciliation "
        "where experiment = 'lp' and as_of >= '2026-03-01' order by as_of"
    )
    assert counts == [(4, 2, 0), (7, 1, 1), (9, 1, 1)]


def test_whole_days_need_no_column(site):
    counts = site.rows(
        "select variant, users, units from variant_estimates "
        "where experiment = 'days' and as_of = '2026-03-03' and metric = 'revenue' order by all"
    )
    assert counts == [("A", 4, 2), ("B", 2, 1)]


def test_daily_runs_give_the_same_tables(site, tmp_path):
    daily = project(tmp_path)
    for number in (1, 2):
        daily.run(day(number))
    assert_same_tables(daily.tables(), site.tables())
