"""What the UI shows of a stage that has run: its facts, columns, first rows and checks."""

from typing import Any

import dagster as dg

from liftline.assets.preview import preview
from liftline.assets.specs import column_schema, key
from liftline.common.sql import types_of
from liftline.engine.run import Engine
from liftline.engine.stages.logs import SETTINGS
from liftline.engine.stages.stage import CheckResult, Stage, Summary
from liftline.resources.history import for_history

_FINDINGS_SHOWN = 20


def table_metadata(engine: Engine, stage: Stage, summary: Summary) -> dict[str, Any]:
    metadata = dict(summary.facts)
    if summary.table:
        metadata |= column_schema(stage, types_of(engine.workspace.db, summary.table))
    if summary.rows is not None:
        metadata["dagster/row_count"] = summary.rows
    if summary.preview:
        metadata["preview"] = preview(engine, stage, summary.preview)
    return metadata


def check_result(stage: Stage, name: str, result: CheckResult) -> dg.AssetCheckResult:
    """Red, but not blocking: the rest is still published."""
    findings = [*result.failures, *result.warnings]
    only_warns = result.warnings and not result.failures
    details = "\n".join(findings[:_FINDINGS_SHOWN])
    if stage.name != SETTINGS:
        details = for_history(details)
    return dg.AssetCheckResult(
        asset_key=key(stage.name),
        check_name=name,
        passed=not findings,
        severity=dg.AssetCheckSeverity.WARN if only_warns else dg.AssetCheckSeverity.ERROR,
        metadata={
            "failures": len(result.failures),
            "details": dg.MetadataValue.text(details),
        },
    )
