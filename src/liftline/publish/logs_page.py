"""The page about the logs themselves, and the conversion model that is trained on them."""

from collections.abc import Iterator
from datetime import date

from liftline.common import wording as say
from liftline.common.sql import Connection
from liftline.report import charts
from liftline.report.charts import BLUE, GREY, ORANGE
from liftline.report.content import (
    MOST_ROWS,
    Badge,
    Chart,
    Grid,
    Notice,
    Page,
    Section,
    section,
)
from liftline.report.rows import Rows, fetch

_COUNTS = ("files", "read", "kept", "duplicate", "filtered", "rejected")
_SOURCES = """
    select source, count(*) as files, sum(rows_read) as read, sum(rows_kept) as kept,
        sum(rows_duplicate) as duplicate, sum(rows_filtered) as filtered,
        sum(rows_rejected) as rejected
    from ingest_log group by source order by source
"""
_REJECTED = f"""
    select file, count(*) as rows, min(line) as line, arg_min(reason, line) as reason
    from rejected_rows group by file order by rows desc, file limit {MOST_ROWS}
"""
_UNUSUAL_DAYS = f"""
    from source_days where detail is not null
    order by status <> 'fail', day desc, source limit {MOST_ROWS}
"""
_STATUSES = {
    "fail": Badge("fail", "Broken"),
    "warn": Badge("warn", "Unusual"),
    "pass": Badge("neutral", "Accepted"),
}
_YOUNG_CAMPAIGNS = " On some days a campaign was too new for its delays to be known."
_MODELS = {
    "fsiw": ("Weighted", BLUE),
    "unweighted": ("Unweighted", ORANGE),
    "matured_only": ("Old clicks only", charts.PENS[2]),
}
_TOLERATED_REJECTS = 0.001


def logs_page(db: Connection, through: date, problems: Rows) -> Page:
    """`problems` are those that belong to no subject."""
    sources, unusual = fetch(db, _SOURCES), fetch(db, _UNUSUAL_DAYS)
    total = {name: sum(sources.column(name)) for name in _COUNTS}
    notices = [Notice("fail", row.name, row.message) for row in problems[:MOST_ROWS]]
    if len(problems) > MOST_ROWS:
        rest = f"The table `problems` lists {len(problems) - MOST_ROWS:,} more."
        notices.append(Notice("fail", "More failures", rest))
    badge, action = Badge("good", "Read"), "The logs need nothing from you"
    if problems:
        badge, action = Badge("warn", "Incomplete"), "Mend what could not be read"
    elif broken := unusual.where(status="fail"):
        days = say.listed([say.day(day) for day in sorted({row.day for row in broken})])
        notices = [Notice("warn", "Broken days", f"Results that need {days} are withheld.")]
        badge, action = Badge("warn", "Broken days"), "Look at the days that cannot be real"
    elif notices := list(_rejections(sources)):
        badge, action = Badge("neutral", "Read"), "Look at the rejected rows"
    reason = (
        f"{say.count(total['kept'])} of {say.plural(total['read'], 'row')} in "
        f"{say.plural(total['files'], 'file')} are in use."
    )
    return Page(
        *("data", "logs", through, badge, action, reason),
        notices=notices,
        sections=[_unusual_days(unusual), _accounts(db, sources), _model(db)],
    )


def _rejections(sources: Rows) -> Iterator[Notice]:
    for row in sources:
        if row.rejected > _TOLERATED_REJECTS * row.read:
            text = f"{row.rejected:,} of {row.read:,} rows of {row.source} could not be read."
            yield Notice("warn", "Rejected rows", text)


def _unusual_days(days: Rows) -> Section:
    rows = [(say.day(row.day), row.source, _STATUSES[row.status], row.detail) for row in days]
    note = (
        "Each day is compared with its like days: earlier days that it should resemble. The table "
        "`source_days` has every day's figures."
    )
    columns = ("Day", "Source", "Status", "What was seen")
    return section("Unusual days", Grid("By day", note, columns, rows, prose=True))


def _accounts(db: Connection, sources: Rows) -> Section:
    counts = [(row.source, *(say.count(getattr(row, name)) for name in _COUNTS)) for row in sources]
    rejected = [
        (row.file, say.count(row.rows), f"Line {say.count(row.line)}: {row.reason}")
        for row in fetch(db, _REJECTED)
    ]
    note = "These rows could not be read. The table `rejected_rows` lists every one."
    return section(
        "Every row accounted for",
        Grid("By source", "", ("Source", *map(say.words, _COUNTS)), counts),
        Grid("Rejected rows", note, ("File", "Rows", "The first"), rejected, prose=True),
    )


def _model(db: Connection) -> Section:
    statuses = [
        (
            row.experiment or say.MISSING,
            Badge("good" if row.status == "unbiased" else "warn", say.words(row.status)),
            row.reason,
        )
        for row in fetch(db, f"from fsiw_status order by clicks desc, experiment limit {MOST_ROWS}")
    ]
    backtest = fetch(db, "from conversion_backtest order by day")
    days = backtest.where(model="fsiw")
    actual = [row.conversions / row.clicks if row.clicks else None for row in days]
    traces = [charts.line("Actual", days.column("day"), actual, GREY)]
    for model, (name, pen) in _MODELS.items():
        rows = backtest.where(model=model)
        traces.append(charts.line(name, rows.column("day"), rows.column("predicted_rate"), pen))
    return section(
        "The conversion model",
        Grid(
            "Can its weights be trusted?", "", ("Campaign", "Status", "Why"), statuses, prose=True
        ),
        Chart(
            "Predicted and actual conversion of each day's clicks",
            "Each was trained on the day before. Without weights, late buyers pass for non-buyers."
            + (_YOUNG_CAMPAIGNS if days.where(unbiased=False) else ""),
            charts.plot(traces, charts.days_axis(days.column("day")), charts.axis(say.RATE)),
            wide=True,
        ),
    )
