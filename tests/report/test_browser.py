from dataclasses import replace

import pytest

from liftline.common.wording import AMOUNT
from liftline.publish import site as reports
from liftline.report import charts
from liftline.report.content import Chart
from liftline.report.names import page_file
from liftline.report.render import render_alone
from liftline.store.warehouse import open_warehouse
from tests.browser import PHONE, offline_page
from tests.firefox import firefox
from tests.report.awkward import LINK, NAMES, SCRIPT, VARIANTS

CHARTS = {
    "experiment-checkout_page": [
        "Lift in conversion against the control",
        "Counted so far, and expected in the end",
        "How soon conversions arrive",
        "Where each true value may lie",
        "By device",
        "Does B harm anyone?",
        "What happened, and what would have",
    ],
    "experiment-landing_page": [
        "Every creative, on one axis",
        "headline with image",
        "The top patterns",
        "Traffic served, by headline",
    ],
    "study-members_sale": [
        "What happened, and what would have",
        "The gap in each period",
        "The gap, added up",
        "The methods side by side",
        "Overlap",
        "Balance",
    ],
    "budget-next_month": [
        "Spend by day",
        "Revenue at each total",
        "search: what spend earns",
        "search: forecasts of past revenue",
    ],
    "data-logs": ["Predicted and actual conversion of each day's clicks"],
}


SHOWN = """
    [...document.querySelectorAll('.card')].filter(card => card.checkVisibility())
        .map(card => card.querySelector('strong').textContent)
"""


def fits_its_window(page):
    return page.evaluate("document.documentElement.scrollWidth <= innerWidth")


@pytest.mark.parametrize("name", CHARTS)
def test_each_kind_of_page_draws_its_charts_on_a_phone(browser, demo, name):
    with offline_page(browser, demo.reports / f"{name}.html", PHONE) as page:
        assert set(CHARTS[name]) <= set(page.locator("figure h3").all_inner_texts())
        assert fits_its_window(page)


def test_the_index_leads_to_a_subject_and_back(browser, demo):
    with offline_page(browser, demo.reports / "index.html") as page:
        assert "shipping_banner" in page.locator(".notice").first.inner_text()
        page.locator(".card", has_text="shipping_banner").click()
        page.wait_for_load_state()
        assert page.inner_text("h1") == "Do not act on these results"
        page.get_by_text("All decisions").click()
        assert page.locator(".card").first.inner_text().startswith("shipping_banner")


def test_sixty_experiments_are_a_short_list_with_open_work_first(
    browser, ordinary, tmp_path, monkeypatch
):
    with open_warehouse(ordinary.root) as db:
        pages = [page for page in reports.summaries(db, ordinary.root) if page.kind == "experiment"]
        many = [replace(page, name=f"{page.name} {n}") for page in pages for n in range(6)]
        monkeypatch.setattr(reports, "summaries", lambda *_: many)
        monkeypatch.setattr(reports, "with_evidence", lambda *_: [])
        index = reports.write_reports(db, tmp_path)
    with offline_page(browser, index) as page:
        assert page.locator(".card").count() == 60
        assert page.evaluate("document.documentElement.scrollHeight") < 3500
        shown = page.evaluate(SHOWN)
        assert shown.index("winner 0") < shown.index("young 0") < shown.index("next_month 0")
        assert "shipped 0" not in shown


def test_the_index_is_searched_and_filtered(browser, ordinary):
    with offline_page(browser, ordinary.root / "reports/index.html", PHONE) as page:
        assert fits_its_window(page)
        for words, found in (
            ("FEWER fields", ["winner"]),
            ("ｓhipped 11", ["shipped"]),
            ("zz", []),
        ):
            page.get_by_role("searchbox").fill(words)
            assert page.evaluate(SHOWN) == found
        assert page.get_by_text("Nothing matches").is_visible()
        page.get_by_role("searchbox").clear()
        for name, value, found in (
            ("Owner", "design", "long"),
            ("Tag", "mobile", "winner"),
            ("Kind", "budget", "march"),
        ):
            page.get_by_label(name, exact=True).select_option(value)
            assert page.evaluate(SHOWN) == [found]
            page.get_by_label(name, exact=True).select_option("")


def test_a_buyer_gets_the_plan_in_yen_on_a_phone(browser, ordinary):
    with offline_page(browser, ordinary.root / "reports/budget-march.html", PHONE) as page:
        assert fits_its_window(page)
        assert all(tick.startswith("¥") for tick in page.locator(".ytick").all_text_contents())
        # A total that has lost its last digit to the edge looks like a tenth of itself.
        amounts = page.locator(".block", has_text="The amounts to enter").locator(".scroll")
        assert amounts.evaluate("box => box.scrollWidth <= box.clientWidth")
        with page.expect_download() as download:
            page.get_by_text("Download this plan").click()
        assert download.value.path().read_text("utf-8-sig").startswith("day,")


@pytest.mark.parametrize(("name", "marks"), [("long", ["large", "round"]), ("japanese", "青白")])
def test_long_names_that_differ_in_the_middle_are_told_apart(browser, ordinary, name, marks):
    with offline_page(browser, ordinary.root / f"reports/experiment-{name}.html", PHONE) as page:
        legend = page.locator("figure").first.locator(".legendtext").all_text_contents()
        assert [sum(mark in text for text in legend) for mark in marks] == [1, 1]
        assert fits_its_window(page)


def test_firefox_draws_each_kind_of_page_and_searches_the_index(demo, tmp_path):
    undrawn = "document.querySelectorAll('.chart:not(:has(.trace, .hm))').length"
    with firefox(tmp_path) as tab:
        for name, titles in CHARTS.items():
            tab.open(demo.reports / f"{name}.html", PHONE)
            assert tab.evaluate("document.querySelectorAll('.chart').length") >= len(titles)
            assert (tab.evaluate(undrawn), fits_its_window(tab)) == (0, True), name
        tab.open(demo.reports / "index.html", PHONE)
        tab.type("input", "banner")
        assert tab.evaluate(SHOWN) == ["shipping_banner"]


def test_names_stay_text_in_pages_and_charts(browser, awkward):
    file = awkward.root / "reports" / page_file("experiment", NAMES)
    with offline_page(browser, file, PHONE) as page:
        assert page.inner_text(".subject strong") == NAMES
        assert page.inner_text("h1") == f"Ship {SCRIPT}"
        legends = page.locator(".legendtext").all_text_contents()
        assert {SCRIPT, LINK, VARIANTS[3], f"{VARIANTS[0]} (control)"} <= set(legends)
        ticks = {text.strip() for text in page.locator(".ytick").all_text_contents()}
        assert {LINK, "007", "2026-01"} <= ticks
        assert page.locator("main a, main b").count() == 0
        assert fits_its_window(page)


def test_a_page_that_stands_alone_needs_no_other_file(browser, tmp_path):
    plot = charts.plot([charts.line("a", [1, 2], [3, 4])], charts.axis(AMOUNT), charts.axis(AMOUNT))
    file = tmp_path / "alone.html"
    file.write_text(render_alone("Title", [SCRIPT], [Chart("A", "", plot)]), encoding="utf-8")
    with offline_page(browser, file) as page:
        assert page.inner_text(".reason") == SCRIPT
        assert page.locator(".point").count() == 2
