import random
from datetime import datetime, timedelta

import pytest

from tests.pipeline import oracle
from tests.pipeline.sites import CLICKS, CONVERSIONS, START, day, empty_site

OBSERVED = """
    select variant, any_value(users),
        round(any_value(users * observed) filter (metric = 'conversion')),
        round(any_value(users * observed) filter (metric = 'revenue'))
    from variant_estimates where as_of = '{}' and users > 0 group by variant
"""


def observed(site, as_of):
    return {variant: tuple(rest) for variant, *rest in site.rows(OBSERVED.format(as_of))}


def random_events(generator, count, chained, **fields):
    for second in generator.sample(range(9 * 86400), count):
        person = generator.randrange(60)
        # Each person has two devices, and now and then borrows a neighbour's.
        device = f"device-{2 * person + generator.choice([0, 0, 0, 1, 1, 2])}"
        ids = generator.choice(
            [(device, ""), (device, ""), ("", f"u{person}"), (device, f"u{person}")]
        )
        if chained:
            # Any of a person's ids may be linked to any other, which makes chains and cycles.
            one, other = (f"u{person % 12}-{number}" for number in generator.sample(range(9), 2))
            ids = generator.choice([(one, ""), (one, ""), (one, other)])
        time = datetime.fromisoformat(str(START)) + timedelta(seconds=second)
        yield oracle.Event(time, *ids, **{name: draw(person) for name, draw in fields.items()})


@pytest.mark.parametrize(("seed", "even"), [(0, True), (1, False), (2, True), (3, False)])
def test_every_day_equals_a_plain_count_of_what_was_known_then(tmp_path, seed, even):
    generator, chained = random.Random(seed), seed >= 2

    def variant(person):
        return generator.choice(["AB"[person % 2]] * 8 + ["A", "B", "C", ""])

    clicks = list(random_events(generator, 220, chained, variant=variant))
    conversions = list(
        random_events(generator, 150, chained, revenue=lambda _: generator.randint(-5, 50))
    )
    site = empty_site(tmp_path)
    variants = "[A, B]" if even else "{A: {weight: 1}, B: {weight: 1.1}}"
    site.write(
        "experiments/lp.yaml",
        f"start: {day(2)}\nend: {day(7)}\nwindow_days: 3\ncontrol: A\nvariants: {variants}",
    )
    ids = "timestamp,anonymous_id,user_id"
    site.write(
        "clicks/all.csv",
        f"{ids},variant,experiment\n"
        + "".join(f"{','.join(map(str, c[:4]))},lp\n" for c in clicks),
    )
    site.write(
        "conversions/all.csv",
        f"{ids},revenue\n"
        + "".join(f"{','.join(map(str, c[:3]))},{c.revenue}\n" for c in conversions),
    )

    for stop in (3, 4, 9):
        assert site.run(day(stop)).problems == ()

    for as_of in map(day, range(2, 10)):
        figures, ids_in_log = oracle.as_of(
            as_of, clicks, conversions, first_day=day(2), last_day=day(7), window_days=3, even=even
        )
        assert observed(site, as_of) == figures
        assert site.rows(
            f"select users_in_log, users_analysed from user_reconciliation where as_of = '{as_of}'"
        ) == [(ids_in_log, sum(users for users, _, _ in figures.values()))]


def test_the_window_runs_from_the_first_click_and_includes_both_ends(tmp_path):
    site = empty_site(tmp_path)
    users = ("before", "at_once", "at_the_end", "just_after", "clicks_again")
    site.write(
        "clicks/all.csv",
        CLICKS
        + "".join(f"2026-03-01 12:00:00,{user},lp,A\n" for user in users)
        + "2026-03-04 12:00:00,clicks_again,lp,A\n",
    )
    site.write(
        "conversions/all.csv",
        CONVERSIONS
        + "2026-03-01 11:59:59,before,,1\n"
        + "2026-03-01 12:00:00,at_once,,10\n"
        + "2026-03-04 12:00:00,at_the_end,,100\n"
        + "2026-03-04 12:00:01,just_after,,1000\n"
        + "2026-03-05 12:00:00,clicks_again,,10000\n",
    )
    site.run(day(6))
    assert observed(site, day(6)) == {"A": (5, 2, 110)}


def test_a_bare_date_counts_calendar_days(tmp_path):
    site = empty_site(tmp_path)
    site.write("clicks/all.csv", CLICKS + "".join(f"2026-03-02 18:00,{u},lp,A\n" for u in "abcd"))
    site.write(
        "conversions/all.csv",
        CONVERSIONS + "2026-03-01,a,,1\n2026-03-02,b,,10\n2026-03-05,c,,100\n2026-03-06,d,,1000\n",
    )
    site.run(day(7))
    assert observed(site, day(7)) == {"A": (4, 2, 110)}


def test_a_short_day_does_not_show_a_conversion_early(tmp_path):
    site = empty_site(tmp_path, settings="timezone: America/New_York")
    site.write("clicks/all.csv", CLICKS + "2026-03-06 23:30,a,lp,A\n")
    # Clocks go forward on 8 March, so this is 71 hours and 45 minutes after the click.
    site.write("conversions/all.csv", CONVERSIONS + "2026-03-10 00:15,a,,7\n")
    site.run(day(11))
    assert observed(site, day(9)) == {"A": (1, 0, 0)}
    assert observed(site, day(10)) == {"A": (1, 1, 7)}


def test_each_exclusion_is_named(tmp_path):
    site = empty_site(tmp_path, experiment=f"end: {day(2)}")
    site.write(
        "clicks/all.csv",
        CLICKS
        + "2026-03-01 01:00,plain,lp,A\n2026-03-01 01:00,blank,lp,\n2026-03-01 01:00,odd,lp,Z\n"
        + "2026-03-01 01:00,both,lp,A\n2026-03-02 01:00,both,lp,B\n2026-03-03 01:00,late,lp,A\n"
        + "2026-03-03 01:00,plain,lp,B\n",
    )
    site.run(day(3))
    assert site.rows("select * exclude (experiment, as_of) from user_reconciliation") == [
        (4, 2, 0, 2, 0, 0, 0, 0, 0, 0, 0),
        (4, 1, 0, 2, 1, 0, 0, 0, 0, 0, 0),
        (5, 1, 1, 2, 1, 0, 0, 0, 0, 0, 0),
    ]


def test_names_stay_text_in_every_query(tmp_path):
    site = empty_site(tmp_path / "it's [a] {site}")
    name = "o'brien; -- {0}"
    site.write(
        f"experiments/{name}.yaml",
        f"start: {START}\nfactors: {{'Head \"line': [\"it's\", '{{x}}'], img: [no, '007']}}",
    )
    site.write(
        "clicks/all.csv",
        'timestamp,user_id,experiment,"Head ""line",img,variant\n'
        f"2026-03-01 01:00,a,{name},it's,no,\n2026-03-01 01:00,b,{name},,,{{x}}/007\n"
        f"2026-03-01 01:00,c,{name},it's,7,\n",
    )
    assert site.run(day(1)).problems == ()
    assert observed(site, day(1)) == {"it's/no": (1, 0, 0), "{x}/007": (1, 0, 0)}
