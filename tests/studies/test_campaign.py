from datetime import timedelta

import pandas as pd
import pytest

from benchmarks.studies.routes import END, FIRST_DAY, START, methods_for, write_project
from liftline.demo.simulators.campaigns import active_anyway
from liftline.studies import campaign_logs
from liftline.studies.stats.differences import difference_in_differences
from tests.simulators.campaigns import few_treated
from tests.support import Site, assert_same_tables

SMALL = few_treated(0, 150, controls=400, uplift=100, staggered=True)


def verdict_on(site, day=END):
    assert site.run(day).problems == ()
    return site.sql("from study_verdicts").iloc[0]


def edit(site, path, old, new):
    site.write(path, (site.root / path).read_text().replace(old, new))


def test_a_campaign_off_the_site_is_compared_with_the_whole_population(site):
    write_project(SMALL, site.root, "visits: []")

    verdict = verdict_on(site)

    assert (verdict.arm, verdict.verdict, verdict.provisional) == ("summer_lp", "effect", False)
    assert verdict.ci_low < SMALL.true_effect < verdict.ci_high
    assert verdict.estimate == pytest.approx(methods_for(SMALL).did.value)
    assert verdict.total == pytest.approx(verdict.estimate * verdict.treated * 20)
    assert "was not checked" in verdict.reason
    assert site.rows("select count(estimate) from causal_estimates") == [(4,)]
    [(learned,)] = site.rows("select estimate from causal_estimates where method = 'x_learner'")
    assert site.rows("select count(distinct unit_id), avg(effect) from study_unit_effects") == [
        (verdict.treated, pytest.approx(learned))
    ]


def test_clickers_who_were_active_anyway_are_compared_with_that_days_visitors(site):
    world = active_anyway(0, users=3000, click_rate=0.2)
    write_project(world, site.root)
    verdict, arrays = verdict_on(site), methods_for(world)
    found = dict(site.rows("select method, estimate from causal_estimates"))

    assert verdict.verdict == "no_evidence"
    assert found["did"] == pytest.approx(difference_in_differences(arrays.units).value)
    assert found["counterfactual"] == pytest.approx(arrays.counterfactual.average.value)

    write_project(world, site.root, "visits: []")
    assert verdict_on(site).ci_low > 0


@pytest.mark.parametrize("logged", ["the campaign's clicks", "all of the clickers' visits"])
def test_being_on_the_site_is_no_effect_when_the_other_visits_are_not_logged(site, logged):
    write_project(active_anyway(0, users=3000, click_rate=0.2), site.root)
    clicks = pd.read_parquet(site.root / "clicks.parquet")
    kept = clicks.experiment == "summer_lp"
    if logged == "all of the clickers' visits":
        kept = clicks.user_id.isin(clicks.user_id[kept])
    site.write("clicks.parquet", clicks[kept])

    verdict = verdict_on(site)

    assert (verdict.verdict, verdict.ci_low > 0) == ("unreliable", True)
    assert "set `visits: []`" in verdict.reason


def test_a_users_table_gives_segments_as_of_the_start_and_leaves_staff_out(tmp_path):
    on_clicks, on_users = Site(tmp_path / "clicks"), Site(tmp_path / "users")
    for site in (on_clicks, on_users):
        write_project(SMALL, site.root, "visits: []\nsegments: [tier]")
    logs = {
        kind: pd.read_parquet(on_users.root / f"{kind}.parquet")
        for kind in ("clicks", "conversions")
    }
    users = pd.DataFrame({"user_id": pd.concat(logs.values()).user_id.unique()})
    users = users.assign(tier=users.index % 2, is_staff=users.index % 7 == 0, timestamp=FIRST_DAY)
    upgraded = users.assign(tier=2, is_staff=False, timestamp=START)
    on_users.write("users.csv", pd.concat([users, upgraded]))
    edit(
        on_users,
        "liftline.yaml",
        "sources:",
        "exclude: is_staff\nsources:\n  users: {path: users.csv}",
    )

    logs["conversions"].merge(users[~users.is_staff][["user_id"]]).to_parquet(
        on_clicks.root / "conversions.parquet"
    )
    earlier = logs["conversions"][logs["conversions"].timestamp < str(START)]
    clicks = pd.concat(
        [logs["clicks"], earlier[["timestamp", "user_id"]].assign(experiment="home")]
    )
    on_clicks.write("clicks.parquet", clicks.merge(users[~users.is_staff][["user_id", "tier"]]))
    on_users.write("clicks.parquet", clicks)

    expected, found = verdict_on(on_clicks), verdict_on(on_users)
    assert (found.treated, found.estimate) == (expected.treated, pytest.approx(expected.estimate))
    assert_same_tables(*({"segments": s.tables()["study_segments"]} for s in (on_users, on_clicks)))
    assert on_users.rows("select level from study_segments where segment = 'tier' order by 1") == [
        ("0",),
        ("1",),
    ]


def test_a_real_lift_is_found_from_a_sample_of_the_visitors(site, monkeypatch):
    monkeypatch.setattr(campaign_logs, "_MAX_VISITS", 2000)
    world = active_anyway(1, users=3000, lift=1, click_rate=0.1)
    write_project(world, site.root)

    verdict = verdict_on(site)

    assert verdict.verdict == "effect"
    assert verdict.ci_low < world.true_effect < verdict.ci_high
    assert verdict.controls < 1200


@pytest.mark.parametrize(
    ("world", "settings"),
    [(active_anyway(1, users=3000, lift=1, click_rate=0.1), ""), (SMALL, "visits: []")],
)
def test_a_sample_of_the_people_stands_for_them_all(site, monkeypatch, world, settings):
    everyone, _ = methods_for(world).units.group_sizes
    monkeypatch.setattr(campaign_logs, "_MAX_CLICKERS", everyone // 2)
    monkeypatch.setattr(campaign_logs, "_MAX_CONTROLS", world.users // 2)
    write_project(world, site.root, settings)

    verdict = verdict_on(site)

    assert verdict.verdict == "effect"
    assert verdict.ci_low < world.true_effect < verdict.ci_high
    assert verdict.treated == everyone
    assert verdict.controls < 0.55 * world.users
    [(scored,)] = site.rows("select count(*) from study_unit_effects")
    assert scored == pytest.approx(everyone / 2, rel=0.2)
    assert site.rows("select value from study_diagnostics where check_name = 'sampled'") == [
        (scored,)
    ]


def test_a_study_that_has_settled_is_not_computed_again_nor_moved_by_later_logins(
    site, monkeypatch
):
    write_project(SMALL, site.root, "visits: []")
    clicks = pd.read_parquet(site.root / "clicks.parquet")
    # Nothing settles while the logs are silent.
    logged = pd.concat(
        [clicks, clicks.iloc[:1].assign(timestamp=pd.Timestamp(END + timedelta(14)))]
    )
    site.write("clicks.parquet", logged.assign(user_id="anon-" + logged.user_id))
    logins = clicks[["timestamp", "user_id"]].assign(anonymous_id="anon-" + clicks.user_id)
    later = pd.Timestamp(END + timedelta(20))
    mergers = logins.assign(timestamp=later, anonymous_id=clicks.user_id, user_id="one")
    site.write("ids.csv", pd.concat([logins, mergers.iloc[:9]]).astype({"timestamp": "M8[s]"}))
    edit(site, "liftline.yaml", "sources:", "sources:\n  identities: {path: ids.csv}")

    assert verdict_on(site, END + timedelta(30)).estimate == pytest.approx(
        methods_for(SMALL).did.value
    )
    monkeypatch.delattr(campaign_logs, "CampaignLogs")
    assert verdict_on(site, END + timedelta(31)).as_of == pd.Timestamp(END + timedelta(31))


def test_a_refund_is_no_conversion(site):
    write_project(SMALL, site.root, "outcome: conversions")
    before = verdict_on(site).estimate
    orders = pd.read_parquet(site.root / "conversions.parquet")
    site.write("conversions.parquet", pd.concat([orders, orders.assign(event="refund")]))

    assert verdict_on(site).estimate == pytest.approx(before)


def test_a_study_counts_the_projects_conversions_less_refunds_and_not_its_carts(site):
    write_project(SMALL, site.root)
    orders = pd.read_parquet(site.root / "conversions.parquet").assign(event="purchase")
    carts = orders.assign(event="cart", shop="web", revenue=99)
    kept, returned = orders.assign(shop="web"), orders.assign(shop="web", revenue=7)
    refunds = orders.assign(event="refund", revenue=7)
    site.write("conversions.parquet", pd.concat([kept, returned, carts, refunds]))
    verdict = verdict_on(site)
    assert verdict.verdict == "unreliable"
    assert "several events: 'cart' and 'purchase'" in verdict.reason

    chosen = "metrics: {conversion: {event: purchase, where: shop = 'web'}}\nsources:"
    edit(site, "liftline.yaml", "sources:", chosen)
    assert verdict_on(site).estimate == pytest.approx(methods_for(SMALL).did.value)


def test_purchases_after_login_count(site):
    write_project(SMALL, site.root)
    clicks = pd.read_parquet(site.root / "clicks.parquet")
    site.write("clicks.parquet", clicks.assign(user_id="anon-" + clicks.user_id))
    site.write(
        "ids.csv", clicks[["timestamp", "user_id"]].assign(anonymous_id="anon-" + clicks.user_id)
    )
    edit(site, "liftline.yaml", "sources:", "sources:\n  identities: {path: ids.csv}")

    assert verdict_on(site).estimate == pytest.approx(methods_for(SMALL).did.value)


def test_segments_come_from_the_last_click_before_the_start(site):
    write_project(SMALL, site.root, "segments: [Device]\noutcome: conversions")
    clicks = pd.read_parquet(site.root / "clicks.parquet").assign(device="later")
    ids = pd.read_parquet(site.root / "conversions.parquet").user_id.drop_duplicates()
    earlier = pd.DataFrame({"user_id": ids, "experiment": "home", "variant": "page"})
    first = earlier.assign(timestamp=pd.Timestamp(FIRST_DAY), device="old")
    last = earlier.iloc[::2].assign(timestamp=pd.Timestamp(START - timedelta(1)), device="new")
    site.write("clicks.parquet", pd.concat([clicks, first, last]))

    assert verdict_on(site).verdict == "no_evidence"
    levels = site.rows("select level from study_segments where segment = 'Device' order by 1")
    assert levels == [("new",), ("old",)]


def test_before_and_during_the_period(site):
    write_project(SMALL, site.root)

    before = verdict_on(site, START - timedelta(1))
    during = verdict_on(site, START + timedelta(9))

    assert (before.verdict, pd.isna(before.estimate)) == ("unreliable", True)
    assert f"does not begin until {START}" in before.reason
    assert (during.provisional, during.periods) == (True, 10)
    assert during.ci_low < SMALL.true_effect < during.ci_high


@pytest.mark.parametrize(
    ("path", "old", "new", "call", "cause"),
    [
        ("liftline.yaml", str(FIRST_DAY), "2026-05-01", "effect", "only 60 of the 180 days"),
        ("liftline.yaml", str(FIRST_DAY), str(START), "unreliable", "nothing is known from before"),
        ("studies/summer.yaml", "summer_lp", "it's", "unreliable", "No click in the period has"),
        ("studies/summer.yaml", "kind", "event: x\nkind", "unreliable", "Nobody has revenue"),
    ],
)
def test_logs_that_fall_short_are_named(site, path, old, new, call, cause):
    write_project(SMALL, site.root, "visits: []")
    edit(site, path, old, new)

    verdict = verdict_on(site)

    assert verdict.verdict == call
    assert cause in verdict.reason


def test_an_absent_promised_file_makes_the_figure_unreliable(site):
    write_project(SMALL, site.root, "pre_days: 12")
    purchases = pd.read_parquet(site.root / "conversions.parquet")
    for day, rows in purchases.groupby(purchases.timestamp.dt.date):
        if START - timedelta(12) <= day != END - timedelta(3):
            site.write(f"sales/{day}.parquet", rows)
    edit(site, "liftline.yaml", "conversions.parquet", "'sales/{date}.parquet'")

    verdict = verdict_on(site)

    assert (verdict.verdict, pd.isna(verdict.estimate)) == ("unreliable", False)
    assert f"conversions log has no file for {END - timedelta(3)}." in verdict.reason


def test_a_feed_that_breaks_in_the_period_makes_the_figure_unreliable(site):
    write_project(active_anyway(1, users=6000, lift=1, click_rate=0.1), site.root, "pre_days: 40")
    purchases = pd.read_parquet(site.root / "conversions.parquet")
    day = purchases.timestamp.dt.date
    site.write(
        "conversions.parquet", purchases[~day.between(START + timedelta(3), START + timedelta(8))]
    )

    verdict = verdict_on(site)

    assert verdict.verdict == "unreliable"
    assert site.rows("select check_name from study_diagnostics where status = 'fail'") == [
        ("feed_break",)
    ]
