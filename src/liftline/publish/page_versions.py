"""Tells which pages are current, so that a subject whose results stand costs no page."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from datetime import date
from functools import cache
from pathlib import Path

from liftline.common.fingerprint import code_fingerprint, fingerprint
from liftline.common.sql import Connection, identifier, literal
from liftline.report.content import Page
from liftline.report.rows import fetch

_HEAD_BYTES = 500
_SUBJECT_TABLES = """
    select table_name as name, arg_min(column_name, column_index) as subject,
        list((column_name, data_type) order by column_index) as columns
    from duckdb_columns() semi join duckdb_tables() using (table_oid)
    where database_name = current_database() and table_name <> 'decision_log'
    group by all having bool_or(column_name = 'as_of' and column_index = 2)
"""
# An earlier day's results cannot change without a revision of its decision's reason.
_REVISIONS = """
    select 'experiment' as kind, experiment as name, count(*) as digest
    from decision_log where revision > 1 group by all
"""


def page_versions(db: Connection, pages: Sequence[Page], through: date) -> dict[str, str]:
    """By file: a digest of the summary, of the subject's latest rows, and of the code."""
    latest = [
        f"""
        select {literal(table.subject)} as kind, {identifier(table.subject)} as name,
            sum(hash({_values(table.columns)})) as digest
        from {identifier(table.name)} where as_of = '{through}' group by 1, 2
        """
        for table in fetch(db, _SUBJECT_TABLES)
    ]
    digests = defaultdict[tuple[str, str], int](int)
    for kind, name, digest in db.execute(" union all ".join([*latest, _REVISIONS])).fetchall():
        digests["experiment" if kind == "subject" else kind, name] += digest
    return {
        page.file: fingerprint(_code_version(), _shown(page), digests[page.kind, page.name])
        for page in pages
    }


def has_mark(path: Path, content: str) -> bool:
    """Whether one of the page's `meta` tags has this content."""
    if not path.is_file():
        return False
    with path.open("rb") as file:
        return f'content="{content}"'.encode() in file.read(_HEAD_BYTES)


def _values(columns: Sequence[tuple[str, str]]) -> str:
    """A result that is computed again may differ in its last digits, which a FLOAT leaves out."""
    return ", ".join(
        f"try_cast({identifier(name)} as float)" if kind == "DOUBLE" else identifier(name)
        for name, kind in columns
        if name != "as_of"
    )


def _shown(page: Page) -> Page:
    """Changes are for the index, and quotes for restatements."""
    return replace(page, changes=(), quotes=(), as_of=None if page.is_settled else page.as_of)


@cache
def _code_version() -> str:
    return code_fingerprint(Path(__file__).parents[1])
