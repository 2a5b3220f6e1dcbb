"""What the reports say when the past changes, and what they leave alone when it does not."""

import shutil

import pandas as pd
import pytest

from liftline.publish import site as reports
from tests.pipeline.sites import CONVERSIONS, busy_site, day
from tests.report.ordinary import LAST_DAY, write_regions
from tests.report.reading import text_of
from tests.support import Site

GAIN = "select arg_max(gain_per_30_days, as_of) from decisions where experiment = 'winner'"


@pytest.fixture(scope="module")
def replaced(ordinary, tmp_path_factory):
    """Overnight, one test's orders grow sevenfold, another's swap sides, and a study's go flat."""
    site = Site(tmp_path_factory.mktemp("replaced"))
    shutil.copytree(ordinary.root, site.root, dirs_exist_ok=True)
    orders, spend = (pd.read_csv(site.root / f"{name}.csv") for name in ("conversions", "spend"))
    orders.loc[orders.user_id.str.startswith("winner"), "revenue"] *= 7
    site.write("conversions.csv", orders)
    clicks = pd.read_csv(site.root / "clicks.csv")
    swapped = clicks.experiment == "settled"
    clicks.loc[swapped, "variant"] = clicks.variant.map({"A": "B", "B": "A"})
    site.write("clicks.csv", clicks)
    spend.loc[0, "cost"] += 1
    site.write("spend.csv", spend)
    write_regions(site, lift=0)
    assert not site.run(LAST_DAY).problems
    return site


def test_a_moved_gain_gives_the_old_value_the_new_and_the_file(ordinary, replaced):
    [(old,)], [(new,)] = ordinary.rows(GAIN), replaced.rows(GAIN)
    assert new == pytest.approx(7 * old)
    words = f"30 days went from +¥{old:,.0f} to +¥{new:,.0f}. Cause: conversions.csv changed."
    for page in ("experiment-winner", "index"):
        assert words in text_of(replaced.root / f"reports/{page}.html")


def test_an_overturned_study_names_its_own_file_alone(ordinary, replaced):
    [(old,)] = ordinary.rows("select estimate from study_verdicts where study = 'television'")
    page = text_of(replaced.root / "reports/study-television.html")
    assert (
        "to “Do not claim an effect”. The effect on sales per region per week went from "
        f"+{old:,.0f} to"
    ) in page
    assert "Cause: regions.csv changed." in page


def test_a_flipped_call_blames_only_the_file_that_changed_its_users(replaced):
    page = text_of(replaced.root / "reports/experiment-settled.html")
    assert "restated from “Keep A” to “Ship B”" in page
    assert "Cause: clicks.csv changed." in page
    flips = "select distinct what_changed from decision_log where decision <> previous_decision"
    assert replaced.rows(flips) == [("clicks.csv changed",)]


def test_what_hardly_moved_is_not_news(replaced):
    for page in ("budget-march", "experiment-long", "study-posters"):
        assert "estated" not in text_of(replaced.root / f"reports/{page}.html")


def test_a_new_day_builds_no_page_for_what_has_settled(ordinary, tmp_path, monkeypatch):
    site, built, build = Site(tmp_path), set(), reports.with_evidence
    shutil.copytree(ordinary.root, site.root, dirs_exist_ok=True)
    (site.root / "reports/study-posters.html").unlink()
    monkeypatch.setattr(
        reports,
        "with_evidence",
        lambda db, pages: build(db, built.update(p.name for p in pages) or pages),
    )
    site.run("2026-03-13")
    assert {"winner", "march", "posters"} <= built
    assert not built & {"shipped", "television", "next_month", "spring_sale"}

    kept = {file: text_of(file) for file in site.root.glob("reports/*.html")}
    assert site.command("report").returncode == 0
    assert [file.name for file, content in kept.items() if text_of(file) != content] == []


def test_a_file_is_blamed_once_though_another_subject_keeps_failing(tmp_path):
    site = busy_site(tmp_path)
    site.write("experiments/broken.yaml", "strat: 2026-03-01")
    site.run(day(6))
    site.write(f"conversions/{day(1)}.csv", f"{CONVERSIONS}{day(1)} 23:00,stranger,x,1\n")
    site.run(day(6))
    site.write("experiments/lp.yaml", f"start: {day(1)}\nwindow_days: 3\nvariants: [B, A]")
    site.run(day(6))
    latest = "select what_changed from decision_log qualify logged_at = max(logged_at) over ()"
    assert set(site.rows(latest)) == {("experiments/lp.yaml changed",)}
