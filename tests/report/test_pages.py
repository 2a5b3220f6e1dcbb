"""What experiments' and studies' pages say in ordinary situations."""

import re
from html import unescape

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from liftline.common import wording as say
from liftline.report.advice import part
from liftline.report.labels import labels
from tests.report.reading import plots_of, table_of, text_of

LIFT = "Lift in conversion against the control"


@pytest.fixture
def page(ordinary):
    return lambda name: ordinary.root / f"reports/{name}.html"


def today(site, table, name):
    return site.sql(
        f"from {table} where experiment = '{name}' and metric = 'conversion' "
        "qualify as_of = max(as_of) over () order by variant"
    )


def test_what_has_not_started_says_when_it_will(page):
    assert "Planned Experiment Starts on 6 Apr 2026" in text_of(page("experiment-next_month"))
    assert "Planned Study Starts on 1 Apr 2026 1 to 14 Apr" in text_of(page("study-spring_sale"))
    assert "Unreliable" not in text_of(page("index"))


def test_a_test_that_will_end_too_soon_says_so_with_its_dates(page, ordinary):
    [days] = today(ordinary, "power", "short")["days_to_add"]
    [rate, _] = today(ordinary, "variant_estimates", "short")["estimate"]
    # The textbook size for a single look, at 40 users a variant a day.
    assert 20 + days == pytest.approx(2 * 2.8**2 * (1 - rate) / rate / 0.1**2 / 40, rel=0.3)
    assert (
        f"Extend the test by {days} days, or give it more traffic 1 to 20 Mar 2026 At this traffic "
        "the test ends on 20 Mar 2026, before it can show a lift of 10%. It would have to run until"
    ) in text_of(page("experiment-short"))


def test_a_shipped_test_leads_with_what_was_done(page):
    assert "Shipped B to everyone on 11 Mar 2026" in text_of(page("experiment-shipped"))
    assert re.search("Finished 1 shipped", text_of(page("index")))


def test_every_share_of_the_next_split_is_listed(page, awkward):
    _, *shares, _ = table_of(page("experiment-twelve"), "The next day's split")
    assert shares == [[name, "8.33%"] for name in "ABCDEFGHIJKL"]
    many = table_of(awkward.root / "reports/experiment-many.html", "The next day's split")
    assert many[-2] == ["The other 100", "33.33%"]


def test_a_wide_first_interval_leaves_the_axis_readable(page, ordinary):
    row = max(today(ordinary, "comparisons", "twelve").itertuples(), key=lambda row: row.lift)
    low, high = plots_of(page("experiment-twelve"))[LIFT]["layout"]["yaxis"]["range"]
    assert low < 0 < row.lift < high < 3 * row.lift < row.decision_lift_high


def test_a_lift_over_one_conversion_is_neither_headed_nor_drawn(page):
    text = text_of(page("experiment-young"))
    assert "Still needed At least 6 days" in text
    assert "Lift in conversion so far Unclear" in text
    assert LIFT not in text


def test_without_conversions_there_is_no_chart_and_no_chance(page):
    assert plots_of(page("experiment-nobody_buys")) == {}
    *_, variant = table_of(page("experiment-nobody_buys"), "Figures for conversion")
    assert variant == ["B", "240", "0.00%", "0.00%", "–", "–"]


def test_one_interval_is_quoted_for_the_lift(page, ordinary):
    [row] = today(ordinary, "comparisons", "winner").itertuples()
    interval = f"{row.decision_lift_low:+.1%} to {row.decision_lift_high:+.1%}"
    file = page("experiment-winner")
    assert table_of(file, "Figures for conversion")[-1][5] == interval
    assert plots_of(file)[LIFT]["data"][-1]["hovertext"][-1] == f"plausibly {interval}"
    quoted = re.findall(r"plausibly (\S+% to \S+%)", text_of(file).partition("Figures for")[0])
    assert quoted == [interval] * 2


def test_the_delay_correction_is_put_in_words(page, ordinary):
    a, b = today(ordinary, "variant_estimates", "short").itertuples()
    assert (
        f"takes the control from {a.observed:.2%} to {a.estimate:.2%} and B from "
        f"{b.observed:.2%} to {b.estimate:.2%}, and the lift from "
        f"{b.observed / a.observed - 1:+.1%} to {b.estimate / a.estimate - 1:+.1%}."
    ) in text_of(page("experiment-short")).replace("−", "-")
    assert "the delay correction changes nothing" in text_of(page("experiment-settled"))


def test_a_multivariate_page_opens_with_its_factors_on_one_axis(demo):
    file = demo.reports / "experiment-landing_page.html"
    [(leader,)] = demo.site.rows(
        "select arg_max(leader, as_of) from decisions where experiment = 'landing_page'"
    )
    spelt = "headline “{}”, image “{}”, button “{}”.".format(*leader.split("/"))
    assert spelt in text_of(file).partition("Which factor matters most")[0]
    title, plot = next(iter(plots_of(file).items()))
    drawn = [text.partition(":")[0] for text in plot["layout"]["yaxis"]["ticktext"]]
    by_spread = demo.site.rows(
        "select factor from (from factor_effects where metric = 'conversion' "
        "qualify as_of = max(as_of) over ()) group by 1 order by max(effect) - min(effect) desc"
    )
    assert (title, len(drawn)) == ("Every creative, on one axis", 7)
    assert [(factor,) for factor in dict.fromkeys(drawn)] == by_spread


def test_a_studys_total_has_a_unit_and_a_period_and_needs_evidence(page, ordinary, demo):
    totals = dict(ordinary.rows("select study, total from study_verdicts"))
    found = text_of(page("study-television"))
    assert f"Total effect on sales, over 8 weeks +{totals['television']:,.0f}" in found
    assert "in sales per region per week From 5 Jan 2026" in found
    none = text_of(page("study-posters"))
    assert "Total effect on sales, over 8 weeks Unclear" in none
    assert f"{abs(totals['posters']):,.0f}" not in none
    assert re.search(
        r"revenue, over \d+ days \+\$", text_of(demo.reports / "study-members_sale.html")
    )


def test_marketers_meet_no_settings_name(ordinary, demo):
    subjects = {file.stem for site in (ordinary, demo.site) for file in site.root.glob("*/*.yaml")}
    for file in (*ordinary.root.glob("reports/*.html"), *demo.reports.glob("*.html")):
        text = text_of(file, folded=False).partition("For analysts")[0]
        names = set(re.findall(r"`|\bjitter\b|\b[a-z]+(?:_[a-z]+)+\b|\btraffic\.\w+", text))
        assert {name for name in names if not name.startswith("checkout_")} <= subjects, file


def test_advice_to_type_is_parted_from_what_is_wrong():
    text = "Do not act. In conversions on 2026-03-08, `revenue` is 0. `skip_days` leaves it out."
    assert part(text) == (
        "Do not act. In conversions on 2026-03-08, revenue is 0.",
        "`skip_days` leaves it out.",
    )


@pytest.mark.parametrize(
    ("value", "currency", "text"),
    [
        (1234.5678, "USD", "+$1,235"),
        (-4.5, "EUR", "−€4.50"),
        (0.00123, "CAD", "+CA$0.0012"),
        (1e6, "CHF", "+CHF 1,000,000"),
        (-250, "XYZ", "−XYZ 250"),
        (-0.0, "KRW", "₩0"),
        (12.5, None, "+12.50"),
    ],
)
def test_money_carries_its_currency(value, currency, text):
    assert say.gain(value, currency) == text


@settings(derandomize=True)
@given(st.lists(st.text("aあ<", min_size=0, max_size=70), max_size=12, unique=True))
def test_labels_differ_and_fit(middles):
    shown = labels([f"{'x' * 30}{middle}{'y' * 30}" for middle in middles], 20, 2)
    texts = [unescape(label.replace("<br>", "")) for label in shown]
    assert len(set(texts)) == len(middles)
    assert all(len(text) <= 45 for text in texts)
