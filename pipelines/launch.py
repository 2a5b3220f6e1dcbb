"""Runs the daily job in this process, and records it where the UI looks."""

from datetime import date, timedelta
from pathlib import Path

import dagster as dg
from sqlalchemy.exc import DBAPIError

from liftline.assets.common import DAYS_RECORDED
from liftline.days import Period
from liftline.errors import LiftlineError
from liftline.locks import locked
from liftline.pipelines.definitions import JOB, definitions
from liftline.resources.instance import open_instance
from liftline.resources.pipeline import FIRST_DAY_TAG, LAST_DAY_TAG, REPROCESS_TAG
from liftline.store.store import Store

_COMMAND_TAG = "liftline/command_in"
_QUIET = {"loggers": {"console": {"config": {"log_level": "CRITICAL"}}}}


def run_through(root: Path, start: date, day: date) -> None:
    reached = Store(root).manifest.through
    first_new = reached + timedelta(days=1) if reached else start
    first = max(min(first_new, day), day - timedelta(days=DAYS_RECORDED - 1), start)
    _launch(root, Period(first, day), {})


def backfill(root: Path, days: Period) -> None:
    _launch(root, days, {REPROCESS_TAG: "true"})


def _launch(root: Path, days: Period, tags: dict[str, str]) -> None:
    job = definitions(root).resolve_job_def(JOB)
    tags = tags | {_COMMAND_TAG: str(root)}
    if days.first < days.last:
        tags |= {FIRST_DAY_TAG: str(days.first), LAST_DAY_TAG: str(days.last)}
    try:
        with locked(root, "command"), open_instance(root) as instance:
            _close_killed_runs(instance, root)
            result = job.execute_in_process(
                _QUIET,
                instance,
                partition_key=str(days.last) if days.first == days.last else None,
                raise_on_error=False,
                tags=tags,
            )
    except DBAPIError as error:
        raise LiftlineError(f"Dagster's run history could not be written: {error.orig}") from error
    if not result.success:
        raise LiftlineError(f"{_cause(result)}\nThe last good results stay.")


def _close_killed_runs(instance: dg.DagsterInstance, root: Path) -> None:
    """Commands take turns, so one that Dagster thinks is running was killed."""
    statuses = [dg.DagsterRunStatus.NOT_STARTED, dg.DagsterRunStatus.STARTED]
    for run in instance.get_runs(dg.RunsFilter(tags={_COMMAND_TAG: str(root)}, statuses=statuses)):
        instance.report_run_failed(run, "The command was killed.")


def _cause(result: dg.ExecuteInProcessResult) -> str:
    for event in result.all_events:
        if event.is_step_failure:
            failure = event.step_failure_data
            if failure.user_failure_data:
                return str(failure.user_failure_data.description)
            error = failure.error
            while error and error.cause:
                error = error.cause
            return f"{event.step_key} failed: {error and error.message.strip()}"
    return "The run failed; `liftline ui` shows its log."
