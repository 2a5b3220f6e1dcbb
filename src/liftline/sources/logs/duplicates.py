"""Marks the rows that repeat an event. They stay stored, so deleting a file can revive one."""

from collections.abc import Sequence
from datetime import date
from pathlib import Path

import duckdb

from liftline.common import wording
from liftline.common.fingerprint import code_fingerprint, fingerprint
from liftline.engine.workspace import Workspace
from liftline.project.project import Problem
from liftline.sources.logs.cleaned import CleanedLog
from liftline.sources.logs.contents import describe
from liftline.sources.logs.placeholders import is_nobodys, nobodys_ids, placeholder_ids
from liftline.sources.logs.repeats import judge, spend
from liftline.sources.logs.repeats.doubts import review_orders
from liftline.sources.logs.repeats.id_hashes import IdHashes
from liftline.sources.logs.repeats.origins import Origin, origins, with_origins
from liftline.sources.logs.repeats.search import find_candidates
from liftline.sources.logs.stored import event_logs, stored_rows
from liftline.sources.schema import EVENT_KINDS, KINDS, NO_USER, Grain, SourceKind, stored_types
from liftline.store.manifest import DayRows, Duplicates, StoredLog


def update_duplicates(workspace: Workspace, kind: SourceKind) -> list[Problem]:
    """Every source must have been ingested: a login in one can decide a repeat in another."""
    _describe_older_logs(workspace)
    state = workspace.manifest.sources[kind]
    known = origins(state, workspace.project.settings.sources.blocks(kind))
    rules = fingerprint(code_fingerprint(Path(judge.__file__).parent), duckdb.__version__)
    if state.duplicates.rules != rules:
        state.duplicates = Duplicates()
    others = _bearing_on_orders(workspace) if KINDS[kind].holds_orders else ""
    basis = f"{_standing(workspace, known)} {others}"
    if state.duplicates.basis != basis:
        settled = Duplicates(ranking=[origin.log.id for origin in known], rules=rules, basis=basis)
        if known and KINDS[kind].grain is Grain.DAILY_TOTAL:
            _settle_totals(workspace, kind, known, settled)
        elif known:
            _settle(workspace, kind, known, settled)
        state.duplicates = settled
    doubt = state.duplicates.doubt
    return [Problem(kind, "amounts", doubt)] if doubt else []


def _bearing_on_orders(workspace: Workspace) -> str:
    """A fingerprint of the logins, and of the rates that an order in two currencies needs."""
    update_duplicates(workspace, "exchange_rates")
    return fingerprint(
        [log.file for log in event_logs(workspace.manifest)],
        workspace.manifest.sources["exchange_rates"].duplicates.basis,
        workspace.project.settings.currency,
    )


def _describe_older_logs(workspace: Workspace) -> None:
    """Those of an earlier release whose files can no longer be read again."""
    for kind in KINDS:
        for log in workspace.manifest.sources[kind].logs.values():
            if log.contents.is_of_format_1:
                log.contents = describe(workspace.db, workspace.data, kind, log.file)


def _standing(workspace: Workspace, known: Sequence[Origin]) -> str:
    """A fingerprint of what, logins aside, decides between these logs' rows."""
    ranks = {export: rank for rank, export in enumerate(sorted({o.export for o in known}))}
    return fingerprint(
        [
            (log.file, block, ranks[export], source.amounts, source.platform, source.path, named)
            for log, block, source, export, named in known
        ],
        placeholder_ids(workspace.manifest),
    )


def _settle(
    workspace: Workspace, kind: SourceKind, known: Sequence[Origin], settled: Duplicates
) -> None:
    """Where logs have only been added, only the rows that they touch are judged again."""
    before = workspace.manifest.sources[kind].duplicates
    covered = set(before.ranking)
    old = [origin for origin in known if origin.log.id in covered]
    seen = [origin.log for origin in old]
    new = [origin.log for origin in known if origin.log.id not in covered]
    held = {log.file: before.id_hashes[log.file] for log in seen if log.file in before.id_hashes}
    hashes = IdHashes(workspace, kind, held)
    found = find_candidates(workspace, kind, new, seen, hashes)
    seen += new
    settled.id_hashes = hashes.files
    is_extended = before.basis.startswith(_standing(workspace, old))
    if kind in EVENT_KINDS:
        standing, uncounted = (before.nobodys, new) if is_extended else ({}, seen)
        settled.nobodys = standing | _count_nobodys(workspace, kind, uncounted)
    if not found and not before.file:
        return
    money = CleanedLog(workspace, kind).money
    settled.file = judge.Judge(workspace, kind, known, money).store(found, before.file, is_extended)
    _count_fates(workspace, settled.file, settled)
    if KINDS[kind].holds_orders:
        judged = workspace.data.scan([settled.file])
        review_orders(workspace.db, judged, sum(log.rows for log in seen), settled)
        if before.file and is_extended:
            _add_adopted(workspace, kind, before.file, settled, 1)
        _add_adopted(workspace, kind, settled.file, settled, -1)


def _add_adopted(
    workspace: Workspace, kind: SourceKind, judged: str, settled: Duplicates, sign: int
) -> None:
    """A refund that has gone to its order's buyer has a fate, and is not left out as nobody's."""
    for log_id, day, count in workspace.db.execute(
        f"""select _file, day, count(*) from {workspace.data.scan([judged])}
        where fate is not null and {is_nobodys(nobodys_ids(workspace.manifest, kind))}
        group by all order by all"""
    ).fetchall():
        days = settled.nobodys.get(log_id, {})
        settled.nobodys[log_id] = days | {day: days.get(day, 0) + sign * count}


def _count_nobodys(
    workspace: Workspace, kind: SourceKind, logs: Sequence[StoredLog]
) -> dict[int, dict[date, int]]:
    counts: dict[int, dict[date, int]] = {}
    placeholders = nobodys_ids(workspace.manifest, kind)
    if placeholders == [NO_USER]:
        logs = [log for log in logs if log.contents.has_refunds]
    if logs and placeholders:
        rows = stored_rows(workspace.data, logs, {"_file": "BIGINT"}, is_nobodys(placeholders))
        query = f"select _file, day, count(*) from ({rows}) group by all order by all"
        for log_id, day, count in workspace.db.execute(query).fetchall():
            counts.setdefault(log_id, {})[day] = count
    return counts


def _settle_totals(
    workspace: Workspace, kind: SourceKind, known: Sequence[Origin], settled: Duplicates
) -> None:
    """Such logs are small, so all their rows are judged."""
    logs = [origin.log for origin in known]
    rows = with_origins(stored_rows(workspace.data, logs, stored_types(kind)), known)
    settled.channels = spend.channels_apart(workspace.db, rows, known)
    query = f"with candidates as ({spend.renamed(rows, settled.channels)}) from ({spend.FATES})"
    settled.file, _ = workspace.data.write(workspace.db, "duplicates", query)
    _count_fates(workspace, settled.file, settled)


def _count_fates(workspace: Workspace, file: str, settled: Duplicates) -> None:
    counts = workspace.db.execute(
        f"""
        select _file, day, count(*) filter (fate <> 'kept'), count(*) filter (fate = 'item'),
            count(*) filter (fate = 'overruled'), count(*) filter (fate = 'unpaid'),
            sum(hash(_line, fate, amendment, is_void))::varchar
        from (
            from {workspace.data.scan([file])}
            union all by name select null as amendment, false as is_void
        )
        where fate <> 'kept' or amendment is not null or is_void group by all order by all
        """
    ).fetchall()
    for log_id, day, lost, *by_fate, digest in counts:
        settled.lost.setdefault(log_id, {})[day] = DayRows(lost, digest)
        for total, rows in zip(
            (settled.items, settled.overruled, settled.unpaid), by_fate, strict=True
        ):
            if rows:
                total[log_id] = total.get(log_id, 0) + rows
    if overruled_rows := sum(settled.overruled.values()):
        settled.notes.append(
            f"left out {wording.plural(overruled_rows, 'repeat')} with another amount than the row "
            "that counts; `ingest_log.rows_overruled` says in which files."
        )
