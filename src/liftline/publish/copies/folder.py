"""Replaces a folder's Parquet files by swapping the folder, so that no reader mixes two runs'."""

import json
import shutil
from collections.abc import Sequence
from pathlib import Path

from liftline.common.errors import InputError
from liftline.common.files import flush
from liftline.common.folders import STATE_FOLDER
from liftline.common.sql import Connection, identifier, literal

LEDGER = ".liftline-tables.json"
"""Lists the files that are Liftline's to replace, so that no other is ever lost."""


def copy_to_folder(
    warehouse: Connection, tables: Sequence[str], version: str, root: Path, path: str
) -> None:
    folder = (root / Path(path).expanduser()).resolve()
    if root.is_relative_to(folder) or STATE_FOLDER in folder.parts or folder.is_mount():
        raise InputError(f"{path}: this folder cannot be replaced; name one for the tables alone")
    draft, old = (folder.with_name(f".{folder.name}.{role}") for role in ("draft", "old"))
    _finish_swap(folder, old)
    files = {f"{table}.parquet": table for table in tables}
    ledger, present = _ledger(folder), {file.name for file in _entries(folder)}
    if ledger == dict.fromkeys(files, version):
        return
    if others := sorted(files.keys() & present - ledger.keys()):
        raise InputError(f"{path}: has a file {others[0]} that Liftline did not write")
    shutil.rmtree(draft, ignore_errors=True)
    try:
        draft.mkdir(parents=True)
        for file, table in files.items():
            warehouse.execute(f"copy {identifier(table)} to {literal(draft / file)}")
            flush(draft / file)
        (draft / LEDGER).write_text(json.dumps(dict.fromkeys(files, version)))
        flush(draft / LEDGER)
        if folder.exists():
            shutil.copymode(folder, draft)
            folder.rename(old)
        draft.rename(folder)
    finally:
        shutil.rmtree(draft, ignore_errors=True)
        _finish_swap(folder, old)


def _finish_swap(folder: Path, old: Path) -> None:
    """Carries other people's files over. After a crash, this completes or undoes the swap."""
    if not old.exists():
        return
    if not folder.exists():
        old.rename(folder)
        return
    ours = {*_ledger(old), LEDGER}
    for entry in _entries(old):
        if entry.name not in ours:
            entry.rename(folder / entry.name)
    for name in sorted(ours, key=LEDGER.__eq__):
        (old / name).unlink(missing_ok=True)
    old.rmdir()


def _entries(folder: Path) -> list[Path]:
    return list(folder.iterdir()) if folder.exists() else []


def _ledger(folder: Path) -> dict[str, str]:
    """The version of each file that is there."""
    if not (folder / LEDGER).exists():
        return {}
    listed = json.loads((folder / LEDGER).read_text())
    files = (entry.name for entry in _entries(folder) if entry.is_file())
    return {name: listed[name] for name in files if name in listed}
