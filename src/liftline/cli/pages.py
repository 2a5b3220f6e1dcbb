"""Prints what the report's pages say, so that the terminal and the browser never differ."""

from collections.abc import Iterator, Sequence

from liftline.cli.output import print_paragraph, print_table
from liftline.common import wording as say
from liftline.report.advice import part
from liftline.report.content import FEW, Figure, Grid, Notice, Page


def print_overview(pages: Sequence[Page]) -> None:
    """Open work in full. Many settled subjects get a line each, and the finished one in all."""
    done = [page for page in pages if not (page.failure or page.restatement)]
    settled = [page for page in done if page.stage == "settled"]
    settled = settled if len(settled) > FEW else []
    finished = [page for page in done if page.stage == "finished"]
    brief = {page.file for page in (*settled, *finished)}
    for page in pages:
        if page.file not in brief:
            print_paragraph(_heading(page), *_in_brief(page))
    if settled:
        print_paragraph("Settled:", *map(_heading, settled))
    if finished:
        print_paragraph(f"Finished: {say.listed([page.name for page in finished], 5)}.")
    if not pages:
        print("No experiment, study or budget has results yet.")


def print_page(page: Page) -> None:
    about = page.about
    notices = filter(None, [page.failure, page.restatement, *page.notices])
    print_paragraph(
        _heading(page),
        " · ".join(filter(None, [about.dates, about.owner, *about.tags])),
        about.hypothesis and f"Hypothesis: {about.hypothesis}",
        f"{page.action}. {page.reason}",
    )
    for lines in (list(map(_figure, page.figures)), page.remarks, list(map(_notice, notices))):
        if lines:
            print_paragraph("", *lines)
    for grid in page.tables:
        if grid.rows:
            _print_grid(grid)


def _heading(page: Page) -> str:
    as_of = f", as of {page.as_of}" if page.as_of else ""
    return f"{page.name} ({page.kind}{as_of}): {page.call}"


def _in_brief(page: Page) -> Iterator[str]:
    """`run` gives each warning in full on standard error."""
    yield f"{page.action}. {page.reason}"
    yield from map(_figure, page.figures[:1])
    failed = (notice for notice in page.notices if notice.tone == "fail")
    yield from map(_notice, filter(None, [page.failure, page.restatement, *failed]))
    if cautions := [notice.title for notice in page.notices if notice.tone != "fail"]:
        yield f"Cautions: {'; '.join(cautions)}.".replace("?.", "?")


def _figure(figure: Figure) -> str:
    return f"{figure.label}: {figure.value}" + f". {figure.detail}." * bool(figure.detail)


def _notice(notice: Notice) -> str:
    return f"{notice.title}{'' if notice.title.endswith('?') else ':'} {notice.text}"


def _print_grid(grid: Grid) -> None:
    rows = [
        [cell if isinstance(cell, str) else cell.text for cell in row]
        for row in (*grid.rows, *[grid.totals] * bool(grid.totals))
    ]
    print_table(grid.title, grid.columns, rows, are_numbers=not grid.prose)
    if note := part(grid.note).plain.strip():
        print_paragraph("", note)
