"""Settings, log files, and the cleaned logs' day partitions."""

import dagster as dg

from liftline.assets.common import (
    DAYS_RECORDED,
    PARTITION_ROWS,
    AssetFactory,
    Events,
    column_schema,
    problems_check,
    record_by_day,
)
from liftline.logs.schema import LOGS
from liftline.resources.pipeline import Pipeline
from liftline.settings.sources import SourceKind


def log_assets(asset: AssetFactory) -> list[dg.AssetsDefinition]:
    @asset(
        "log_files",
        group="logs",
        description="Finds new, changed and deleted files of any age, and parses each once.",
        checks={"files_are_readable": "No file is refused or missing from a fixed path."},
        # Only the first step: a later one that waited for a slot would hold the store's lock.
        pool="liftline",
    )
    def log_files(context: dg.AssetExecutionContext, liftline: Pipeline) -> Events:
        with liftline.stage(context) as engine:
            stored = [log for source in engine.logs.values() for log in source.logs]
            refused = [problem for problem in engine.problems if problem.kind in LOGS]
            yield dg.MaterializeResult(
                metadata={
                    "files": len(stored),
                    "rows_read": sum(log.rows_read for log in stored),
                    "rows_rejected": sum(log.rows_rejected for log in stored),
                },
                check_results=[problems_check("files_are_readable", refused)],
            )

    @asset(
        "settings",
        group="logs",
        description="The experiments, studies and budgets, as read from their YAML files.",
        after=["log_files"],
        checks={"subjects_are_valid": "Every subject's file can be read."},
        kinds={"yaml"},
    )
    def settings(context: dg.AssetExecutionContext, liftline: Pipeline) -> Events:
        with liftline.stage(context) as engine:
            project = engine.workspace.project
            yield dg.MaterializeResult(
                metadata={folder: len(subjects) for folder, subjects in project.subjects.items()},
                check_results=[problems_check("subjects_are_valid", project.problems)],
            )

    return [log_files, settings, *(_cleaned_log(asset, kind) for kind in LOGS)]


def _cleaned_log(asset: AssetFactory, kind: SourceKind) -> dg.AssetsDefinition:
    @asset(
        kind,
        group="logs",
        description=LOGS[kind].description,
        after=["log_files"],
        metadata=column_schema(LOGS[kind].columns),
        kinds={"duckdb", "parquet"},
    )
    def cleaned(context: dg.AssetExecutionContext, liftline: Pipeline) -> Events:
        with liftline.stage(context) as engine:
            log = engine.logs[kind]
            record_by_day(context, lambda day: {PARTITION_ROWS: log.rows(day)})
            for day in engine.restated_days(kind)[-DAYS_RECORDED:]:
                if str(day) < context.partition_keys[0]:
                    metadata = {PARTITION_ROWS: log.rows(day), "restated": True}
                    context.log_event(
                        dg.AssetMaterialization(context.asset_key, None, metadata, str(day))
                    )
            yield dg.MaterializeResult()

    return cleaned
