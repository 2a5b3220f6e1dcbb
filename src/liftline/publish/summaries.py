"""Every subject in brief, open work first, as the index and the terminal list them."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from datetime import date
from pathlib import Path
from typing import get_args

from liftline.common import wording as say
from liftline.common.sql import Connection
from liftline.project.features import SUBJECT_KINDS
from liftline.publish.restatements import read_restatements
from liftline.report.content import RECENT_DAYS, Badge, Change, Grid, Notice, Page, Stage, section
from liftline.report.rows import Rows, fetch
from liftline.store.warehouse import current_tables

KINDS = {kind.noun: kind for kind in SUBJECT_KINDS.values()}
URGENCY = ("fail", "warn", "good", "neutral", "waiting")


def summaries(db: Connection, root: Path, day: date = date.max) -> list[Page]:
    """Experiments are as of `day`. Other subjects keep no earlier results."""
    [info] = fetch(db, "from warehouse_info")
    with current_tables():
        pages = [page for kind in KINDS.values() for page in kind.summaries(db, day)]
    if day >= info.through:
        restated = defaultdict(list)
        for entry in read_restatements(root):
            restated[entry.kind, entry.name].append(Change(entry.day, entry.text))
        pages = [_restated(page, restated[page.kind, page.name], info.through) for page in pages]
        pages = _with_failures(pages, fetch(db, "from problems order by all"))
    return sorted(pages, key=_order)


def with_evidence(db: Connection, pages: Sequence[Page]) -> list[Page]:
    """The whole pages of some of the summaries that were last read on this connection."""
    whole = [page for page in pages if not page.as_of]
    for noun, kind in KINDS.items():
        if own := [page for page in pages if page.kind == noun and page.as_of]:
            for summary, page in zip(own, kind.with_evidence(db, own), strict=True):
                whole.append(replace(page, sections=[*page.sections, *summary.sections]))
    return whole


def _order(page: Page) -> tuple[int, int, str]:
    urgency = 0 if page.stage == "finished" else URGENCY.index(page.badge.tone)
    return get_args(Stage).index(page.stage), urgency, page.name


def _restated(page: Page, entries: Sequence[Change], today: date) -> Page:
    if not entries:
        return page
    recent = [entry for entry in entries if (today - entry.day).days < RECENT_DAYS]
    rows = [(say.day(entry.day), entry.text) for entry in entries]
    note = "A late or replaced file, or a new setting, changed what had already been reported."
    grid = Grid("Each restatement", note, ("On", "What happened"), rows, prose=True)
    return replace(
        page,
        restatement=Notice("warn", "Restated", recent[0].text) if recent else None,
        changes=[*recent[:1], *page.changes],
        sections=[section("What was restated", grid)],
    )


def _with_failures(pages: Sequence[Page], problems: Rows) -> list[Page]:
    """A subject that failed shows its older results, or else the failure alone."""
    by_key = {(page.kind, page.name): page for page in pages}
    for (folder, name), rows in problems.by("kind", "name").items():
        if kind := SUBJECT_KINDS.get(folder):
            key, message = (kind.noun, name), " ".join(dict.fromkeys(rows.column("message")))
            if (page := by_key.get(key)) and page.as_of:
                stale = Notice("fail", "The last run failed, so these are older results", message)
                by_key[key] = replace(page, failure=stale)
            else:
                badge, action = Badge("fail", "Failed"), "There are no results yet"
                by_key[key] = Page(*key, None, badge, action, message, call="failed")
    return list(by_key.values())
