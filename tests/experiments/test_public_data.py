from datetime import date

import pandas as pd
import pytest
import tea_tasting as tt

from tests.experiments.scenes import Scenes, day
from tests.support import Site, public_data

CONVERSION = "metric = 'conversion' and as_of = (select max(as_of) from decisions)"


def test_olist(tmp_path):
    folder, site = public_data("olist_funnel"), Site(tmp_path)
    site.write(
        "liftline.yaml",
        f"""
        start: 2018-01-01
        sources:
          clicks:
            path: {folder}/olist_marketing_qualified_leads_dataset.csv
            columns: {{timestamp: first_contact_date, user_id: mql_id, variant: origin}}
            computed: {{experiment: "'origin'"}}
          conversions:
            path: {folder}/olist_closed_deals_dataset.csv
            columns: {{timestamp: won_date, user_id: mql_id}}
        """,
    )
    settings = "start: 2018-01-01\nend: 2018-05-31\nwindow_days: 30\n"
    site.write(
        "experiments/origin.yaml", settings + "variants: [organic_search, paid_search, social]"
    )
    assert not site.run(date(2018, 7, 1)).problems
    rows = site.sql(f"from variant_estimates where {CONVERSION} order by variant")
    assert rows["users"].tolist() == [1736, 1182, 1051]
    assert (rows["estimate"] * rows["users"]).tolist() == pytest.approx([175, 123, 39])
    assert site.rows("select arg_max(decision, as_of) from decisions") == [("invalid",)]


def test_udacity(tmp_path):
    file, site = public_data("udacity_ab/ab_data.csv.gz"), Site(tmp_path)
    site.write(
        "liftline.yaml",
        f"""
        start: 2017-01-02
        sources:
          clicks: {{path: {file}, columns: {{variant: group}}, computed: {{experiment: "'page'"}}}}
          conversions: {{path: {file}, where: "converted = '1'"}}
        """,
    )
    settings = "start: 2017-01-02\nwindow_days: 30\nvariants: [control, treatment]"
    site.write("experiments/page.yaml", settings)
    assert not site.run(date(2017, 3, 1)).problems
    rows = site.sql(f"from variant_estimates where {CONVERSION} order by variant")
    assert rows["users"].tolist() == [144_300, 144_389]
    assert (rows["estimate"] * rows["users"]).tolist() == pytest.approx([17_468, 17_268])
    assert site.rows("from decisions where decision in ('ship', 'invalid')") == []


def as_logs(users, name, variant, events):
    """One row a user, spread over five days; `events` maps each event to days after the click."""
    clicks = pd.DataFrame({"user_id": users.index, "experiment": name, "variant": users[variant]})
    clicks["timestamp"] = pd.Timestamp(day(0)) + pd.to_timedelta(users.index % 5, unit="D")
    conversions = [
        clicks.loc[users[event] > 0, ["user_id", "timestamp"]].assign(
            event=event,
            timestamp=lambda rows, after=after: rows["timestamp"] + pd.Timedelta(days=after),
            revenue=users[event].astype(float),
        )
        for event, after in events.items()
    ]
    return clicks, pd.concat(conversions)


def assert_agrees_with_tea_tasting(rows, users, variant, control, columns):
    for metric, column in columns.items():
        numbers = users.astype({column: float})
        for row in rows[rows["metric"] == metric].itertuples():
            theirs = tt.Mean(column).analyze(numbers, control, row.variant, variant)
            expected = (theirs.effect_size_ci_lower, theirs.effect_size_ci_upper, theirs.pvalue)
            assert (row.diff_low, row.diff_high, row.p_value) == pytest.approx(
                expected, rel=1e-3, abs=1e-9
            )


def test_cookie_cats(tmp_path):
    users = pd.read_csv(public_data("cookie_cats/cookie_cats.csv"))
    site = Scenes(tmp_path, "metrics: {day_7: {kind: retention, after_days: 7}}")
    settings = "end: 2026-03-05\nwindow_days: 8\nvariants: [gate_30, gate_40]\nprimary: day_7"
    site.add(
        "gate", settings, *as_logs(users, "gate", "version", {"retention_1": 1, "retention_7": 7})
    )
    site.run(day(12))
    rows = site.last("comparisons", "gate", "metric = 'day_7'")
    assert rows["p_value"].tolist() == pytest.approx([0.00155], abs=1e-5)
    assert_agrees_with_tea_tasting(rows, users, "version", "gate_30", {"day_7": "retention_7"})
    assert site.last("decisions", "gate").decision[0] == "keep_control"


def test_hillstrom(tmp_path):
    users = pd.read_csv(public_data("hillstrom/hillstrom.csv"))
    metrics = "metrics: {conversion: {event: visit}, revenue: {kind: sum, event: spend}}"
    site = Scenes(tmp_path, metrics)
    clicks, conversions = as_logs(users, "mail", "treatment", {"visit": 1, "spend": 2})
    settings = "window_days: 7\nvariants: [No E-Mail, Mens E-Mail, Womens E-Mail]\nsegments: womens"
    site.add("mail", settings, clicks.assign(womens=users["womens"]), conversions)
    site.run(day(11))
    rows = site.last("comparisons", "mail")
    assert rows["diff"].tolist() == pytest.approx([0.07659, 0.04523, 0.770, 0.424], rel=2e-3)
    columns = {"conversion": "visit", "revenue": "spend"}
    assert_agrees_with_tea_tasting(rows, users, "treatment", "No E-Mail", columns)
    by_past = site.last(
        "segment_comparisons", "mail", "variant like 'W%' and metric = 'conversion'"
    )
    assert by_past["diff"].tolist() == pytest.approx([0.0111, 0.0731], abs=1e-4)
    assert by_past["heterogeneity_p"].max() < 1e-6
    assert site.last("decisions", "mail").variant[0] == "Mens E-Mail"
