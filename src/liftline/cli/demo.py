"""`liftline demo`."""

from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import Annotated

import typer

from liftline.cli.options import ProjectOption
from liftline.cli.output import print_paragraph
from liftline.cli.run import summarise
from liftline.common.folders import REPORTS_FOLDER, REPORTS_INDEX

_DEFAULT_FOLDER = Path("liftline-demo")


def demo(
    folder: Annotated[Path | None, typer.Argument(metavar="[DIR]", help="Where.")] = None,
    project: ProjectOption = _DEFAULT_FOLDER,
) -> None:
    """Simulate a shop's logs, run them, and print each decision beside the truth."""
    from liftline.demo.project import LOG_DAYS, write_demo

    root, today = folder or project, datetime.now(UTC).date()
    stories = write_demo(root, today)
    print(f"Simulated {LOG_DAYS} days of logs in {root}. Liftline sees only those.\n", flush=True)

    from liftline.pipelines.launch import run_through
    from liftline.store.warehouse import open_warehouse

    run_through(root.resolve(), today - timedelta(1))
    with open_warehouse(root) as db:
        if db.execute("from problems").fetchall():
            summarise(root)
        findings = [story.mark(db) for story in stories]
    for story, finding in zip(stories, findings, strict=True):
        print(f"== {story.name}: {story.title} ==")
        print_paragraph("Liftline says", finding.said)
        print_paragraph(
            f"The truth ({'right' if finding.is_right else 'WRONG'} call)", finding.truth
        )
    print(f"{sum(finding.is_right for finding in findings)} of {len(findings)} calls are right.")
    print(f"Report: {root / REPORTS_FOLDER / REPORTS_INDEX}")
