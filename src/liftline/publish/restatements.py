"""Calls and figures that readers had seen, and that a file or a setting has since moved.

They depend on the order in which files came, which the warehouse's results never do, so they are
kept beside it.
"""

import json
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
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

Causes = Callable[[str, str, date], str]
"""What may have restated a folder's subject for a day."""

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


def record_restatements(project: "Project", draft: Path, causes: Causes) -> None:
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
            found = [entry for kind, old in doubted.items() for entry in _restated(kind, db, old)]
        if found:
            _write(project.root, found)


def _in_doubt(
    kind: SubjectKind, db: Connection, names: Iterable[str], causes: Causes
) -> list[tuple[Page, str]]:
    """What was said of each subject whose past a change has reached, and the change."""
    [info] = fetch(db, "from warehouse_info")
    reached = {name: cause for name in names if (cause := causes(kind.folder, name, info.through))}
    pages = kind.summaries(db, date.max) if reached else []
    return [(page, reached[page.name]) for page in pages if page.name in reached]


def _restated(
    kind: SubjectKind, db: Connection, doubted: Sequence[tuple[Page, str]]
) -> Iterator[Restatement]:
    [info] = fetch(db, "from warehouse_info")
    for day in {old.as_of for old, _ in doubted if old.as_of}:
        after = {page.name: page for page in kind.summaries(db, day)}
        for old, cause in doubted:
            new = after.get(old.name) if old.as_of == day else None
            if new and (text := _difference(old, new, cause)):
                yield Restatement(kind.noun, old.name, info.through, text)


def _write(root: Path, found: Sequence[Restatement]) -> None:
    """A run that crashed may have recorded the same ones."""
    kept, seen = [], Counter[tuple[str, str]]()
    for entry in dict.fromkeys([*found, *read_restatements(root)]):
        seen[entry.kind, entry.name] += 1
        if seen[entry.kind, entry.name] <= MOST_ROWS:
            kept.append(entry)
    with replacing(root / _FILE) as draft:
        draft.write_text(json.dumps(kept, default=str), encoding="utf-8")


def _difference(old: Page, new: Page, cause: str) -> str:
    """A study or a budget has only today's results, which a further day may have moved too."""
    is_alone = old.as_of == new.as_of or old.is_settled
    if not is_alone and old.stage != new.stage:
        return ""
    sentences = []
    if is_overturned := old.call != new.call:
        when = f" for {say.day(old.as_of)}" * (not old.is_settled)
        sentences.append(f"The call{when} was restated from “{old.action}” to “{new.action}”.")
    now = {quote.label: quote for quote in new.quotes}
    for was in old.quotes:
        quote = now.get(was.label, was)
        if quote.text != was.text and (is_overturned or _is_news(was, quote)):
            sentences.append(f"{was.label} went from {was.text} to {quote.text}.")
    if not sentences:
        return ""
    return f"{' '.join(sentences)} {'Cause' if is_alone else 'Besides the new day'}: {cause}."


def _is_news(was: Quote, now: Quote) -> bool:
    least = max(_OF_THE_FIGURE * abs(was.value), _OF_THE_INTERVAL * min(was.width, now.width))
    return abs(now.value - was.value) > least
