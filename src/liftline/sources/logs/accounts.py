"""Accounts for every row of every file."""

from collections.abc import Iterator
from typing import Any

from liftline.common.sql import literal
from liftline.common.tables import Table, count, flag, text
from liftline.store.folder import DataFolder
from liftline.store.manifest import Manifest
from liftline.store.relation import no_rows

_FILE = {"source": text("The source's name."), "file": text("The file's path.")}

INGEST_LOG = Table(
    "ingest_log",
    "One row a file, for each block of settings that reads it.",
    _FILE
    | {
        "rows_read": count("The sum of the next four."),
        "rows_kept": count("Rows in use, with those that were added to their order's amount."),
        "rows_duplicate": count("Repeats of an event; every good row, in a copy of another file."),
        "rows_filtered": count(
            "Left out by `where` or `start`; totals, headers, placeholder ids, failed payments "
            "and erased users."
        ),
        "rows_rejected": count("Rows that could not be read; see `rejected_rows`."),
        "rows_overruled": count("Of the duplicates, those that gave another amount."),
        "gone": flag("Whether the file has vanished. Its rows are kept until `liftline forget`."),
        "error": text("Why the file is refused. The counts are then of its last good version."),
    },
)

REJECTED_ROWS = Table(
    "rejected_rows",
    "One row for each row that could not be read.",
    _FILE | {"line": count("The line in the file."), "reason": text("What is wrong with it.")},
)


def ingest_log(manifest: Manifest) -> Iterator[dict[str, Any]]:
    for kind, state in sorted(manifest.sources.items()):
        files = state.sorted_files()
        last_holder = {file.log: file for file in files}
        for file in files:
            row = {"source": kind, "file": file.name, "gone": file.gone, "error": file.refusal}
            if file.log is None:
                yield dict.fromkeys(INGEST_LOG.columns, 0) | row
                continue
            log = state.logs[file.log]
            lost = sum(day.rows for day in state.duplicates.lost.get(log.id, {}).values())
            is_counted = last_holder[file.log] is file
            nobodys = sum(state.duplicates.nobodys.get(log.id, {}).values())
            good = log.rows - nobodys
            kept = good - lost + state.duplicates.items.get(log.id, 0) if is_counted else 0
            unpaid = state.duplicates.unpaid.get(log.id, 0) if is_counted else 0
            yield row | {
                "rows_read": log.rows_read,
                "rows_kept": kept,
                "rows_duplicate": good - kept - unpaid,
                "rows_filtered": log.rows_filtered + nobodys + unpaid,
                "rows_rejected": log.rows_rejected,
                "rows_overruled": state.duplicates.overruled.get(log.id, 0) if is_counted else 0,
            }


def rejected_rows(manifest: Manifest, data: DataFolder) -> Iterator[str]:
    """Queries whose rows, one after another, make the table."""
    yield no_rows(REJECTED_ROWS.types)
    for kind, state in sorted(manifest.sources.items()):
        for file in state.sorted_files():
            if file.log and (rejections := state.logs[file.log].rejections_file):
                names = f"{literal(kind)} as source, {literal(file.name)} as file"
                yield f"select {names}, line, reason from {data.scan([rejections])} order by line"
