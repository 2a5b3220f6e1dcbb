"""Times the reader on each form of a click log beside bare DuckDB, in million rows a CPU second.

python -m benchmarks.reading [--only 'GA4|tiny']
"""

import argparse
import re
import resource
import statistics
import time
from collections.abc import Callable
from datetime import date
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

from liftline.common.sql import Connection, connect, literal
from liftline.engine.run import open_engine
from liftline.engine.stages.logs import LOG_FILES
from liftline.project.loading import load_project
from liftline.sources.reading import locate, read_log
from liftline.sources.settings import Source

ROWS, EVENTS, TINY_FILES = 1_000_000, 200_000, 3_000
REPEATS = 3
ENOUGH_SECONDS = 3
ISO = "%Y-%m-%d %H:%M:%S"


def write(db: Connection, path: Path, rows: int = ROWS, time_format: str = ISO) -> Path:
    db.execute(
        f"""copy (
            select strftime(timestamp '2026-03-01' + to_seconds(range * 86400 // {rows}),
                    {literal(time_format)}) as timestamp,
                printf('%016x', hash(range)) as user_id,
                'test_' || range % 5 as experiment, 'AB'[1 + range % 2] as variant
            from range({rows})
        ) to {literal(path)}"""
    )
    return path


def write_ga4(db: Connection, path: Path) -> Path:
    """As BigQuery exports it. One event in four names an experiment."""

    def parameter(key: str, text: str = "null", number: str = "null") -> str:
        value = f"string_value: ({text})::varchar, int_value: ({number})::varchar"
        return f"{{key: '{key}', value: {{{value}, double_value: null::double}}}}"

    page = [
        parameter("page_location", "'https://shop.example/items/' || range % 997"),
        parameter("page_title", "'Item ' || range % 997"),
        parameter("ga_session_id", number="1772323200 + range // 9"),
        parameter("engagement_time_msec", number="range % 5000"),
    ]
    test = [
        parameter("experiment_id", "'test_' || range % 5"),
        parameter("variation_id", "'AB'[1 + range // 4 % 2]"),
    ]
    db.execute(
        f"""copy (
            select '20260301' as event_date,
                (1772323200000000 + range * (86400000000 // {EVENTS}))::varchar as event_timestamp,
                if(range % 4 = 0, 'experiment_viewed', 'page_view') as event_name,
                [{", ".join(page)}] || if(range % 4 = 0, [{", ".join(test)}], []) as event_params,
                printf('%d.%d', hash(range) % 2000000000, 1772323200 + range) as user_pseudo_id,
                {{category: 'mobile', operating_system: 'Android', language: 'en-us',
                    web_info: {{browser: 'Chrome', browser_version: '122.0'}}}} as device,
                {{continent: 'Asia', country: 'Japan', region: 'Tokyo', city: 'Minato'}} as geo,
                {{name: '(organic)', medium: 'organic', source: 'google'}} as traffic_source,
                '2100450278' as stream_id, 'WEB' as platform
            from range({EVENTS})
        ) to {literal(path)} (format json)"""
    )
    return path


def write_segment(db: Connection, path: Path) -> Path:
    """Raw calls. One in two is an experiment's view."""
    db.execute(
        f"""copy (
            select 'track' as type, if(range % 2 = 0, 'Experiment Viewed', 'Clicked') as event,
                md5(range::varchar) as messageId, md5((-range)::varchar) as anonymousId,
                if(range % 3 = 0, 'u' || range, null) as userId,
                strftime(timestamp '2026-03-01' + to_seconds(range * 86400 // {EVENTS}),
                    '%Y-%m-%dT%H:%M:%S.%gZ') as timestamp,
                timestamp as receivedAt,
                {{experiment_id: 'test_' || range % 5, variation_name: 'AB'[1 + range // 2 % 2]}}
                    as properties,
                {{ip: '192.0.2.' || range % 250, locale: 'en-US', userAgent: 'Mozilla/5.0 (Linux)',
                    library: {{name: 'analytics.js', version: '4.1.0'}},
                    page: {{path: '/items/' || range % 997, title: 'Item'}}}} as context
            from range({EVENTS})
        ) to {literal(path)} (format json)"""
    )
    return path


def read(db: Connection, path: Path, zone: str = "UTC", preset: str | None = None) -> None:
    read_log(
        db,
        locate(path.parent, path.name),
        Source(path=path.name, preset=preset),
        "clicks",
        timezone=zone,
        start=date(2026, 1, 1),
        file_id=1,
        destination=path.with_name("out.parquet"),
    )


def cpu_seconds(work: Callable[[], object], repeats: int = REPEATS) -> float:
    times: list[float] = []
    while len(times) < repeats and sum(times) < ENOUGH_SECONDS:
        start = time.process_time()
        work()
        times.append(time.process_time() - start)
    return statistics.median(times)


class Form(NamedTuple):
    write: Callable[[Connection, Path], Path]
    file: str
    rows: int = ROWS
    zone: str = "UTC"
    preset: str | None = None
    bare: str = "from {path}"
    """What bare DuckDB copies to Parquet: the file's rows with their types, and no checks."""


def _with_times(time_format: str) -> Form:
    bare = f"from read_csv({{path}}, timestampformat = {literal(time_format)})"
    return Form(partial(write, time_format=time_format), "times.csv", bare=bare)


def _damaged(db: Connection, path: Path) -> Path:
    path.write_bytes(write(db, path).read_bytes() + b"2026-03-01 23:59\n")
    return path


FORMS = {
    "CSV": Form(write, "log.csv"),
    "CSV, project in America/New_York": Form(write, "log.csv", zone="America/New_York"),
    "Gzipped CSV": Form(write, "log.csv.gz"),
    "Parquet": Form(write, "log.parquet"),
    "CSV with times like `2026/3/1 8:30`": _with_times("%Y/%-m/%-d %-H:%M"),
    "CSV with times like `Mar 1, 2026 08:30:00 PM`": _with_times("%b %-d, %Y %I:%M:%S %p"),
    "CSV with a malformed last line": Form(
        _damaged, "log.csv", bare="from read_csv({path}, ignore_errors = true)"
    ),
    "JSON Lines": Form(write, "log.jsonl"),
    "GA4 JSON Lines": Form(write_ga4, "ga4.jsonl", EVENTS, preset="ga4"),
    "Segment JSON Lines": Form(write_segment, "segment.jsonl", EVENTS, preset="segment"),
}


def compare(db: Connection, folder: Path, name: str, form: Form) -> None:
    path = form.write(db, folder / form.file)
    copy = f"copy ({form.bare.format(path=literal(path))}) to {literal(folder / 'out.parquet')}"
    bare = cpu_seconds(partial(db.execute, copy))
    ours = cpu_seconds(partial(read, db, path, form.zone, form.preset))
    rates = " | ".join(f"{form.rows / 1e6 / seconds:.2f}" for seconds in (ours, bare))
    print(f"| {name} | {rates} | {bare / ours:.2f} |", flush=True)


def tiny_files(db: Connection, folder: Path) -> None:
    """From listing them to a cleaned log, as a project's first run does."""
    header, *lines = write(db, folder / "all.csv", 100 * TINY_FILES).read_text().splitlines(True)
    (folder / "clicks").mkdir()
    for number in range(TINY_FILES):
        rows = lines[100 * number : 100 * (number + 1)]
        (folder / f"clicks/{number}.csv").write_text("".join([header, *rows]))
    (folder / "liftline.yaml").write_text("start: 2026-03-01\nsources: {clicks: {path: clicks}}")
    with open_engine(load_project(folder), date(2026, 3, 1)) as engine:
        seconds = cpu_seconds(partial(engine.run, LOG_FILES), 1)
    print(f"\n{TINY_FILES:,} files of 100 rows: {1000 * seconds / TINY_FILES:.1f} ms of CPU each.")


def large_file(db: Connection, folder: Path) -> None:
    seconds = cpu_seconds(partial(read, db, write(db, folder / "large.csv", 10 * ROWS)), 1)
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
    print(f"One CSV of 10 million rows: {seconds:.1f} CPU seconds, in {peak:.0f} MB.\n")


def wide_file(db: Connection, folder: Path) -> None:
    wide = ", ".join(f"'x' as attribute_{n}" for n in range(300))
    small, path = literal(write(db, folder / "small.csv", 100)), folder / "wide.csv"
    db.execute(f"copy (select *, {wide} from {small}) to {literal(path)}")
    print(f"One such file with 300 more columns: {cpu_seconds(partial(read, db, path)):.2f} s.")


def main() -> None:
    parser = argparse.ArgumentParser()
    parser.add_argument("--only", default="", help="Only the forms whose name matches this.")
    is_asked = re.compile(parser.parse_args().only).search
    with TemporaryDirectory() as scratch, connect() as db:
        folder = Path(scratch)
        db.execute("set memory_limit = '1200MB'")
        if is_asked("large"):
            large_file(db, folder)
        print("| Form | Liftline | Bare DuckDB | Ratio |\n|---|---|---|---|")
        for name in filter(is_asked, FORMS):
            compare(db, folder, name, FORMS[name])
        if is_asked("tiny"):
            tiny_files(db, folder)
        if is_asked("wide"):
            wide_file(db, folder)


if __name__ == "__main__":
    main()
