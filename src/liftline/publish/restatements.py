"""Calls and figures that readers had seen, and that a file or a setting has since moved.

They depend on the order in which files came, which the warehouse's results never do, so they are
kept beside it.
"""

import json
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from datetime import date
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

import duckdb

from liftline.common import wording as say
from liftline.common.errors import LiftlineError
from liftline.common.files import replacing
from liftline.common.folders import STATE_FOLDER
from liftline.common.sql import Connection
from liftline.project.feature import SubjectKind
from liftline.project.features import SUBJECT_KINDS
from liftline.report.content import MOST_ROWS, Page, Quote
from liftline.report.rows import fetch
from liftline.store.warehouse import open_warehouse

if TYPE_CHECKING:
    from liftline.project.project import Project
    from liftline.publish.causes import Causes

_FILE = Path(STATE_FOLDER, "restatements.json")
# Late rows move every figure a little. A move is news if it is large beside both of these.
_OF_THE_FIGURE = 0.2
_OF_THE_INTERVAL = 0.125


class Restatement(NamedTuple):
    kind: str
    name: str
    day: date
    """The last day of the run that restated it."""
    text: str


def read_restatements(root: Path) -> list[Restatement]:
    """The latest first."""
    path = root / _FILE
    try:
        entries = json.loads(path.read_bytes()) if path.exists() else []
        return [
            Restatement(kind, name, date.fromisoformat(day), text)
            for kind, name, day, text in entries
        ]
    except (ValueError, TypeError) as error:
        raise LiftlineError(f"{path} is damaged. Delete it: no result depends on it.") from error


def record_restatements(project: "Project", draft: Path, causes: "Causes") -> None:
    """Compares the draft of the warehouse with the one that is published."""
    try:
        with open_warehouse(project.root) as db:
            doubted = {
                kind: _in_doubt(kind, db, project.subjects[folder], causes)
                for folder, kind in SUBJECT_KINDS.items()
            }
    except (LiftlineError, duckdb.Error):
        return  # It is gone, or of a release with other tables.
    if any(doubted.values()):
        with open_warehouse(draft.parent) as db:
            found = [e for kind, old in doubted.items() for e in _restated(kind, db, old, causes)]
        if found:
            _write(project.root, found)


def _in_doubt(
    kind: SubjectKind, db: Connection, names: Iterable[str], causes: "Causes"
) -> list[Page]:
    """What was said of each subject whose past a change has reached."""
    [info] = fetch(db, "from warehouse_info")
    reached = {name for name in names if causes.of(kind.folder, name, info.through)}
    pages = kind.summaries(db, date.max) if reached else []
    return [page for page in pages if page.name in reached]


def _restated(
    kind: SubjectKind, db: Connection, doubted: Sequence[Page], causes: "Causes"
) -> Iterator[Restatement]:
    [info] = fetch(db, "from warehouse_info")
    for day in {old.as_of for old in doubted if old.as_of}:
        before = {old.name: old for old in doubted if old.as_of == day}
        for new in kind.summaries(db, day):
            old = before.get(new.name)
            moves = _moves(old, new) if old else ""
            if old and moves and (cause := causes.of(kind.folder, new.name, day, closely=True)):
                title = "Cause" if _is_same_day(old, new) else "Besides the new day"
                yield Restatement(kind.noun, new.name, info.through, f"{moves} {title}: {cause}.")


def _write(root: Path, found: Sequence[Restatement]) -> None:
    """A run that crashed may have recorded the same ones."""
    kept, seen = [], Counter[tuple[str, str]]()
    for entry in dict.fromkeys([*found, *read_restatements(root)]):
        seen[entry.kind, entry.name] += 1
        if seen[entry.kind, entry.name] <= MOST_ROWS:
            kept.append(entry)
    with replacing(root / _FILE) as draft:
        draft.write_text(json.dumps(kept, default=str), encoding="utf-8")


def _is_same_day(old: Page, new: Page) -> bool:
    """A study or a budget has only today's results, which a further day may have moved too."""
    return old.as_of == new.as_of or old.is_settled


def _moves(old: Page, new: Page) -> str:
    if old.stage != new.stage and not _is_same_day(old, new):
        return ""
    sentences = []
    if is_overturned := old.call != new.call:
        when = f" for {say.day(old.as_of)}" * (not old.is_settled)
        sentences.append(f"The call{when} was restated from “{old.action}” to “{new.action}”.")
    now = {quote.label: quote for quote in new.quotes}
    for was in old.quotes:
        quote = now.get(was.label)
        if quote is None:
            sentences += [f"{was.label} had been {was.text}."] * is_overturned
        elif quote.text != was.text and (is_overturned or _is_news(was, quote)):
            sentences.append(f"{was.label} went from {was.text} to {quote.text}.")
    return " ".join(sentences)


def _is_news(was: Quote, now: Quote) -> bool:
    least = max(_OF_THE_FIGURE * abs(was.value), _OF_THE_INTERVAL * min(was.width, now.width))
    return abs(now.value - was.value) > least
