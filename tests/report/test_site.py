import re
import shutil
from datetime import date

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from liftline.common.sql import connect, literal
from liftline.demo.simulators.delayed import DelayedTest
from liftline.engine.catalog import RESULT_TABLES
from liftline.publish.site import write_reports
from liftline.report.names import page_file
from tests.report.reading import plots_of, text_of
from tests.support import Site


@pytest.fixture
def site(tmp_path):
    """B wins on the eighth day."""
    site, test = Site(tmp_path), DelayedTest([[100, 100]] * 9, [0.1, 0.4], 7)
    clicks, conversions = test.logs(np.random.default_rng(0), "lp", date(2026, 3, 1))
    site.write("clicks.csv", clicks)
    site.write("conversions.csv", conversions)
    sources = "{clicks: {path: clicks.csv}, conversions: {path: conversions.csv}}"
    site.write("liftline.yaml", f"start: 2026-03-01\nsources: {sources}\n")
    site.write("experiments/lp.yaml", "start: 2026-03-01\nwindow_days: 7\nvariants: [A, B]\n")
    site.run("2026-03-09")
    return site


@pytest.fixture
def tables(demo):
    """The demo's warehouse, free to be changed."""
    with connect() as db:
        db.execute(f"attach {literal(demo.site.root / 'warehouse.duckdb')} as demo (read_only)")
        for (name,) in db.execute("select table_name from duckdb_tables()").fetchall():
            db.execute(f"create table {name} as from demo.{name} limit 20000")
        yield db


def test_a_page_opens_with_the_action_the_reason_and_the_money(demo):
    [(reason, money)] = demo.site.rows(
        "select reason, gain_per_30_days from decisions "
        "where experiment = 'checkout_page' order by as_of desc limit 1"
    )
    opening = f"The call was: {reason} Revenue per 30 days +${money:,.0f} "
    assert opening in text_of(demo.reports / "experiment-checkout_page.html")


def test_no_money_is_promised_without_evidence(demo):
    assert "per 30 days Unclear" in text_of(demo.reports / "experiment-landing_page.html")
    for too_early_or_invalid in ("countdown_timer", "shipping_banner"):
        page = text_of(demo.reports / f"experiment-{too_early_or_invalid}.html")
        assert "per 30 days" not in page


def test_charts_draw_the_published_figures(demo):
    plots = plots_of(demo.reports / "experiment-countdown_timer.html")
    rows = demo.site.sql(
        "from comparisons where experiment = 'countdown_timer' and role = 'primary' order by as_of"
    )
    band, line = plots["Lift in conversion against the control"]["data"]
    assert line["y"] == list(rows["lift"])
    assert band["y"] == [*rows["seq_lift_high"], *rows["seq_lift_low"][::-1]]
    for density in plots["Where each true value may lie"]["data"]:
        assert np.trapezoid(density["y"], density["x"]) == pytest.approx(1, abs=1e-3)


def test_the_index_tells_of_a_new_call_and_of_a_restated_one(site):
    index = site.root / "reports/index.html"
    assert "lp 8 Mar 2026 Now “Ship B”; it was “Keep running”." in text_of(index)
    site.write("experiments/lp.yaml", "start: 2026-03-01\nwindow_days: 7\nvariants: [B, A]\n")
    site.run("2026-03-09")
    assert re.search(
        "“Ship B” to “Keep B”. [^“]* Cause: experiments/lp.yaml changed.", text_of(index)
    )


def test_a_failed_subject_says_that_its_results_are_older(site):
    site.write("experiments/lp.yaml", "strat: 2026-03-01\n")
    site.run("2026-03-10")
    page = text_of(site.root / "reports/experiment-lp.html")
    assert re.search("these are older results .*strat.* as of 9 Mar 2026 Ship B", page)
    assert "Needs attention lp : The last run failed" in text_of(site.root / "reports/index.html")


def test_only_liftlines_own_pages_go_with_a_deleted_subject(site):
    page = site.root / "reports/experiment-lp.html"
    shutil.copy(page, page.with_name("experiment-kept.html"))
    site.write("reports/notes.html", "mine")
    (site.root / "experiments/lp.yaml").unlink()
    site.run("2026-03-09")
    names = {file.stem for file in page.parent.glob("*.html")}
    assert names == {"index", "data-logs", "overview-programme", "experiment-kept", "notes"}
    assert "No experiment, study or budget has results" in text_of(page.with_name("index.html"))


def test_a_plans_download_goes_with_its_budget_and_a_users_file_stays(tables, tmp_path):
    write_reports(tables, tmp_path)
    own = Site(tmp_path).write("reports/budget-next_month.csv", "mine")
    assert len(list(tmp_path.glob("reports/budget-*"))) == 3
    tables.execute("delete from budget_strategies")
    write_reports(tables, tmp_path)
    assert list(tmp_path.glob("reports/budget-*")) == [own]


def test_the_command_writes_what_the_run_wrote(site):
    page = site.root / "reports/experiment-lp.html"
    written = page.read_bytes()
    shutil.rmtree(page.parent)
    assert site.command("report").stdout == "Report: reports/index.html\n"
    assert page.read_bytes() == written


def test_the_command_refuses_a_folder_without_results(tmp_path):
    done = Site(tmp_path).command("report")
    assert (done.returncode, list(tmp_path.iterdir())) == (2, [])
    assert "`liftline run` writes it" in done.stderr


def test_every_subject_has_a_small_page_that_the_index_links(awkward):
    reports = awkward.root / "reports"
    cards = re.findall(r'class="card" href="(.*?)"', (reports / "index.html").read_text("utf-8"))
    assert len({card.lower() for card in cards}) == len(list(awkward.root.glob("*/*.yaml")))
    for card in cards:
        assert (reports / card).stat().st_size < 150_000
        assert not re.search(r"\b(None|nan)\b", text_of(reports / card))
    assert "Showing 25 of 300 variants" in text_of(reports / "experiment-many.html")


def test_years_of_days_are_thinned_but_end_on_the_last(tables, tmp_path):
    for table in ("decisions", "comparisons", "variant_estimates", "lag_weights"):
        tables.execute(
            f"insert into {table} select {table}.* replace (as_of + days::int as as_of) "
            f"from {table}, range(1, 3600) as later(days) "
            "where as_of = '2024-02-29' and experiment = 'countdown_timer'"
        )
    write_reports(tables, tmp_path)
    plots = plots_of(tmp_path / "reports/experiment-countdown_timer.html")
    days = plots["Lift in conversion against the control"]["data"][-1]["x"]
    assert (200 < len(days) <= 400, days[-1]) == (True, "2034-01-06")


def test_of_many_channels_the_largest_are_drawn(tables, tmp_path):
    for table in ("budget_plans", "budget_curves"):
        tables.execute(
            f"insert into {table} select {table}.* "
            "replace (channel || n as channel, spend / n as spend) "
            f"from {table}, range(2, 21) as copies(n)"
        )
    write_reports(tables, tmp_path)
    page = tmp_path / "reports/budget-next_month.html"
    assert "Showing 50 of 60 channels" in text_of(page)
    lines = plots_of(page)["Spend by day"]["data"]
    assert (len(lines), lines[0]["name"]) == (6, "search")


def test_a_provisional_page_gives_no_money_and_no_chance(site, tmp_path_factory):
    early = Site(tmp_path_factory.mktemp("early"))
    written = shutil.ignore_patterns(".liftline", "reports", "*.duckdb")
    shutil.copytree(site.root, early.root, ignore=written, dirs_exist_ok=True)
    early.run("2026-03-03")
    page = text_of(early.root / "reports/experiment-lp.html")
    assert "Firm on 8 Mar 2026" in page
    assert not re.search("per 30 days|over 99%", page)


@pytest.mark.parametrize("share", [0.3, 1])
def test_pages_survive_missing_figures(tables, tmp_path, share):
    never_missing = {"propensity_low", "propensity_high", "spend", "target_lift"}
    for table in RESULT_TABLES.values():
        for name, column in table.columns.items():
            if column.type == "DOUBLE" and name not in never_missing:
                chosen = f"hash(rowid, '{name}') % 100 < {share * 100}"
                tables.execute(f'update {table.name} set "{name}" = null where {chosen}')
    write_reports(tables, tmp_path)
    assert len(list(tmp_path.glob("reports/*.html"))) == 9
    assert not any("None" in text_of(file) for file in tmp_path.glob("reports/*.html"))


def test_pages_survive_empty_tables(tables, tmp_path):
    for name in RESULT_TABLES.keys() - {"decisions", "study_verdicts", "budget_strategies"}:
        tables.execute(f"delete from {name}")
    write_reports(tables, tmp_path)
    assert [plots_of(file) for file in tmp_path.glob("reports/*.html")] == [{}] * 9


@settings(derandomize=True)
@given(st.sets(st.text("aA.-_ /\\é夏", max_size=4) | st.text(min_size=70), min_size=2))
def test_file_names_are_plain_and_distinct(names):
    files = {page_file(kind, name) for kind in ("experiment", "study") for name in names}
    assert len(files) == 2 * len(names)
    assert all(re.fullmatch(r"[a-z][a-z0-9._-]{0,90}\.html", file) for file in files)
