"""What starts runs, and what reports those that fail."""

from datetime import time, timedelta
from pathlib import Path
from typing import Any

import dagster as dg

from liftline.errors import LiftlineError
from liftline.locks import is_busy
from liftline.project import load_project
from liftline.resources.notifier import Notifier
from liftline.store.store import Store
from liftline.watch import input_signature


def daily_schedule(job: Any, run_at: time, timezone: str) -> dg.ScheduleDefinition:
    @dg.schedule(
        name="liftline_schedule",
        job=job,
        cron_schedule=f"{run_at.minute} {run_at.hour} * * *",
        execution_timezone=timezone,
        default_status=dg.DefaultScheduleStatus.RUNNING,
    )
    def daily(context: dg.ScheduleEvaluationContext) -> dg.RunRequest:
        """Runs yesterday, and so any earlier day that was missed."""
        day = str(context.scheduled_execution_time.date() - timedelta(days=1))
        return dg.RunRequest(run_key=day, partition_key=day)

    return daily


def file_sensor(job: Any, root: Path) -> dg.SensorDefinition:
    @dg.sensor(
        name="liftline_changed_files",
        job=job,
        minimum_interval_seconds=30,
        default_status=dg.DefaultSensorStatus.RUNNING,
    )
    def changed_files(context: dg.SensorEvaluationContext) -> dg.RunRequest | dg.SkipReason:
        """Runs the latest day again when a log, a study's file or a setting has changed."""
        try:
            signature = input_signature(load_project(root))
            manifest = Store(root).manifest
        except LiftlineError as error:
            raise dg.Failure(str(error)) from None
        if manifest.through is None:
            return dg.SkipReason("Waiting for the project's first run.")
        if signature == manifest.published.inputs:
            return dg.SkipReason("Nothing has changed since the last run.")
        queued = dg.RunsFilter(job_name=job.name, statuses=[dg.DagsterRunStatus.QUEUED])
        if is_busy(root) or context.instance.get_runs_count(queued):
            return dg.SkipReason("Waiting for a run to finish.")
        # Dagster skips a key that it has seen, and a setting can go back and forth.
        run_key = f"{manifest.published.version}: {manifest.published.inputs} to {signature}"
        return dg.RunRequest(run_key=run_key, partition_key=str(manifest.through))

    return changed_files


@dg.failure_hook(required_resource_keys={"liftline_notifier"})
def alert_on_failure(context: dg.HookContext) -> None:
    context.resources.liftline_notifier.announce_failure(context.run_id)


def failure_sensor(job: Any, notifier: Notifier) -> dg.SensorDefinition:
    @dg.run_failure_sensor(
        name="liftline_failed_runs",
        monitored_jobs=[job],
        default_status=dg.DefaultSensorStatus.RUNNING,
    )
    def failed_runs(context: dg.RunFailureSensorContext) -> None:
        """Reports the runs that died before a step's hook could."""
        notifier.announce_failure(context.dagster_run.run_id)

    return failed_runs
