"""Writes the logs and the project that the speed benchmark runs on."""

from dataclasses import dataclass
from datetime import date, timedelta
from pathlib import Path

from benchmarks.speed.sql_pipelines import CUPED_DAYS, MOST_DAYS_LATE
from liftline.common.sql import Connection, connect, literal

START = date(2023, 1, 1)
LONGEST_DELAY_DAYS = 7


_BUSY_METRICS = """
metrics:
  conversion: {event: purchase}
  revenue: {kind: sum, event: purchase}
  carts: {event: cart}
  order_value: {kind: ratio, event: purchase, numerator: {kind: sum}, denominator: {kind: count}}
"""
_BUSY_EXPERIMENT = f"""
segments: [device, country]
cuped_days: {CUPED_DAYS}
secondary: [carts, order_value]
"""


@dataclass(frozen=True)
class Workload:
    """By default, the plain one: clicks, and orders by the same ids."""

    days: int = 90
    clicks_a_day: int = 1_000_000
    users: int = 45_000_000
    experiments: int = 5
    window_days: int = 7
    attributes: int = 0
    files_a_day: int = 1
    has_a_bot: bool = False
    """One id makes every click but a tenth."""
    is_busy: bool = False
    """Adds click ids, late rows, carts, logins, segments, CUPED and a ratio."""

    def day(self, number: int) -> date:
        """Day 1 is the first."""
        return START + timedelta(days=number - 1)

    @property
    def sources(self) -> list[str]:
        return ["clicks", "conversions", *["identities"] * self.is_busy]

    def write(self, root: Path) -> None:
        self.write_settings(root)
        db = connect()
        db.execute(
            """
            create macro uniform(i, salt) as (hash(hash(i) // 7, salt) % 1000000007) / 1000000007;
            create table conversions (
                timestamp timestamp, user_id text, conversion_id text, event text, revenue double
            );
            create table identities (timestamp timestamp, anonymous_id text, user_id text);
            """
        )
        for source in self.sources:
            (root / "logs" / source).mkdir(parents=True, exist_ok=True)
        for number in range(1, self.days + 1):
            db.execute(self._clicks(number - 1))
            self._write_clicks(db, root / "logs", self.day(number))
            db.execute(self._consequences())
            self._write_what_is_due(db, root / "logs", self.day(number))

    def write_settings(self, root: Path) -> None:
        (root / "experiments").mkdir(parents=True, exist_ok=True)
        paths = [f"  {name}: {{path: 'logs/{name}/{{date}}*.csv'}}\n" for name in self.sources]
        settings = f"start: {START}\nsources:\n{''.join(paths)}"
        (root / "liftline.yaml").write_text(settings + _BUSY_METRICS * self.is_busy)
        for number in range(self.experiments):
            (root / f"experiments/test_{number}.yaml").write_text(
                f"start: {START}\nwindow_days: {self.window_days}\ncontrol: A\nvariants: [A, B]\n"
                + _BUSY_EXPERIMENT * self.is_busy
            )

    def _clicks(self, days_before: int) -> str:
        first = days_before * self.clicks_a_day
        days_late = f"least({days_before}, 1 + floor(uniform(i, 'by') * {MOST_DAYS_LATE}))::int"
        user = f"floor(uniform(i, 'user') * {self.users})::bigint"
        user = f"if({self.has_a_bot} and i % 10 > 0, 0, {user})"
        return f"""
            create or replace table clicks as
            select
                i,
                timestamp '{START}' + to_seconds(i * 86400 // {self.clicks_a_day})
                    - to_days(if({self.is_busy} and uniform(i, 'late') < 0.01, {days_late}, 0))
                    as timestamp,
                printf('%016x', hash({user})) as user_id,
                'test_' || floor(uniform(i, 'test') * {self.experiments})::int as experiment,
                if(uniform(user_id || experiment, 'arm') < 0.5, 'A', 'B') as variant
            from range({first}, {first + self.clicks_a_day}) as numbers (i)
        """

    def _write_clicks(self, db: Connection, logs: Path, day: date) -> None:
        columns = ["timestamp", "user_id", "experiment", "variant"]
        columns += [f"'v' || hash(i, {n}) % 20 as attribute_{n}" for n in range(self.attributes)]
        if self.is_busy:
            columns += [
                "printf('%016x', hash(i)) as click_id",
                "['phone', 'tablet', 'desktop'][1 + floor(uniform(user_id, 1) * 3)::int] as device",
                "'c' || floor(uniform(user_id, 2) * 12)::int as country",
            ]
        for part in range(self.files_a_day):
            file = logs / f"clicks/{day}{f'-{part}' if part else ''}.csv"
            rows = f"select {', '.join(columns)} from clicks where i % {self.files_a_day} = {part}"
            db.execute(f"copy ({rows}) to {literal(file)}")

    def _consequences(self) -> str:
        """A twentieth of clicks buy. On the busy site, they and another tenth add to a cart."""
        return f"""
            create or replace table buyers as
            select
                *,
                timestamp
                    + to_seconds(floor(86400 * {LONGEST_DELAY_DAYS} * uniform(i, 'delay') ** 3))
                    as bought_at,
                if({self.is_busy} and uniform(i, 'logs in') < 0.5, 'u' || user_id, user_id) as buyer
            from clicks where uniform(i, 'buys') < 0.05;

            insert into conversions
            select bought_at, buyer, 'o' || i, 'purchase',
                round(5 - 40 * ln(1 - uniform(i, 'revenue')), 2)
            from buyers;

            insert into conversions
            select timestamp + to_seconds(floor(3600 * uniform(i, 'cart') ** 3)), user_id,
                'c' || i, 'cart', null
            from clicks where {self.is_busy} and uniform(i, 'buys') < 0.15;

            insert into identities
            select bought_at, user_id, buyer from buyers where buyer <> user_id
        """

    def _write_what_is_due(self, db: Connection, logs: Path, day: date) -> None:
        for source in self.sources[1:]:
            due = f"from {source} where timestamp::date <= '{day}'"
            columns = "*" if self.is_busy else "* exclude (event)"
            file = literal(logs / f"{source}/{day}.csv")
            db.execute(f"copy (select {columns} {due} order by all) to {file}; delete {due}")


BUSY = Workload(is_busy=True)
