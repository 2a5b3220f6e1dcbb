"""Boils the exports of a users table down to the rows that say something new."""

from collections.abc import Iterable, Sequence
from datetime import date
from itertools import chain
from pathlib import Path
from typing import NamedTuple

from liftline.common import wording
from liftline.common.fingerprint import code_fingerprint, fingerprint
from liftline.common.sql import identifier, literal, row_hash, types_of
from liftline.engine.compute import rows_in_memory
from liftline.engine.workspace import Workspace
from liftline.project.project import Problem
from liftline.sources.logs.vanished.series import unnumbered
from liftline.sources.reading.moments import local_day
from liftline.sources.reading.paths import date_in, download_order
from liftline.sources.schema import stored_types
from liftline.sources.settings import Source
from liftline.store.manifest import DayRows, SourceState, StoredLog, UserHistory
from liftline.store.relation import batches, no_rows

_UPDATES_AN_ERA = 400
_DOUBTFUL_SHARE = 0.01
"""With more of a file's users than this in several different rows, it is no table of users."""
_FIRST_ROWS = (
    "A user's first row with only a date holds from the next day, since it may have followed that "
    "day's click. If such rows always come before the click, say `first_rows: same_day`; "
    "otherwise `first_rows: next_day`."
)


class _Export(NamedTuple):
    day: date | None
    """The date in the file's name."""
    series: int
    """The same for one table's files of every day."""
    name: str
    first_rows: str | None
    log: StoredLog


def attribute_names(logs: Sequence[StoredLog]) -> list[str]:
    columns = {column for log in logs for column in log.contents.columns}
    return sorted(columns - stored_types("users").keys())


def update_history(workspace: Workspace) -> list[Problem]:
    """Where exports have only been added, the earlier ones are not read again."""
    state, settings = workspace.manifest.sources["users"], workspace.project.settings
    exports = _exports(state, settings.sources.users)
    rules = fingerprint(code_fingerprint(Path(__file__).parent), settings.timezone, settings.start)
    keys = [fingerprint(rules, *export[:4], export.log.file) for export in exports]
    history = state.history
    if keys[: len(history.exports)] != history.exports:
        history = UserHistory()
    if new := list(enumerate(exports))[len(history.exports) :]:
        history = history.model_copy(update={"exports": keys}, deep=True)
        for batch in batches(new, lambda pair: pair[1].log.rows, rows_in_memory(workspace.db)):
            rows = _with_exports(workspace, history.file, batch, exports)
            query = f"select *, {_known_on(workspace)} as day from ({rows})"
            history.file, _ = workspace.data.write(workspace.db, "users", query)
        _describe(workspace, history, exports)
        for _, export in new:
            _note_conflicts(workspace, history, export)
            is_whole_table = sum(other.series == export.series for other in exports) == 1
            if is_whole_table and not export.day and not export.log.rows:
                history.notes.append(f"{export.name} has no rows, so nobody has its attributes.")
        _note_first_rows(workspace, history, exports)
        _note_changed_ids(workspace, state.history, history)
    state.history = history
    return [Problem("users", name, message) for name, message in history.doubts.items()]


def _exports(state: SourceState, blocks: Sequence[Source]) -> list[_Export]:
    """From the first to the last."""
    files = sorted(
        (
            (file.promised_day or date_in(file.name), file.block, file.name, state.logs[file.log])
            for file in state.files.values()
            if file.log
        ),
        key=lambda file: (file[0] or date.min, file[1], download_order(file[2])),
    )
    numbers: dict[tuple[int, str], int] = {}
    first_rows = {number: block.first_rows for number, block in enumerate(blocks)}
    return [
        _Export(
            day,
            numbers.setdefault((block, unnumbered(name)), len(numbers)),
            name,
            first_rows.get(block),
            log,
        )
        for day, block, name, log in files
    ]


def _with_exports(
    workspace: Workspace,
    earlier: str | None,
    batch: Sequence[tuple[int, _Export]],
    exports: Sequence[_Export],
) -> str:
    """Of rows with one user and time, the last counts. A row with no time is dated by its file.

    A row with only a date, its own or its file's, may have followed that day's click, so it holds
    from the next day. That goes for a user's first row too, unless `first_rows` says otherwise:
    the table may list only those who bought. The rows of a table's first export have always held.
    """
    names = attribute_names([export.log for export in exports])
    first_days = {export.series: export.day for export in reversed(exports)}
    parts = [no_rows(dict.fromkeys(names, "VARCHAR") | {"user_id": "VARCHAR"})]
    parts += [f"select * exclude (day) from {workspace.data.scan([earlier])}"] if earlier else []
    for place, (day, series, _, _, log) in batch:
        exported = "null" if day == first_days[series] else literal(day)
        parts.append(
            f"""
            select * exclude (_file, day), {series} as _series, {place} as _place,
                if(timestamp is null, {exported}::date, null) as _exported_on
            from {workspace.data.scan([log.file])}
            """
        )
    values = f"[{', '.join(map(identifier, names))}]::varchar[]"
    zone = workspace.project.settings.timezone
    dated = f"coalesce(_exported_on, if(_date_only, {local_day('timestamp', zone)}, null))"
    same_day = sorted({export.series for export in exports if export.first_rows == "same_day"})
    waits = f"row_number() over own > 1 or not list_contains({same_day}::integer[], _series)"
    return f"""
        with latest as (
            select distinct on (_series, user_id, timestamp, _exported_on) *
            from ({" union all by name ".join(f"({part})" for part in parts)})
            order by _place desc, _line desc
        )
        select columns(lambda name: name <> '_holds_from'),
            coalesce(timezone(
                {literal(zone)}, ({dated} + ({waits})::integer)::timestamp
            ), timestamp) as _holds_from
        from latest
        window exports as (
            partition by _series, user_id, timestamp order by _exported_on nulls first
        ), own as (
            partition by _series, user_id order by timestamp nulls first, _exported_on nulls first
        )
        qualify {values} is distinct from lag({values}) over exports
    """


def _known_on(workspace: Workspace) -> str:
    """SQL for the day of a row of the history. What is older than the project has its first."""
    settings = workspace.project.settings
    return f"greatest({local_day('_holds_from', settings.timezone)}, date '{settings.start}')"


def _describe(workspace: Workspace, history: UserHistory, exports: Sequence[_Export]) -> None:
    """A day's digest ignores the order of rows, so an export that says nothing new is free."""
    stated = _stated(attribute_names([export.log for export in exports]))
    rows = f"from {workspace.data.scan([str(history.file)])}"
    values = row_hash(types_of(workspace.db, f"select {stated} {rows}"))
    days = workspace.db.execute(
        f"select day, count(*), sum({values})::varchar {rows} group by all order by all"
    ).fetchall()
    history.days = {day: DayRows(count, digest) for day, count, digest in days}
    history.series = [
        attribute_names([export.log for export in exports if export.series == series])
        for series in sorted({export.series for export in exports})
    ]


def _note_first_rows(
    workspace: Workspace, history: UserHistory, exports: Sequence[_Export]
) -> None:
    """Otherwise a test of new users would lose their attributes without a word."""
    unsaid = sorted({export.series for export in exports if export.first_rows is None})
    if not unsaid or _FIRST_ROWS in history.notes:
        return
    query = f"""
        select 1 from {workspace.data.scan([str(history.file)])} where _series in {unsaid}
        group by _series, user_id
        having bool_and(_holds_from is not null)
            and min(day) > date '{workspace.project.settings.start}'
            and arg_min(coalesce(_date_only, false) or _exported_on is not null, _holds_from)
        limit 1
    """
    if workspace.db.execute(query).fetchall():
        history.notes.append(_FIRST_ROWS)


def _note_changed_ids(workspace: Workspace, old: UserHistory, new: UserHistory) -> None:
    """So that the models compute only those users again, however the table was exported."""
    if not old.file or old.series != new.series or len(old.changed_ids) >= _UPDATES_AN_ERA:
        new.era, new.changed_ids = str(new.file), {}
        return
    new.era, new.changed_ids = old.era, dict(old.changed_ids)
    if old.days != new.days:
        before, after = (
            f"select {_stated(chain(*new.series))} from {workspace.data.scan([str(file)])}"
            for file in (old.file, new.file)
        )
        differing = f"({before} except {after}) union all ({after} except {before})"
        query = f"select distinct user_id from ({differing})"
        file, ids = workspace.data.write(workspace.db, "users", query)
        new.changed_ids[file] = ids


def _stated(attributes: Iterable[str]) -> str:
    """The columns of the history that say anything of a user."""
    return ", ".join(["user_id", "_holds_from", "_series", *map(identifier, sorted({*attributes}))])


def _note_conflicts(workspace: Workspace, history: UserHistory, export: _Export) -> None:
    names = ", ".join(map(identifier, attribute_names([export.log])))
    [(users, conflicts)] = workspace.db.execute(
        f"""
        select count(*), count(*) filter (differ) from (
            select min(hash([{names}])) < max(hash([{names}])) as differ
            from {workspace.data.scan([export.log.file])} group by user_id, timestamp
        )
        """
    ).fetchall()
    message = (
        f"{export.name}: different rows for the same user and time "
        f"({wording.plural(conflicts, 'case')}); the last counts."
    )
    if conflicts > _DOUBTFUL_SHARE * users:
        advice = "If a column says from when a row holds, map it: `columns: {timestamp: THEIRS}`."
        history.doubts[export.name] = f"{message} {advice}"
    elif conflicts:
        history.notes.append(message)
