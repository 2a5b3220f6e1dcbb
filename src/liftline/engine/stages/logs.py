"""Settings, log files, and the cleaned logs."""

from __future__ import annotations

import logging
from typing import TYPE_CHECKING

from liftline.engine.needed_days import NeededDays
from liftline.engine.scrubbing import erase_linked_devices
from liftline.engine.stages.stage import ROWS, CheckResult, DailyFigures, Stage, Summary
from liftline.sources.logs.duplicates import update_duplicates
from liftline.sources.logs.ingest import Ingest
from liftline.sources.logs.older_ids import respell_older_ids
from liftline.sources.logs.users.cleaned import cleaned_log
from liftline.sources.logs.users.history import update_history
from liftline.sources.schema import LOGS, SourceKind

if TYPE_CHECKING:
    from liftline.engine.run import Engine

logger = logging.getLogger(__name__)

SETTINGS = "settings"
LOG_FILES = "log_files"


class SettingsStage(Stage):
    def __init__(self) -> None:
        super().__init__(
            name=SETTINGS,
            group="logs",
            description="The experiments, studies and budgets, as read from their YAML files.",
            checks={"subjects_are_valid": "Every subject's file can be read."},
            kinds=["yaml"],
        )

    def run(self, engine: Engine) -> None:
        engine.problems += engine.workspace.project.problems

    def summary(self, engine: Engine) -> Summary:
        project = engine.workspace.project
        return Summary(
            facts={folder: len(subjects) for folder, subjects in project.subjects.items()},
            checks={"subjects_are_valid": CheckResult.of(project.problems)},
        )


class LogFilesStage(Stage):
    def __init__(self) -> None:
        super().__init__(
            name=LOG_FILES,
            group="logs",
            description=(
                "Finds new, changed and deleted files of any age, parses each once, "
                "and marks the rows that repeat an event."
            ),
            reads=[SETTINGS],
            checks={"files_are_readable": "No file is refused or missing from a fixed path."},
        )

    def run(self, engine: Engine) -> None:
        respell_older_ids(engine.workspace)
        for kind in LOGS:
            needed = NeededDays(engine.workspace, kind)
            engine.problems += Ingest(engine.workspace, kind, needed).run()
            engine.workspace.store.commit()
        erase_linked_devices(engine.workspace)
        for kind in LOGS:
            if kind == "users":
                engine.problems += update_history(engine.workspace)
            else:
                engine.problems += update_duplicates(engine.workspace, kind)
            engine.logs[kind] = cleaned_log(engine.workspace, kind)
            engine.workspace.store.commit()
        engine.problems += engine.logs["exchange_rates"].problems()
        for kind, log in engine.logs.items():
            for note in log.notes():
                logger.warning("warning: %s: %s", kind, note)
        engine.logs["conversions"].note_arrivals()

    def summary(self, engine: Engine) -> Summary:
        stored = [log for source in engine.logs.values() for log in source.logs]
        refused = [problem for problem in engine.problems if problem.kind in LOGS]
        return Summary(
            facts={
                "files": len(stored),
                "rows_read": sum(log.rows_read for log in stored),
                "rows_rejected": sum(log.rows_rejected for log in stored),
            },
            checks={"files_are_readable": CheckResult.of(refused)},
        )


class CleanedLogStage(Stage):
    def __init__(self, kind: SourceKind) -> None:
        super().__init__(
            name=LOGS[kind].name,
            group="logs",
            description=LOGS[kind].description,
            reads=[LOG_FILES],
            columns=LOGS[kind].columns,
            kinds=["duckdb", "parquet"],
            is_view=True,
        )
        self._kind = kind

    def run(self, engine: Engine) -> None:
        """A cleaned log is a view of the parsed files, so there is nothing to compute."""

    def summary(self, engine: Engine) -> Summary:
        log = engine.logs[self._kind]
        latest = log.select_for_analysts(list(log.versions)[-1:])
        return Summary(table=latest, preview=latest, rows=sum(log.rows_for_analysts.values()))

    def daily_figures(self, engine: Engine) -> DailyFigures:
        rows = engine.logs[self._kind].rows_for_analysts
        return {day: {ROWS: count} for day, count in rows.items()}
