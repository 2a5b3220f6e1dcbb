"""Builds the Dagster definitions of one project."""

import warnings
from datetime import time
from pathlib import Path

import dagster as dg

from liftline.analysis.catalog import ANALYSES
from liftline.assets.analyses import analysis_asset
from liftline.assets.common import AssetFactory
from liftline.assets.logs import log_assets
from liftline.assets.publishing import publishing_assets
from liftline.assets.sql_models import built_in_model_asset, team_model_asset
from liftline.engine import RESERVED_NAMES
from liftline.models.model import built_in_models, team_models
from liftline.pipelines.automation import (
    alert_on_failure,
    daily_schedule,
    failure_sensor,
    file_sensor,
)
from liftline.project import load_settings
from liftline.resources.notifier import Notifier
from liftline.resources.pipeline import Pipeline
from liftline.settings.project import ProjectSettings

JOB = "liftline_daily"


def definitions(project: Path | str = ".") -> dg.Definitions:
    """A project's assets, job, schedule and sensors, ready for `Definitions.merge`."""
    root = Path(project).resolve()
    return build_definitions(root, load_settings(root))


def build_definitions(root: Path, settings: ProjectSettings) -> dg.Definitions:
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", dg.BetaWarning)
        assets = _assets(root, settings)
        job = dg.define_asset_job(
            JOB,
            selection=dg.AssetSelection.assets(*assets),
            description="Brings everything up to date through a day. A backfill reprocesses.",
            # A process for each step would cost more than most steps do.
            executor_def=dg.in_process_executor,
            hooks={alert_on_failure},
        )
        notifier = Notifier(project_dir=str(root))
        run_at = time.fromisoformat(settings.run_at.zfill(5))
        return dg.Definitions(
            assets=assets,
            jobs=[job],
            schedules=[daily_schedule(job, run_at, settings.timezone)],
            sensors=[file_sensor(job, root), failure_sensor(job, notifier)],
            resources={"liftline": Pipeline(project_dir=str(root)), "liftline_notifier": notifier},
        )


def _assets(root: Path, settings: ProjectSettings) -> list[dg.AssetsDefinition]:
    asset = AssetFactory(
        dg.DailyPartitionsDefinition(start_date=str(settings.start), timezone=settings.timezone)
    )
    own_models, _ = team_models(root, RESERVED_NAMES)
    return [
        *log_assets(asset),
        *(built_in_model_asset(asset, model) for model in built_in_models().values()),
        *(analysis_asset(asset, analysis) for analysis in ANALYSES),
        *(team_model_asset(asset, model, own_models) for model in own_models.values()),
        *publishing_assets(asset, [*(analysis.name for analysis in ANALYSES), *own_models]),
    ]
