"""A project with a few live experiments, and many that ended long ago."""

from datetime import timedelta
from pathlib import Path

from benchmarks.speed.workload import START, Workload
from liftline.common.sql import connect, literal

LIVE = Workload(days=120, clicks_a_day=20_000, users=900_000, experiments=20)
_SETTLED, _DAYS_EACH, _CLICKS_A_DAY, _STARTS = 500, 14, 100, 45


def add_settled(root: Path) -> None:
    """Each ran for two weeks in the first two months, in files of their own."""
    for number in range(_SETTLED):
        start = START + timedelta(number % _STARTS)
        (root / f"experiments/old_{number}.yaml").write_text(
            f"start: {start}\nend: {start + timedelta(_DAYS_EACH - 1)}\n"
            "window_days: 7\nvariants: [A, B]\n"
        )
    db = connect()
    db.execute(
        f"""
        create table clicks as
        select timestamp '{START}' + to_days((test % {_STARTS})::integer)
                + to_seconds(i * 86400 // {_CLICKS_A_DAY}) as timestamp,
            md5(test || ' ' || i) as user_id, 'old_' || test as experiment,
            if(user_id < '8', 'A', 'B') as variant
        from range({_SETTLED}) as tests (test), range({_DAYS_EACH * _CLICKS_A_DAY}) as numbers (i)
        """
    )
    logs = {
        "clicks": "from clicks",
        "conversions": "select timestamp + interval 1 minute as timestamp, user_id, "
        "user_id as conversion_id, 20 + ascii(user_id[3]) as revenue from clicks "
        "where user_id[2] = '0'",
    }
    for source, rows in logs.items():
        for (day,) in db.execute(f"select distinct timestamp::date from ({rows})").fetchall():
            file = literal(root / f"logs/{source}/{day}-old.csv")
            db.execute(f"copy (from ({rows}) where timestamp::date = '{day}') to {file}")
