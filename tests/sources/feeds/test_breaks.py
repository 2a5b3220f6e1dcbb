"""Broken feeds, from files. Each fault has days of its own, so that they share one run."""

import pandas as pd
import pytest

from liftline.engine.run import open_engine
from liftline.project.loading import load_project
from liftline.publish.alerts import standing_alerts
from liftline.store.warehouse import open_warehouse
from tests.simulators.shop import day, shop
from tests.support import assert_same_tables

LAST = 15


def changing(name, change):
    return lambda rows: rows.assign(**{name: change(rows[name])})


def stamped_1970(rows):
    return rows.assign(timestamp=rows["timestamp"].mask(rows.index % 5 < 3, pd.Timestamp(0)))


def some_prefixed(rows):
    return rows.assign(user_id=rows["user_id"].mask(rows.index % 5 == 0, "web-" + rows["user_id"]))


def some_called(placeholder):
    return changing("user_id", lambda ids: ids.mask(ids.index % 8 == 0, placeholder))


def sent_twice(rows):
    return pd.concat([rows, changing("conversion_id", lambda ids: ids + "r")(rows)])


def ahead_of_their_clicks(rows):
    """Three hours early, and still within their day."""
    times = rows["timestamp"]
    return rows.assign(timestamp=times.mask(times.dt.hour >= 3, times - pd.Timedelta(hours=3)))


def events_as_kinds(rows):
    kinds = ["refund" if number % 5 == 0 else "sale" for number in rows.index]
    return rows.drop(columns="event").assign(kind=kinds)


FAULTS = {
    "headers": ("conversions", 3, lambda rows: rows[:0], "there are no rows"),
    "1970": ("conversions", 2, stamped_1970, "1970-01-01"),
    "renamed": ("conversions", 2, lambda r: r.rename(columns={"revenue": "v"}), "`revenue` has a"),
    "variants": ("clicks", 2, changing("variant", lambda v: v.str.lower()), "declared variant"),
    "ids": ("conversions", 2, changing("user_id", lambda ids: ids.str.upper()), "have the ids"),
    "a tenth": ("clicks", 1, lambda rows: rows[::10], "converted with no click"),
    "at random": ("conversions", 2, lambda r: r.sample(frac=0.6, random_state=0), "follow on"),
    "cents": ("conversions", 2, changing("revenue", lambda sums: sums * 100), "its unit"),
    "signs": ("conversions", 1, changing("revenue", lambda sums: -sums), "sign reversed"),
    "noon": ("conversions", 1, lambda r: r[r["timestamp"].dt.hour < 11], "no row from 11:00"),
    "spelling": ("clicks", 1, changing("experiment", lambda names: names.str.title()), "'Page'"),
    "twice": ("conversions", 1, sent_twice, "sent twice"),
    "default": ("conversions", 1, changing("revenue", lambda _: 30), "a default"),
    "store": ("conversions", 1, lambda rows: rows[rows["store"] == "app"], "`store` web"),
    "clock": ("conversions", 1, ahead_of_their_clicks, "time zone"),
    "prefix": ("conversions", 2, some_prefixed, "spelt in two ways"),
    "undefined": ("conversions", 1, some_called("undefined"), "lose the id"),
    "guest": ("conversions", 1, some_called("guest"), "lose the id"),
    "unmapped": ("conversions", 1, events_as_kinds, "`columns: {event: kind}`"),
    "refused": ("conversions", 1, changing("timestamp", lambda _: "noon"), "is refused"),
}
FIRST_DAYS = {name: 8 + 8 * place for place, name in enumerate(FAULTS)}


def days_of(name):
    return range(FIRST_DAYS[name], FIRST_DAYS[name] + FAULTS[name][1])


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    logs = shop(8 * len(FAULTS) + 8, users=800, rates=(0.2, 0.27), delay=0.3)
    logs.conversions["conversion_id"] = "o" + logs.conversions.index.astype(str)
    for name, (source, _, change, _) in FAULTS.items():
        logs.edit(source, days_of(name), change)
    site = logs.write(tmp_path_factory.mktemp("breaks"))
    site.run(day(logs.days - 1))
    return site


@pytest.mark.parametrize("name", FAULTS)
def test_a_fault_fails_its_days_and_names_the_cause(site, name):
    source, _, _, cause = FAULTS[name]
    for number in days_of(name):
        [(status, detail)] = site.rows(
            f"select status, detail from source_days where source = '{source}' "
            f"and day = '{day(number)}'"
        )
        assert status == "fail"
        assert cause in detail


def test_no_other_day_fails(site):
    broken = {(FAULTS[name][0], day(number)) for name in FAULTS for number in days_of(name)}
    assert set(site.rows("select source, day from source_days where status = 'fail'")) == broken


def test_a_call_is_invalid_from_the_first_broken_day(site):
    calls = site.sql("from decisions order by as_of")
    assert calls["decision"][7] == "ship"
    assert set(calls["decision"][8:]) == {"invalid"}
    assert f"In conversions on {day(8)}, there are no rows" in calls["reason"][8]


@pytest.fixture(scope="module")
def logs():
    return shop(LAST + 1, users=1200, rates=(0.1, 0.16))


def last_call(site):
    return site.sql("from decisions order by as_of desc limit 1").iloc[0]


def test_the_ways_on_and_who_is_spared(tmp_path, logs):
    """The day's orders are lost, and from the day after they lack a column that nobody uses."""
    broken = logs.copy().edit("conversions", [12], lambda rows: rows[:0])
    broken.edit("conversions", range(13, 16), lambda rows: rows.drop(columns="store"))
    rules = {
        "over": "end: 2026-03-06",
        "skips": f"skip_days: [{day(12)}]",
        "adapts": "traffic: {policy: thompson}",
    }
    copies = [logs.clicks.assign(experiment=name) for name in rules]
    broken.clicks = pd.concat([logs.clicks, *copies])
    site = broken.write(tmp_path, settings="fsiw: {window_days: 3, backtest_days: 0}")
    for name, rule in rules.items():
        site.write(
            f"experiments/{name}.yaml", (tmp_path / "experiments/page.yaml").read_text() + rule
        )
    site.run(day(LAST))

    def calls():
        return dict(
            site.rows(f"select experiment, decision from decisions where as_of = '{day(LAST)}'")
        )

    assert calls() == {"page": "invalid", "adapts": "invalid", "over": "ship", "skips": "ship"}
    assert site.rows("select distinct status from fsiw_status") == [("feed_break",)]
    users = site.sql(
        f"from user_reconciliation where experiment = 'skips' and as_of = '{day(LAST)}'"
    )
    assert users["skipped"][0] == logs.clicks["file"].between(7, 12).sum()
    assert users["users_analysed"][0] + users["skipped"][0] == len(logs.clicks)
    shares = site.sql(
        "from allocations where experiment = 'adapts' and variant = 'B' order by as_of"
    )
    assert shares["share"][12:].tolist() == pytest.approx([shares["share"][11]] * 4, abs=0.01)
    reason = site.rows(
        "select arg_max(reason, as_of) from traffic_status where experiment = 'adapts'"
    )
    assert f"The logs of {day(12)} are missing or broken" in reason[0][0]

    settings = tmp_path / "liftline.yaml"
    settings.write_text(
        f"{settings.read_text()}\naccepted: [{{source: conversions, day: {day(12)}}}]"
    )
    site.run(day(LAST))
    assert set(calls().values()) == {"ship"}
    assert site.rows("from source_days where status = 'fail'") == []


def test_a_gap_in_both_logs_fails_once_its_buyers_turn_up(tmp_path):
    logs = shop(8, users=400, delay=0.5, organic=0)
    for source in ("clicks", "conversions"):
        logs.edit(source, [4, 5], lambda _: None)
    site = logs.write(tmp_path)
    site.run(day(7))
    assert f"In clicks on {day(4)}, page has 0 rows" in last_call(site)["reason"]


def test_logs_that_end_are_analysed_through_their_last_day(tmp_path, logs):
    site = logs.write(tmp_path, experiment=f"end: {day(20)}")
    site.run(day(40))
    figures = (
        "select variant, estimate, ci_low from variant_estimates where as_of = '{}' order by all"
    )
    assert site.rows(figures.format(day(40))) == site.rows(figures.format(day(LAST)))
    assert site.rows("from decisions where decision = 'invalid'") == []
    assert f"The logs end on {day(LAST)}" in last_call(site)["reason"]


def test_a_day_is_measured_once_and_every_route_gives_the_same_tables(tmp_path, logs):
    """The first day's break shows only against the days after it."""
    broken = logs.copy().edit("conversions", [0], lambda rows: rows[:0])
    stepwise, at_once = broken.write(tmp_path / "a"), broken.write(tmp_path / "b")
    stepwise.run(day(1))
    assert last_call(stepwise)["decision"] == "continue"
    stepwise.run(day(LAST - 1))
    assert last_call(stepwise)["decision"] == "invalid"
    with open_engine(load_project(stepwise.root), day(LAST)) as engine:
        engine.run()
        assert engine.stages["source_days"].summary(engine).facts == {"days_measured": 2}
    at_once.run(day(LAST))
    assert_same_tables(stepwise.tables(), at_once.tables())


def test_ids_that_never_match_fail_through_the_command(tmp_path, logs):
    broken = logs.copy().edit("clicks", range(16), changing("user_id", lambda ids: "device" + ids))
    site = broken.write(tmp_path, experiment=f"end: {day(2)}")
    site.write("experiments/unseen.yaml", f"start: {day(0)}\nvariants: [A, B]")
    done = site.command("run", "--day", day(LAST))
    assert f"page (experiment, as of {day(LAST)}): invalid" in done.stdout
    assert "Do both logs use the same ids?" in " ".join(done.stdout.split())
    assert "warning: unseen: the check data_found warns. No click since" in done.stderr
    assert site.rows("from decisions where decision = 'keep_control'") == []
    with open_warehouse(site.root) as db:
        alerts = standing_alerts(db)
    assert alerts["check/page/feed_break"].state == "fail"
    assert alerts["check/unseen/data_found"].state == "warn"


def test_a_broken_feed_bars_no_variant_from_the_traffic(tmp_path, logs):
    saw_b = logs.clicks.query("variant == 'B'")["user_id"]

    def reverse_signs_of_b(rows):
        return rows.assign(revenue=rows["revenue"].mask(rows["user_id"].isin(saw_b), -100))

    broken = logs.copy().edit("conversions", range(8, LAST + 1), reverse_signs_of_b)
    site = broken.write(tmp_path, experiment="traffic: {policy: thompson}")
    site.run(day(LAST))
    shares = site.sql(f"from allocations where as_of = '{day(LAST)}'").set_index("variant")
    assert shares["share"]["B"] > 0.5
