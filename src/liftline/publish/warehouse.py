"""Builds a new warehouse.duckdb and swaps it in, so that no reader blocks it or sees half."""

import shutil
import time
from collections.abc import Callable, Mapping, Sequence
from importlib.metadata import version
from pathlib import Path

import pyarrow as pa

from liftline.common.fingerprint import fingerprint
from liftline.common.folders import WAREHOUSE_FILE
from liftline.common.sql import identifier, literal
from liftline.common.tables import Table, count, day, text
from liftline.engine.catalog import RESULT_TABLES
from liftline.engine.models.model import built_in_models
from liftline.engine.results.arrow import schema
from liftline.engine.results.stored import ResultTable
from liftline.engine.workspace import Workspace
from liftline.project.project import Problem
from liftline.publish.archive import ARCHIVED, current_archive, select_missing
from liftline.publish.causes import Causes
from liftline.publish.decision_log import DECISION_LOG, append_decisions, select_decision_log
from liftline.publish.draft import write_draft
from liftline.publish.restatements import record_restatements
from liftline.publish.user_metrics import USER_METRICS, select_user_metrics
from liftline.sources.feeds import source_days
from liftline.sources.logs.accounts import INGEST_LOG, REJECTED_ROWS, ingest_log, rejected_rows
from liftline.sources.logs.cleaned import CleanedLog
from liftline.sources.schema import LOGS, SourceKind
from liftline.store.manifest import FORMAT
from liftline.store.relation import Relation

PROBLEMS = Table(
    "problems",
    "One row a file, subject or model that failed in the last run, and so shows older results.",
    {
        "kind": text("The source's name, or the folder of the subject or model."),
        "name": text("The file, subject or model."),
        "message": text("The place and the cause."),
    },
)

WAREHOUSE_INFO = Table(
    "warehouse_info",
    "One row about this warehouse.",
    {
        "format": count("The version of the storage format."),
        "liftline_version": text("The release that wrote it."),
        "through": day("The last day that has results."),
        "timezone": text("The zone that defines a day."),
        "currency": text("Of the conversions' revenue, if the settings or the logs name one."),
    },
)

TABLES = (
    *RESULT_TABLES.values(),
    DECISION_LOG,
    INGEST_LOG,
    REJECTED_ROWS,
    source_days.TABLE,
    PROBLEMS,
    WAREHOUSE_INFO,
)


def publish(
    workspace: Workspace,
    logs: Mapping[SourceKind, CleanedLog],
    days: source_days.SourceDays,
    relation: Callable[[str], Relation],
    team_tables: Mapping[str, Relation],
    problems: Sequence[Problem],
) -> bool:
    """Gives whether there was anything new to publish."""
    manifest, settings = workspace.manifest, workspace.project.settings
    results = {name: ResultTable(workspace, table) for name, table in RESULT_TABLES.items()}
    views = {LOGS[kind]: log.select_for_analysts() for kind, log in logs.items()}
    if USER_METRICS.name not in map(str.lower, team_tables):
        views[USER_METRICS] = select_user_metrics(workspace.project, logs, relation)
    currency = logs["conversions"].money.currency
    info = (FORMAT, version("liftline"), workspace.through, settings.timezone, currency)
    listed = {
        INGEST_LOG: list(ingest_log(manifest)),
        source_days.TABLE: days.rows,
        PROBLEMS: [problem._asdict() for problem in problems],
        WAREHOUSE_INFO: [dict(zip(WAREHOUSE_INFO.columns, info, strict=True))],
    }
    queries = {name: f"from ({table.select()}) order by all" for name, table in results.items()}
    queries |= {name: table.select() for name, table in team_tables.items()}
    rejections = list(rejected_rows(manifest, workspace.data))
    root = str(workspace.project.root)
    content = fingerprint([*views.values()], list(listed.values()), queries, rejections, root)
    path = workspace.project.root / WAREHOUSE_FILE
    if path.exists() and manifest.published.version == fingerprint(content, path.stat().st_size):
        return False

    causes = Causes(workspace, logs)
    append_decisions(workspace, results["decisions"].select(), causes)
    queries[DECISION_LOG.name] = f"from ({select_decision_log(workspace)}) order by all"
    for table, rows in listed.items():
        workspace.db.register(f"new_{table.name}", pa.Table.from_pylist(rows, schema(table)))
        queries[table.name] = f"from new_{table.name}"
    draft = _build(workspace, queries, views, rejections)
    record_restatements(workspace.project, draft, causes)
    causes.mark_published()

    # Committed first, so that a crash cannot show a decision that the log lacks, or vacuum a
    # file that either warehouse views.
    viewed = {file for state in manifest.sources.values() for file in state.viewed_files()}
    viewed |= {f for f in manifest.stored_files() if f.split("/")[0] in built_in_models()}
    manifest.published.viewed_until |= dict.fromkeys(viewed)
    manifest.published.version = ""
    manifest.published.results = {name: dict(a.tables) for name, a in manifest.analyses.items()}
    workspace.store.commit()
    draft.replace(path)
    for file, until in manifest.published.viewed_until.items():
        if until is None and file not in viewed:
            manifest.published.viewed_until[file] = time.time()
    manifest.published.version = fingerprint(content, path.stat().st_size)
    workspace.store.commit()
    return True


def _build(
    workspace: Workspace,
    queries: Mapping[str, str],
    views: Mapping[Table, str],
    rejections: Sequence[str],
) -> Path:
    draft = workspace.store.spill_folder / WAREHOUSE_FILE
    filling = {n: f"create table draft.{identifier(n)} as {q}" for n, q in queries.items()}
    if archive := current_archive(workspace):
        shutil.copyfile(workspace.data.path / archive.file, draft)
        for name, table in ARCHIVED.items():
            missing = select_missing(workspace, table, archive)
            filling[name] = f"insert into draft.{identifier(name)} from ({missing}) order by all"
    statements = list(filling.values())
    first, *rest = rejections
    statements.append(f"create table draft.{REJECTED_ROWS.name} as {first}")
    statements += [f"insert into draft.{REJECTED_ROWS.name} {query}" for query in rest]
    # Older clients turn `if` into `case` as they parse, so they lack the function that views name.
    statements.append(
        'create macro draft."if"(test, yes, no) as case when test then yes else no end'
    )
    for view, query in views.items():
        statements.append(f"create view draft.{view.name} as {query}")
        statements.append(f"comment on view draft.{view.name} is {literal(view.description)}")
    for table in TABLES:
        statements.append(f"comment on table draft.{table.name} is {literal(table.description)}")
    write_draft(workspace.db, draft, statements)
    return draft
