"""What a good engineer would write instead: one DuckDB file, an append and a query a day.

python -m benchmarks.speed.sql_pipelines {full,incremental} PROJECT [--catch-up] DAY...

`full` recomputes its sums from all rows. `incremental` adds unseen users to a table of first
clicks, and sums again only the cohorts that can still change. Neither checks a row, removes a
repeat, watches a feed, or keeps a past day's results. `--catch-up` takes many days at once,
and spares `full` its sums.
"""

import sys
from datetime import date, timedelta
from pathlib import Path

import duckdb

WINDOW_DAYS, CUPED_DAYS, MOST_DAYS_LATE = 7, 14, 3

PLAIN_SUMS = f"""
    with converters as (
        select experiment, variant, user_id, sum(revenue) as revenue
        from cohorts join conversions using (user_id)
        where timestamp between clicked and clicked + interval {WINDOW_DAYS} days
        group by all
    ),
    users as (select experiment, variant, count(*) as users from cohorts group by all),
    sums as (
        select experiment, variant, count(*) as converters, sum(revenue) as revenue,
            sum(revenue * revenue) as revenue_squared
        from converters
        group by all
    )
    select * from users left join sums using (experiment, variant)
"""

_OUTCOMES = ("bought", "revenue", "carted", "orders")
_PRODUCTS = [
    *(
        (one, other)
        for name in _OUTCOMES
        for one, other in [(name, name), (name, f"{name}_before")]
    ),
    *((f"{name}_before", f"{name}_before") for name in _OUTCOMES),
    *((f"revenue{a}", f"orders{b}") for a in ("", "_before") for b in ("", "_before")),
]

BUSY_SUMS = f"""
    with links as (
        select user_id, any_value(anonymous_id) as anonymous_id from identities group by user_id
    ),
    events as (
        select coalesce(anonymous_id, user_id) as user_id, timestamp, event, revenue
        from conversions left join links using (user_id)
        where timestamp >= $since::date - {CUPED_DAYS}
    ),
    paired as (
        select cohorts.*, event = 'purchase' as is_order, revenue, timestamp >= clicked as is_after
        from cohorts join events using (user_id)
        where timestamp between clicked - interval {CUPED_DAYS} days
            and clicked + interval {WINDOW_DAYS} days
    ),
    converters as (
        select experiment, variant, device, country, clicked::date as day, user_id,
            count(*) filter (is_order and is_after) as orders,
            count(*) filter (is_order and not is_after) as orders_before,
            sign(orders) as bought,
            sign(orders_before) as bought_before,
            coalesce(sum(revenue) filter (is_after), 0) as revenue,
            coalesce(sum(revenue) filter (not is_after), 0) as revenue_before,
            bool_or(not is_order and is_after)::int as carted,
            bool_or(not is_order and not is_after)::int as carted_before
        from paired
        group by experiment, variant, device, country, day, user_id
    ),
    users as (
        select experiment, variant, device, country, clicked::date as day, count(*) as users
        from cohorts group by all
    ),
    sums as (
        select experiment, variant, device, country, day, sum(bought) as converters,
            sum(columns('^({"|".join(_OUTCOMES)})')),
            {", ".join(f"sum({one} * {other}) as {one}_x_{other}" for one, other in _PRODUCTS)}
        from converters
        group by all
    )
    select * from users left join sums using (experiment, variant, device, country, day)
"""


class Pipeline:
    def __init__(self, db: duckdb.DuckDBPyConnection, logs: Path, days: list[str]) -> None:
        self.db, self.days = db, days
        self.is_busy = (logs / "identities").exists()
        self.files = {
            folder.name: [str(file) for day in days for file in folder.glob(f"{day}*.csv")]
            for folder in logs.iterdir()
        }

    def append(self, table: str, rows: str, **values: object) -> None:
        self.db.execute(f"create table if not exists {table} as from ({rows}) limit 0", values)
        self.db.execute(f"insert into {table} {rows}", values)

    def read(self, table: str) -> str:
        columns = {
            "clicks": "timestamp, user_id, experiment, variant"
            + ", device, country" * self.is_busy,
            "conversions": "* exclude (conversion_id)",
        }
        return f"select {columns.get(table, '*')} from read_csv({self.files[table]})"

    def first_clicks(self, clicks: str) -> str:
        seen = ["variant", *["device", "country"] * self.is_busy]
        return f"""
            select experiment, user_id, min(timestamp) as clicked,
                {", ".join(f"arg_min({name}, timestamp) as {name}" for name in seen)}
            from {clicks} group by experiment, user_id
        """

    def sums(self, cohorts: str, since: date) -> tuple[str, dict[str, object]]:
        sums = BUSY_SUMS if self.is_busy else PLAIN_SUMS
        query = f"with cohorts as ({cohorts}) from ({sums})"
        return query, {"since": since} if self.is_busy else {}

    def full(self, is_catching_up: bool) -> None:
        for table in self.files:
            self.append(table, self.read(table))
        if not is_catching_up:
            query, values = self.sums(self.first_clicks("clicks"), date(2000, 1, 1))
            self.db.execute(f"create or replace table results as {query}", values)

    def incremental(self, is_catching_up: bool) -> None:
        """Only for the busy site."""
        for table in self.files.keys() - {"clicks"}:
            self.append(table, self.read(table))
        first = self.first_clicks(f"({self.read('clicks')})")
        since = date.fromisoformat(self.days[0]) - timedelta(WINDOW_DAYS + MOST_DAYS_LATE)
        self.db.execute(
            f"""
            create temp table new as {first};
            create table if not exists enrolments as from new limit 0;
            update enrolments set clicked = new.clicked from new
            where enrolments.user_id = new.user_id and enrolments.experiment = new.experiment
                and new.clicked < '{self.days[0]}' and enrolments.clicked >= '{since}'
                and new.clicked < enrolments.clicked;
            insert into enrolments from new anti join enrolments using (experiment, user_id)
            {"order by clicked" * is_catching_up}
            """
        )
        query, values = self.sums(f"from enrolments where clicked >= '{since}'", since)
        self.db.execute(f"create table if not exists results as from ({query}) limit 0", values)
        self.db.execute(f"delete from results where day >= '{since}'")
        self.db.execute(f"insert into results {query}", values)


def main(kind: str, project: str, *arguments: str) -> None:
    days = [day for day in arguments if day != "--catch-up"]
    with duckdb.connect(f"{project}/{kind}.duckdb") as db:
        db.execute("set enable_progress_bar = false")
        getattr(Pipeline(db, Path(project, "logs"), days), kind)("--catch-up" in arguments)


if __name__ == "__main__":
    main(*sys.argv[1:])
