"""The programme's totals, page and commands."""

import json
import shutil

import numpy as np
import pytest
from typer.testing import CliRunner

from benchmarks.programme.total import LIFTS, coverage
from liftline.cli import app
from liftline.common import wording as say
from liftline.programme.summary import EVERYTHING, Summary
from liftline.project.loading import load_project
from liftline.store.warehouse import open_warehouse
from tests.browser import PHONE, offline_page
from tests.experiments.scenes import day
from tests.report.reading import table_of, text_of

PAGE = "reports/overview-programme.html"


def invoke(root, *arguments):
    return CliRunner().invoke(app, [*arguments, "--project", str(root)])


def found(site, *arguments):
    printed = invoke(site.root, "programme", *arguments, "--format", "json").stdout
    return {row["experiment"] for row in json.loads(printed)}


def test_the_total_is_of_what_shipped_and_holds_the_truth(site):
    with open_warehouse(site.root) as db:
        summary = Summary(EVERYTHING.rows(db))
    [(total,)] = site.rows("select sum(gain_per_30_days) from programme where status = 'shipped'")
    assert summary.gain.value == pytest.approx(total)
    # Seven winners with 1.3 visits a user in the window, one with a single visit, and a tie.
    truth = (7 * 1.3 + 1) * 0.06 * 50 * 400 * 30
    assert summary.gain.low < truth < summary.gain.high
    assert (len(summary.winners), len(summary.judged)) == (14, 16)
    page = text_of(site.root / PAGE)
    assert f"from 9 tests shipped {say.gain(total)} Plausibly {say.gain(summary.gain.low)}" in page
    assert "Win rate 88% 14 of 16" in page


def test_a_lone_test_has_the_interval_of_its_own_page(site):
    [row] = site.sql("from programme where experiment = 'recorded'").itertuples()
    figure = (
        f"{say.gain(row.gain_per_30_days)} {say.plausibly(row.gain_low, row.gain_high, say.gain)}"
    )
    assert figure in text_of(site.root / "reports/experiment-recorded.html")
    printed = invoke(site.root, "programme", "checkout").stdout
    assert figure in " ".join(printed.split()).replace(". P", " P")


def test_the_interval_covers_although_only_winners_ship():
    """Where lifts are small or absent it is cautious, since a winner may be a false one."""
    assert 0.92 < np.mean(coverage(LIFTS["SD 10%"], tests=15, programmes=200)) < 0.995
    assert np.mean(coverage(LIFTS["SD 2%"], tests=15, programmes=200)) > 0.92
    assert np.mean(coverage(LIFTS["None"], tests=5, programmes=500)) > 0.92


def test_a_holdout_stands_beside_the_total(site):
    [(measured,)] = site.rows(
        "select diff from comparisons where experiment = 'holdout' "
        f"and metric = 'revenue' and as_of = '{day(27)}'"
    )
    page = text_of(site.root / PAGE)
    assert f"measured by the holdout “holdout” {say.gain(measured * 400 * 30)} Plausibly" in page
    [(promised,)] = site.rows(
        f"select sum(gain_per_30_days * (date '{day(28)}' - outcome_day) / 28) "
        "from programme where status = 'shipped'"
    )
    assert f"promised {say.gain(promised)}" in page


def test_the_command_searches(site):
    assert found(site, "FIELDS", "fewer") == found(site, "--owner", "maya") == {"planned"}
    assert found(site, "growth") == found(site, "--tag", "Q1") == {"recorded"}
    assert found(site, "ramp", "--status", "closed") == {"ramp_back"}
    assert found(site, "--from", str(day(20)), "--to", str(day(20))) >= {"ramp", "recorded_ramp"}
    assert found(site, "--tag", "check") == found(site, "%") == set()
    assert "from 1 test shipped" in invoke(site.root, "programme", "checkout").stdout


def test_the_page_searches_on_a_phone(site, browser):
    with offline_page(browser, site.root / PAGE, PHONE) as page:
        assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")
        tests = page.locator(".block", has=page.get_by_role("searchbox"))
        for words, name in (("<b>fields", "planned"), ("growth q1", "recorded")):
            page.get_by_role("searchbox").fill(words)
            assert tests.locator("tbody tr:visible td:first-child").all_inner_texts() == [name]
        tests.get_by_role("link").click()
        assert page.get_by_role("heading", level=1).inner_text().startswith("Shipped B")


def test_an_experiment_without_a_file_is_listed_and_drafted(site, tmp_path):
    listed = table_of(site.root / PAGE, "Not analysed")
    assert [row[0] for row in listed[1:]] == ["no file", "../uneven"]
    for name in ("liftline.yaml", "warehouse.duckdb"):
        shutil.copy(site.root / name, tmp_path)

    assert invoke(tmp_path, "draft", "no file").exit_code == 0
    [drafted] = load_project(tmp_path).experiments
    assert (drafted.name, drafted.start, drafted.control) == ("no file", day(2), "Control")
    assert {name: v.weight for name, v in drafted.variants.items()} == {"Control": 1, "yes: 1": 1}

    refusals = {
        "no file": "already exists",
        "nofile": "nearest is 'no file'",
        "../uneven": "name a",
    }
    for name, message in refusals.items():
        assert message in str(invoke(tmp_path, "draft", name).exception)
    [(uneven,)] = site.rows("select draft from undeclared_experiments where experiment like '..%'")
    assert "A: {weight: 90}\n  control: {weight: 10}" in uneven
    assert "control: control\n" in uneven
