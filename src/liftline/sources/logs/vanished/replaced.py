"""Finds the rows of vanished files that the remaining files say again, or say anew."""

from collections.abc import Iterable, Sequence

from liftline.common.sql import literal
from liftline.engine.workspace import Workspace
from liftline.sources.logs.stored import stored_rows
from liftline.sources.logs.vanished.parts import moment_column
from liftline.sources.schema import EVENT_KINDS, KINDS, SourceKind, stored_types
from liftline.store.manifest import StoredLog
from liftline.store.relation import on_days

# Each row is a span of time in which one vanished log is replaced.
_SPANS = """
    with marked as (
        select *, key in (select key from present) as is_repeated,
            key in (select key from present where is_reprocessed) as is_corrected
        from vanished
    ),
    overlap as (
        select _file, min(moment) as since, max(moment) as until
        from marked where is_repeated group by _file
    ),
    repeated as (
        select _file, day, min(moment) as since, max(moment) as until
        from marked join overlap using (_file)
        where moment between overlap.since and overlap.until
        group by _file, day
        -- Reprocessing may drop most rows, as of bots, and still stand for them all.
        having avg(is_repeated::int) >= 0.5 or avg(is_corrected::int) >= 0.25
    ),
    -- With new ids or times no row is recognised. Size alone would fit another region's rows too.
    fresh as (from present where is_reprocessed),
    old_days as (
        select _file, day, count(*) as size, min(moment) as since, max(moment) as until,
            avg((trait in (select trait from fresh))::int) >= 0.5
                -- In a busy log any time has a match, but so has the time a minute later.
                or avg((is_exact and moment in (select moment from fresh))::int)
                    - avg((moment + interval 1 minute in (select moment from fresh))::int) >= 0.5
                as is_retold
        from vanished anti join repeated using (day) group by _file, day
    ),
    new_days as (
        select day, count(*) as size, quantile_disc(moment, 0.5) as middle from fresh group by day
    ),
    versions as (
        select old_id as _file, day, count(*) as size, quantile_disc(moment, 0.5) as middle,
            min(moment) as since, bool_and(goes_on) as goes_on
        from fresh join successors on fresh._file = new_id group by old_id, day
    ),
    rewritten as (
        select _file, if(goes_on and not is_retold, versions.since, old.since) as since, until
        from old_days as old join new_days using (day) left join versions using (_file, day)
        -- The next hour's file is as large as the last hour's, and replaces nothing.
        where if(is_retold, new_days.size, versions.size) >= old.size / 2
            and if(is_retold, new_days.middle, versions.middle) <= until
    )
    select _file, since::varchar, until::varchar from repeated
    union all
    select _file, since::varchar, until::varchar from rewritten
"""


def replaced_rows(
    workspace: Workspace,
    kind: SourceKind,
    vanished: Sequence[StoredLog],
    present: Sequence[StoredLog],
    arrived: Sequence[StoredLog],
    successors: Iterable[tuple[StoredLog, StoredLog]],
) -> dict[int, str]:
    """By the id of each vanished log that has any, a condition that its replaced rows meet.

    `successors` pairs vanished logs with the arrivals whose names say that they are new versions.
    """
    days = {day for log in vanished for day in log.contents.days}
    present = [log for log in present if not days.isdisjoint(log.contents.days)]
    if not present:
        return {}
    # Any new file may bring late rows. One that is mostly about these days reprocesses them.
    reprocessed = [
        log.id
        for log in arrived
        if sum(held.rows for day, held in log.contents.days.items() if day in days) > log.rows / 2
    ]
    moment = moment_column(kind)
    is_exact = "microsecond(timestamp) <> 0" if kind in EVENT_KINDS else "false"

    def rows(logs: Sequence[StoredLog]) -> str:
        return f"""
            select _file, day, {moment} as moment, hash({KINDS[kind].same_row}) as key,
                hash(day, {_trait(kind)}) as trait, {is_exact} as is_exact,
                list_contains({reprocessed}::bigint[], _file) as is_reprocessed
            from ({stored_rows(workspace.data, logs, stored_types(kind), on_days(days))})"""

    pairs = [
        (old.id, new.id, max(new.contents.days) > max(old.contents.days))
        for old, new in successors
        if old.contents.days.keys() & new.contents.days.keys()
    ]
    query = f"""
        with vanished as ({rows(vanished)}), present as ({rows(present)}),
        successors as (
            select unnest({pairs}::struct(old_id bigint, new_id bigint, goes_on boolean)[],
                recursive := true)
        )
        from ({_SPANS})"""
    spans: dict[int, list[str]] = {}
    for log_id, since, until in workspace.db.execute(query).fetchall():
        span = f"{moment} between {literal(since)} and {literal(until)}"
        spans.setdefault(log_id, []).append(span)
    return {log_id: f"list_bool_or([{', '.join(each)}])" for log_id, each in spans.items()}


def _trait(kind: SourceKind) -> str:
    """What a row keeps when its time zone is corrected, or its channel is renamed."""
    if kind in EVENT_KINDS:
        # Zones are whole quarters of an hour apart. The same users in an app's log are not.
        return KINDS[kind].same_row.replace("timestamp", "epoch_us(timestamp) % 900_000_000")
    return f"coalesce(nullif({KINDS[kind].amounts[0]}, 0)::varchar, 'log ' || _file)"
