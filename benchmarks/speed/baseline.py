"""What a good engineer would write instead: one DuckDB file, one append and one query a day.

python -m benchmarks.speed.baseline PROJECT [--append-only] DAY...
"""

import sys
from pathlib import Path

import duckdb

SCHEMA = """
    create table if not exists clicks (
        timestamp timestamp, user_id varchar, experiment varchar, variant varchar
    );
    create table if not exists conversions (
        timestamp timestamp, user_id varchar, conversion_id varchar, revenue double
    );
"""

RESULTS = """
    create or replace table results as
    with first_clicks as (
        select experiment, user_id, min(timestamp) as clicked,
            arg_min(variant, timestamp) as variant
        from clicks
        group by all
    ),
    converters as (
        select experiment, variant, user_id, sum(revenue) as revenue
        from first_clicks join conversions using (user_id)
        where conversions.timestamp between clicked and clicked + interval 7 days
        group by all
    ),
    users as (select experiment, variant, count(*) as users from first_clicks group by all),
    sums as (
        select experiment, variant, count(*) as converters, sum(revenue) as revenue,
            sum(revenue * revenue) as revenue_squared
        from converters
        group by all
    )
    select * from users left join sums using (experiment, variant)
"""


def main(project: str, *arguments: str) -> None:
    days = [day for day in arguments if day != "--append-only"]
    with duckdb.connect(f"{project}/baseline.duckdb") as db:
        db.execute("set enable_progress_bar = false")
        db.execute(SCHEMA)
        for table in ("clicks", "conversions"):
            folder = Path(project, "logs", table)
            files = [str(file) for day in days for file in folder.glob(f"{day}*.csv")]
            columns = ", ".join(row[0] for row in db.execute(f"describe {table}").fetchall())
            db.execute(f"insert into {table} select {columns} from read_csv(?)", [files])
        if "--append-only" not in arguments:
            db.execute(RESULTS)


if __name__ == "__main__":
    main(*sys.argv[1:])
