"""Writes the reports folder: an index, a page a subject, and the exports."""

from collections.abc import Collection, Sequence
from pathlib import Path
from typing import NamedTuple

from liftline.common.files import replacing
from liftline.common.folders import REPORTS_FOLDER, REPORTS_INDEX
from liftline.common.sql import Connection
from liftline.programme.page import programme_page
from liftline.project.features import SUBJECT_KINDS
from liftline.publish.exports import EXPORTS, WORKBOOK, write_csv, write_exports
from liftline.publish.logs_page import logs_page
from liftline.publish.page_versions import has_mark, page_versions
from liftline.publish.summaries import URGENCY, summaries, with_evidence
from liftline.report.content import FEW, PLAN_SUFFIX, Notice, Page, Stage
from liftline.report.render import render, static_files
from liftline.report.rows import Row, Rows, fetch

_STAGES: dict[Stage, str] = {
    "act": "To act on",
    "running": "Running",
    "planned": "Planned",
    "settled": "Settled",
    "finished": "Finished",
}


class Attention(NamedTuple):
    page: Page
    notice: Notice


def write_reports(db: Connection, root: Path, *, afresh: bool = False) -> Path:
    """Leaves the pages that are current, unless `afresh`. Hold the store's lock."""
    folder = root / REPORTS_FOLDER
    [info] = fetch(db, "from warehouse_info")
    subjects = summaries(db, root)
    versions = page_versions(db, subjects, info.through)
    stale = [p for p in subjects if afresh or not has_mark(folder / p.file, versions[p.file])]
    problems = fetch(db, "from problems order by all")
    unowned = Rows(row for row in problems if row.kind not in SUBJECT_KINDS)
    others = {
        "The programme": programme_page(db),
        "The logs": logs_page(db, info.through, unowned),
    }

    for file in static_files():
        _write(folder / "assets" / file.name, file.read_bytes())
    for page in (*with_evidence(db, stale), *others.values()):
        _write_page(folder, page, versions.get(page.file, ""))
    write_exports(db, folder)
    _write(folder / REPORTS_INDEX, _index(info, subjects, others).encode())
    _remove_old_pages(folder, {REPORTS_INDEX, *versions, *(page.file for page in others.values())})
    return folder / REPORTS_INDEX


def _write_page(folder: Path, page: Page, version: str) -> None:
    """The page goes last, since its version vouches for the download."""
    if page.download:
        write_csv(folder / page.download_file, page.download)
    else:
        (folder / page.download_file).unlink(missing_ok=True)
    html = render("page.html", page=page, file=page.file, version=version)
    _write(folder / page.file, html.encode())


def _index(info: Row, subjects: Sequence[Page], others: dict[str, Page]) -> str:
    changes = [(page, change) for page in subjects for change in page.changes]
    filters = {
        "stage": list(dict.fromkeys(_STAGES[page.stage] for page in subjects)),
        "kind": sorted({page.kind for page in subjects}),
        "owner": sorted({page.about.owner for page in subjects} - {""}),
        "tag": sorted({tag for page in subjects for tag in page.about.tags}),
    }
    return render(
        "index.html",
        file=REPORTS_INDEX,
        version="",
        info=info,
        attention=_attention(subjects, others.values()),
        changes=sorted(changes, key=lambda pair: pair[1].day, reverse=True),
        subjects=subjects,
        stages=_STAGES,
        filters={name: values for name, values in filters.items() if values},
        few=FEW,
        others=others,
        downloads=[WORKBOOK, *(f"{name}.csv" for name in EXPORTS)],
    )


def _attention(subjects: Sequence[Page], others: Collection[Page]) -> list[Attention]:
    """Of what is finished, only a failure still needs anyone."""
    found = []
    for page in subjects:
        notices = [page.failure] if page.failure else []
        if page.badge.tone in ("fail", "warn"):
            notices.append(Notice(page.badge.tone, page.action, page.reason))
        notices += [own for own in page.notices if page.stage != "finished" or own.tone == "fail"]
        found += [Attention(page, notice) for notice in notices]
    found += [Attention(page, notice) for page in others for notice in page.notices]
    return sorted(found, key=lambda item: URGENCY.index(item.notice.tone))


def _write(path: Path, content: bytes) -> None:
    if not (path.is_file() and path.read_bytes() == content):
        with replacing(path) as draft:
            draft.write_bytes(content)


def _remove_old_pages(folder: Path, current: Collection[str]) -> None:
    """A page of Liftline's names its own file, which a user's copy of it does not."""
    for path in folder.glob("*.html"):
        if (
            path.name not in current
            and path.name.isascii()
            and has_mark(path, f"Liftline {path.name}")
        ):
            path.with_suffix(PLAN_SUFFIX).unlink(missing_ok=True)
            path.unlink()
