import duckdb

from tests.databases.sites import log


def write_logs(site):
    with duckdb.connect(site.root / "dbt.duckdb") as db:
        db.register("clicks", log("clicks"))
        db.register("sales", log("conversions"))
        db.execute(
            """
            create table stg_exposures as
            select timestamp as exposed_at, user_id, experiment, variant from clicks;
            create schema marts;
            create view marts.exposures as from dbt.main.stg_exposures;
            create table marts.orders as
            select timestamp as ordered_at, user_id, conversion_id as order_id, updated_at,
                revenue::decimal(10, 2) as total, 'paid' as status
            from sales
            """
        )


def check(site):
    orders = "select count(*) from conversions"
    [(before,)] = site.rows(orders)
    with duckdb.connect(site.root / "dbt.duckdb") as db:
        db.execute("update marts.orders set status = 'cancelled' where order_id = 'order-20'")
    site.run("2026-03-06")
    assert site.rows(orders) == [(before - 1,)]
