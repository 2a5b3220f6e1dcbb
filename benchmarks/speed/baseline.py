"""What a good engineer would write instead: one DuckDB file, one append and one query a day.

python -m benchmarks.speed.baseline PROJECT DAY [DAY...] appends the days, then queries once.
"""

import sys
from glob import glob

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
        select experiment, user_id, min(timestamp) as clicked, arg_min(variant, timestamp) as variant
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


def main(project: str, *days: str) -> None:
    with duckdb.connect(f"{project}/baseline.duckdb") as db:
        db.execute("set enable_progress_bar = false")
        db.execute(SCHEMA)
        for table in ("clicks", "conversions"):
            files = [file for day in days for file in glob(f"{project}/logs/{table}/{day}*.csv")]
            columns = ", ".join(row[0] for row in db.execute(f"describe {table}").fetchall())
            db.execute(f"insert into {table} select {columns} from read_csv(?)", [files])
        db.execute(RESULTS)


if __name__ == "__main__":
    main(*sys.argv[1:])
