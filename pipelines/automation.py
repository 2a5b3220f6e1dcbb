"""What starts runs, and what reports those that fail."""

from datetime import UTC, datetime, time, timedelta
from pathlib import Path
from time import monotonic
from typing import Any

import dagster as dg

from liftline.assets.pipeline import STEP
from liftline.assets.specs import key
from liftline.common.errors import LiftlineError
from liftline.common.fingerprint import fingerprint
from liftline.engine.stages.publishing import WAREHOUSE
from liftline.project.loading import load_project
from liftline.project.project import Project
from liftline.project.watch import input_signature
from liftline.resources.killed_runs import fail_killed_runs
from liftline.resources.notifier import Notifier
from liftline.sources.logs.tables.news import moved_days
from liftline.store.locks import is_busy
from liftline.store.manifest import Manifest
from liftline.store.store import Store

_CHANGE_TAG = "liftline/change"
_TRIES = 3
_INTERVAL_SECONDS = 30
_SHARE_OF_A_DATABASE = 0.05
"""Of the time, how much the sensor may keep it busy."""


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


def file_sensor(job: Any, assets: dg.AssetsDefinition, root: Path) -> dg.SensorDefinition:
    @dg.sensor(
        name="liftline_changed_files",
        job=job,
        minimum_interval_seconds=_INTERVAL_SECONDS,
        default_status=dg.DefaultSensorStatus.RUNNING,
    )
    def changed_files(context: dg.SensorEvaluationContext) -> dg.RunRequest | dg.SkipReason:
        """Runs the latest day again when a log, a study's file or a setting has changed."""
        instance = context.instance
        fail_killed_runs(root, instance)
        try:
            project = load_project(root)
            signature = input_signature(project)
            manifest = Store(root).manifest
        except LiftlineError as error:
            raise dg.Failure(str(error)) from None
        if manifest.through is None:
            return dg.SkipReason("Waiting for the project's first run.")
        published = manifest.published
        is_current = signature == published.inputs and published.reported == published.version
        unseen = _added_since_last_run(instance, assets)
        if is_current and not is_busy(root):
            unseen += _database_news(context, project, manifest)
        # A setting can go back and forth, so a change is named by where it starts from too.
        step = (published.version, published.inputs, signature)
        change = fingerprint(unseen if is_current else step)
        tries = instance.get_run_records(dg.RunsFilter(tags={_CHANGE_TAG: change}))
        # A model that is broken, or gone, stays unseen however often it is run.
        if is_current and (not unseen or any(r.dagster_run.is_success for r in tries)):
            return dg.SkipReason("Nothing has changed since the last run.")
        waiting = dg.RunsFilter(job_name=job.name, statuses=[dg.DagsterRunStatus.QUEUED])
        is_under_way = any(not record.dagster_run.is_finished for record in tries)
        if is_under_way or is_busy(root) or instance.get_run_records(waiting, limit=1):
            return dg.SkipReason("Waiting for a run to finish.")
        failures = [r for r in tries if r.dagster_run.status == dg.DagsterRunStatus.FAILURE]
        if len(failures) >= _TRIES:
            return dg.SkipReason(f"This change has failed {_TRIES} times; waiting for another.")
        return dg.RunRequest(
            run_key=f"{change}/{len(tries)}",
            partition_key=str(manifest.through),
            tags={_CHANGE_TAG: change},
        )

    return changed_files


def _database_news(
    context: dg.SensorEvaluationContext, project: Project, manifest: Manifest
) -> list[str]:
    """The longer that a database takes to answer, the longer until it is asked again."""
    began = monotonic()
    if datetime.now(UTC).timestamp() < float(context.cursor or 0):
        return []
    moved = moved_days(project, manifest)
    pause = (monotonic() - began) / _SHARE_OF_A_DATABASE
    if pause > _INTERVAL_SECONDS:
        context.update_cursor(str(datetime.now(UTC).timestamp() + pause))
    return moved


def _added_since_last_run(instance: dg.DagsterInstance, assets: dg.AssetsDefinition) -> list[str]:
    """A run that began before the definitions were reloaded builds a new model unseen."""
    records = instance.get_asset_records(list(assets.keys))
    seen = {r.asset_entry.asset_key for r in records if r.asset_entry.last_materialization}
    return sorted(map(str, assets.keys - seen)) if key(WAREHOUSE) in seen else []


def failure_sensor(notifier: Notifier) -> dg.SensorDefinition:
    @dg.run_failure_sensor(
        name="liftline_failed_runs", default_status=dg.DefaultSensorStatus.RUNNING
    )
    def failed_runs(context: dg.RunFailureSensorContext) -> None:
        """Reports the runs, of any job, that died before Liftline's step could."""
        run_id = context.dagster_run.run_id
        planned = dg.DagsterEventType.ASSET_MATERIALIZATION_PLANNED
        events = context.instance.all_logs(run_id, {planned, dg.DagsterEventType.STEP_SUCCESS})
        ours = {event.dagster_event_type for event in events if event.step_key == STEP}
        if ours == {planned}:
            notifier.announce_failure(run_id)

    return failed_runs
