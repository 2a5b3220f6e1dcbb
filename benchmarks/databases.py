"""Reading a query, against the driver's own time to Arrow: python -m benchmarks.databases [ROWS]

Starts a PostgreSQL of its own. CPU seconds are this process's and, apart, the server's.
"""

import os
import resource
import sys
import tempfile
import time
from collections import defaultdict
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from multiprocessing import get_context
from pathlib import Path
from statistics import median

from adbc_driver_postgresql import dbapi

from liftline.common.sql import connect
from liftline.engine.needed_days import NeededDays
from liftline.engine.run import open_engine
from liftline.project.loading import load_project
from liftline.sources.logs.ingest import Ingest
from liftline.sources.reading.databases.address import Address
from liftline.sources.reading.databases.opening import whole_file
from liftline.sources.settings import FileFormat
from tests.databases.servers import PostgreSQL
from tests.databases.sites import table_site
from tests.pipeline.sites import START, day

DAYS, ROUNDS = 10, 3
WHOLE = "select * from clicks"
QUERIES = {"{date}": "select * from clicks where day = '{date}'", "no {date}": WHOLE}
DRIVER = "The driver, to an Arrow table"


def create_clicks(server, rows):
    server.execute(
        "create table clicks (timestamp timestamptz, day date, user_id text, click_id bigint, "
        "experiment text, variant text, updated_at timestamptz) partition by list (day)"
    )
    for number in range(DAYS):
        server.execute(
            f"create unlogged table clicks_{number} partition of clicks "
            f"for values in ('{day(number + 1)}')",
            f"""insert into clicks
            select at, '{day(number + 1)}', left(md5(n::text), 16), n, 'lp', chr(65 + n % 2), at
            from generate_series({number * rows // DAYS}, {(number + 1) * rows // DAYS - 1}) n,
                lateral (select timestamptz '{START}' + n * {DAYS * 86400 / rows} * interval '1s')
                as moment (at)""",
        )
    server.execute("vacuum analyze")


def driver(url, _):
    with dbapi.connect(url) as connection, connection.cursor() as cursor:
        cursor.execute(WHOLE)
        cursor.fetch_arrow_table()


def bare_copy(url, folder):
    """What storing the rows costs with no checks, and their types as they are."""
    with dbapi.connect(url) as connection, connection.cursor() as cursor, connect() as db:
        cursor.execute(WHOLE)
        db.from_arrow(cursor.fetch_record_batch()).to_parquet(str(folder / "bare.parquet"))


def extract(url, folder):
    with connect() as db:
        whole_file(db, folder, FileFormat(connection=url, query=WHOLE), folder)


def ingest(url, folder, **block):
    site = table_site(folder, {"clicks": {"connection": url, **block}})
    with open_engine(load_project(site.root), day(DAYS)) as engine:
        needed = NeededDays(engine.workspace, "clicks")
        assert Ingest(engine.workspace, "clicks", needed).run() == []
        engine.workspace.store.commit()


def timed(step, *arguments, **options):
    wall, cpu = time.perf_counter(), time.process_time()
    step(*arguments, **options)
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6
    return time.perf_counter() - wall, time.process_time() - cpu, peak


def cpu_seconds(server):
    """Of the server's sessions that have ended, as Linux counts them."""
    time.sleep(0.3)
    fields = Path(f"/proc/{server.pid}/stat").read_text().rpartition(")")[2].split()
    return (int(fields[13]) + int(fields[14])) / os.sysconf("SC_CLK_TCK")


def measured(server, step, *arguments, **options):
    """In a new process, so that the peak of memory is the step's own."""
    before = cpu_seconds(server)
    with ProcessPoolExecutor(1, get_context("spawn")) as pool:
        wall, cpu, peak = pool.submit(timed, step, *arguments, **options).result()
    return wall, cpu, cpu_seconds(server) - before, peak


def show(label, rounds, drivers):
    """Medians, and the times as multiples of the driver's."""
    wall, cpu, servers, peak = map(median, zip(*rounds, strict=True))
    their_wall, *their_cpu, _ = map(median, zip(*drivers, strict=True))
    walls = ", ".join(f"{each[0]:.1f}" for each in rounds)
    print(
        f"{label:46} {wall:5.1f} s ({walls}), {wall / their_wall:.2f} times; "
        f"CPU {cpu:.2f} s + server {servers:.2f} s, {(cpu + servers) / sum(their_cpu):.2f} times; "
        f"{peak:.2f} GB",
        flush=True,
    )


def main(rows):
    with PostgreSQL.running() as server, tempfile.TemporaryDirectory() as scratch:
        create_clicks(server, rows)
        url, results = Address.of(Path(), server.url).url, defaultdict(list)
        steps = {
            DRIVER: driver,
            "The driver, and bare DuckDB to Parquet": bare_copy,
            "Liftline, to its extract": extract,
        }
        for number in range(ROUNDS):
            (folder := Path(scratch, str(number))).mkdir()
            for label, step in steps.items():
                results[label].append(measured(server, step, url, folder))
            for name, text in QUERIES.items():
                result = measured(server, ingest, url, folder / name, query=text)
                results[f"Stored, {name}, first run"].append(result)
        for name, text in QUERIES.items():
            again = partial(measured, server, ingest, url, folder / name, query=text)
            results[f"Stored, {name}, unchanged"].append(again())
            again(changed_at="updated_at")
            results[f"Stored, {name}, changed_at, unchanged"].append(again(changed_at="updated_at"))
        for label, rounds in results.items():
            show(label, rounds, results[DRIVER])


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 10_000_000)
