"""Settled experiments' rows, kept as a database that each warehouse begins as a copy of.

They are most of an old project's rows, and to copy them costs far less than to write them.
"""

from datetime import timedelta
from uuid import uuid4

from liftline.common.sql import identifier, literals
from liftline.common.tables import Table
from liftline.engine.catalog import ANALYSES, RESULT_TABLES, writers
from liftline.engine.results.stored import FEWEST_SET_ASIDE, MOST_GROWTH, ResultTable, StoredResults
from liftline.engine.workspace import Workspace
from liftline.publish.draft import write_draft
from liftline.store.manifest import Archive

_FOLDER = "_archive"
# It is never edited, so it is written again once this much is missing from it.
_MOST_AGE = timedelta(days=30)

ARCHIVED = {
    name: table
    for name, table in RESULT_TABLES.items()
    if all(analysis.every_day for analysis in writers(name))
}


def current_archive(workspace: Workspace) -> Archive | None:
    published, settled = workspace.manifest.published, _settled(workspace)
    kept = published.archive
    if len(settled) < FEWEST_SET_ASIDE:
        published.archive = None
    elif not (
        kept
        and settled.issuperset(kept.subjects)
        and len(settled) <= MOST_GROWTH * len(kept.subjects)
        and workspace.through - kept.through <= _MOST_AGE
        and (workspace.data.path / kept.file).is_file()
    ):
        published.archive = _write(workspace, sorted(settled))
    return published.archive


def select_missing(workspace: Workspace, table: Table, archive: Archive) -> str:
    """The table's rows that the archive lacks."""
    parts = (StoredResults(workspace, analysis) for analysis in writers(table.name))
    return " union all ".join(f"({part.beyond(table, archive)})" for part in parts)


def _settled(workspace: Workspace) -> set[str]:
    states = [StoredResults(workspace, each).state for each in ANALYSES if each.every_day]
    moving = {name for state in states for name in state.subjects.keys() - state.settled.keys()}
    return {name for state in states for name in state.settled} - moving


def _write(workspace: Workspace, subjects: list[str]) -> Archive:
    file = f"{_FOLDER}/{uuid4().hex}.duckdb"
    (workspace.data.path / _FOLDER).mkdir(parents=True, exist_ok=True)
    statements = [
        f"""
        create table draft.{identifier(name)} as from ({ResultTable(workspace, table).select()})
        where {identifier(table.subject_column)} in (select unnest({literals(subjects)}))
        order by all
        """
        for name, table in ARCHIVED.items()
    ]
    write_draft(workspace.db, workspace.data.path / file, statements)
    return Archive(file, workspace.through, subjects)
