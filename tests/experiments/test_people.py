"""`exclude`, `where`, `activation` and users' attributes, against a plain count of every day."""

import shutil
from collections import Counter, defaultdict
from datetime import datetime, timedelta
from io import StringIO
from typing import NamedTuple

import numpy as np
import pandas as pd
import pytest
from typer.testing import CliRunner

from liftline.cli import app
from tests.experiments.scenes import START, day
from tests.support import Site

DAYS, WINDOW = 9, 3
MIDNIGHT = datetime.fromisoformat(str(START))
BANNER = "activation: {event: saw_banner}"
EXPERIMENTS = {
    "everyone": "segments: [plan, device]",
    "teams": "where: \"seats >= 10 and device <> 'tv'\"\nsegments: [plan]",
    "banner": f"{BANNER}\nwhere: plan is distinct from 'free'\nsegments: plan",
    "ramped": f"{BANNER}\nsplits: {{{day(3)}: {{A: 1, B: 2}}}}\nend: {day(5)}",
}


class Person(NamedTuple):
    id: str
    clicked_as: str
    login: datetime | None
    clicks: list[tuple[datetime, str, str]]
    """When, which variant, and on which device."""
    rows: list[tuple[datetime, dict[str, str]]]
    banners: list[datetime]
    orders: list[tuple[datetime, int]]


def someone(number, random):
    def after(moment, low, high):
        return moment + timedelta(seconds=int(random.uniform(low, high) * 86400))

    def attributes():
        return {
            "plan": random.choice(["free", "pro", ""]),
            "seats": random.choice(["2", "9", "10", "100", ""]),
            "is_staff": random.choice(["yes", "no", ""], p=[0.15, 0.6, 0.25]),
        }

    first, is_anonymous = after(MIDNIGHT, 1, 7), random.random() < 0.3
    variant, other = random.permutation(["A", "B"])
    devices = random.choice(["phone", "tv", "bot", ""], 2, p=[0.6, 0.2, 0.1, 0.1])
    again = (after(first, 0.01, 2), other if random.random() < 0.1 else variant, devices[1])
    return Person(
        f"user-{number}",
        f"device-{number}" if is_anonymous else f"user-{number}",
        after(first, -1, 2) if is_anonymous else None,
        [(first, variant, devices[0]), again][: random.integers(1, 3)],
        sorted((after(first, -40 * n, 1), attributes()) for n in range(random.integers(3))),
        sorted(after(first, -0.5, 3) for _ in range(random.integers(3))),
        [(after(first, -0.5, 5), int(random.integers(5, 50))) for _ in range(random.integers(3))],
    )


def write_logs(site, people):
    clicks = [
        (time, person.clicked_as, name, variant, device)
        for person in people
        for time, variant, device in person.clicks
        for name in EXPERIMENTS
    ]
    events = [(time, p.clicked_as, "saw_banner", None) for p in people for time in p.banners]
    events += [(time, p.clicked_as, "order", amount) for p in people for time, amount in p.orders]
    logins = [(p.login, p.id, p.clicked_as) for p in people if p.login]
    for name, rows, columns in (
        ("clicks", clicks, ["experiment", "variant", "device"]),
        ("conversions", events, ["event", "revenue"]),
        ("identities", logins, ["anonymous_id"]),
    ):
        site.write(f"{name}.csv", pd.DataFrame(rows, columns=["timestamp", "user_id", *columns]))
    rows = [{"user_id": p.id, "timestamp": time, **row} for p in people for time, row in p.rows]
    site.write("users.csv", pd.DataFrame(rows))


def standing(person, name, today):
    """What became of the person by the day and, if they count, their segment and their orders."""
    clicks = [click for click in person.clicks if click[0].date() <= today]
    if not clicks:
        return None, None
    (since, variant, device), last_day = clicks[0], day(5) if name == "ramped" else today
    if since.date() > last_day:
        return "outside_period", None
    row = next((row for time, row in reversed(person.rows) if time <= since), {})
    known = row if not person.login or person.login <= since else {}
    if device == "bot" or known.get("is_staff") == "yes":
        return "excluded", None
    is_team = int(known.get("seats") or 0) >= 10 and device not in ("tv", "")
    if (name == "teams" and not is_team) or (name == "banner" and known.get("plan") == "free"):
        return "outside_where", None
    if name in ("banner", "ramped"):
        if name == "ramped" and since.date() < day(3):
            last_day = day(2)
        seen = [t for t in person.banners if t >= since and t.date() <= min(today, last_day)]
        if not seen:
            return "not_activated", None
        since = seen[0]
    causes = {
        "multiple_exposure": name != "ramped" and clicks[-1][1] != variant and clicks[-1][0],
        "excluded": row.get("is_staff") == "yes" and person.login.date() <= today and person.login,
    }
    if departures := [(max(time, since).date(), cause) for cause, time in causes.items() if time]:
        return min(departures)[1], None
    orders = [
        amount
        for time, amount in person.orders
        if since <= time <= since + timedelta(WINDOW) and time.date() <= today
    ]
    return "users_analysed", (variant, known.get("plan") or "(none)", orders)


@pytest.fixture(scope="module")
def people():
    random = np.random.default_rng(1)
    return [someone(number, random) for number in range(700)]


@pytest.fixture(scope="module")
def site(tmp_path_factory, people):
    site = Site(tmp_path_factory.mktemp("people"))
    kinds = ("clicks", "conversions", "identities", "users")
    site.write(
        "liftline.yaml",
        f"start: {START}\nmetrics: {{conversion: {{event: order}}}}\n"
        f"exclude: \"is_staff = 'yes' or device = 'bot'\"\nsources:\n"
        + "".join(f"  {kind}: {{path: {kind}.csv}}\n" for kind in kinds),
    )
    for name, settings in EXPERIMENTS.items():
        common = f"start: {START}\nwindow_days: {WINDOW}\nvariants: [A, B]"
        site.write(f"experiments/{name}.yaml", f"{common}\n{settings}")
    write_logs(site, people)
    assert site.run(day(DAYS)).problems == ()
    return site


@pytest.mark.parametrize("name", EXPERIMENTS)
def test_everyone_is_accounted_for_on_every_day(site, people, name):
    found = site.sql(f"from user_reconciliation where experiment = '{name}'").set_index("as_of")
    for as_of, row in found.drop(columns="experiment").iterrows():
        expected = Counter(filter(None, (standing(p, name, as_of.date())[0] for p in people)))
        assert +Counter(row.to_dict()) == +Counter(expected, users_in_log=expected.total())
    assert len(found) == DAYS + 1


@pytest.mark.parametrize("name", ["banner", "ramped"])
def test_user_metrics_lists_each_user_who_counts(site, people, name):
    found = site.rows(
        "select user_id, variant, coalesce(plan, '(none)'), value from user_metrics "
        f"where experiment = '{name}' and metric = 'revenue'"
    )
    counted = {person.clicked_as: standing(person, name, day(DAYS))[1] for person in people}
    assert sorted(found) == sorted((id_, *c[:2], sum(c[2])) for id_, c in counted.items() if c)


def test_a_cut_is_what_declaring_the_segment_gives_and_changes_nothing(site, tmp_path):
    copy = Site(shutil.copytree(site.root, tmp_path / "copy"))
    before = sorted((path, path.stat().st_mtime_ns) for path in copy.root.rglob("*.*"))
    shown = copy.command("show", "teams", "--by", "Seats", "--day", day(6), "--format", "csv")
    assert shown.returncode == 0, shown.stderr
    assert before == sorted((path, path.stat().st_mtime_ns) for path in copy.root.rglob("*.*"))

    settings = (copy.root / "experiments/teams.yaml").read_text()
    copy.write("experiments/teams.yaml", settings.replace("[plan]", "[plan, Seats]"))
    copy.run(day(DAYS))
    figures = ["users", "observed", "estimate", "ci_low", "diff", "lift_high", "p_adjusted"]
    declared = copy.sql(
        "from segment_estimates left join segment_comparisons "
        "using (experiment, as_of, attribute, segment, metric, variant) "
        f"where attribute = 'Seats' and as_of = '{day(6)}' order by metric, segment, variant"
    )
    assert len(declared) == 8
    assert not np.allclose(declared.observed, declared.estimate)
    pd.testing.assert_frame_equal(pd.read_csv(StringIO(shown.stdout))[figures], declared[figures])


@pytest.mark.parametrize(
    ("arguments", "words"),
    [(["teams", "--by", "seets"], "nearest is 'seats'"), (["tems", "--by", "plan"], "'teams'")],
)
def test_a_mistyped_cut_names_the_nearest(site, arguments, words):
    result = CliRunner().invoke(app, ["show", *arguments, "--project", str(site.root)])
    assert words in str(result.exception)


@pytest.mark.parametrize("name", ["teams", "banner", "ramped"])
@pytest.mark.parametrize("today", [day(3), day(6), day(DAYS)])
def test_those_who_count_have_their_own_orders_and_segments(site, people, name, today):
    totals = defaultdict(lambda: np.zeros(3))
    for variant, plan, orders in filter(None, (standing(p, name, today)[1] for p in people)):
        for segment in ["all"] if name == "ramped" else ["all", plan]:
            totals[variant, segment] += (1, bool(orders), sum(orders))
    found = site.rows(
        f"""
        select variant, coalesce(segment, 'all'), max(users),
            max(observed * users) filter (metric = 'conversion'),
            max(observed * users) filter (metric = 'revenue')
        from (from variant_estimates union all by name from segment_estimates)
        where experiment = '{name}' and as_of = '{today}' and users > 0 group by all
        """
    )
    assert {row[:2]: pytest.approx(row[2:]) for row in found} == {
        group: tuple(sums) for group, sums in totals.items()
    }
