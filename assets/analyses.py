"""One asset for each analysis, with its failed subjects and its findings as checks."""

from collections import defaultdict
from datetime import date
from typing import Any

import dagster as dg

from liftline.analysis.contract import Analysis
from liftline.assets.common import (
    PARTITION_ROWS,
    AssetFactory,
    Events,
    column_schema,
    findings_check,
    problems_check,
    record_by_day,
)
from liftline.engine import Engine
from liftline.resources.pipeline import Pipeline
from liftline.results.stored import StoredResults
from liftline.sql import identifier

_FINDINGS = {
    "health_checks": {
        "sample_ratio": "Each variant has the share of users that its split promised.",
        "multiple_exposure": "Few users have seen more than one variant.",
        "missing_day": "The logs have every day that the results need.",
    },
    "causal_checks": {
        "harmed_segments": "A winning variant harms no segment.",
        "gain_held": "The gain held after the roll-out.",
    },
}
"""The rows of these analyses' first tables that are also asset checks, by `check_name`."""

_PLOTS = {
    "decisions": "select as_of, decision, count(*) from {decisions} group by all",
    "estimates": """
        select as_of, concat_ws(' ', 'lift', experiment, variant), lift from {comparisons}
        where metric = 'conversion' and lift is not null
        qualify row_number() over (partition by as_of order by experiment, variant) <= 10
    """,
}
"""Key figures that Dagster plots by day: queries for a day, a label and a number."""


def analysis_asset(asset: AssetFactory, analysis: Analysis[Any]) -> dg.AssetsDefinition:
    findings = _FINDINGS.get(analysis.name, {})
    reads = (
        ["cohorts", "converter_events"] if analysis.folder == "experiments" else analysis.sources
    )
    tables = "\n".join(f"- `{table.name}`: {table.description}" for table in analysis.tables)

    @asset(
        analysis.name,
        group=analysis.folder or "models",
        description=f"{analysis.description}\n\n{tables}",
        after=["settings", *(analysis.after or reads)],
        checks={"subjects_are_computed": "No subject failed.", **findings},
        metadata=column_schema(analysis.tables[0].columns),
        kinds={"python"},
    )
    def analyse(context: dg.AssetExecutionContext, liftline: Pipeline) -> Events:
        with liftline.stage(context) as engine:
            run = engine.analyse(analysis)
            stored = StoredResults(engine.workspace, analysis)
            if analysis.every_day:
                figures = _figures(engine, analysis, stored, context.partition_keys[0])
                record_by_day(context, lambda day: {PARTITION_ROWS: 0, **figures[day]})
            yield dg.MaterializeResult(
                metadata={
                    "subjects_computed": run.subjects,
                    "computed_from": str(run.first_day or ""),
                },
                check_results=[
                    problems_check("subjects_are_computed", run.problems),
                    *(_findings(engine, analysis, stored, check) for check in findings),
                ],
            )

    return analyse


def _figures(
    engine: Engine, analysis: Analysis[Any], stored: StoredResults, first_day: str
) -> dict[date, dict[str, float]]:
    tables = {
        table.name: f"(from ({stored.select(table)}) where as_of >= '{first_day}')"
        for table in analysis.tables
    }
    first_table = f"{{{analysis.tables[0].name}}}"
    rows = f"select as_of, '{PARTITION_ROWS}', count(*) from {first_table} group by all"
    figures: dict[date, dict[str, float]] = defaultdict(dict)
    for query in filter(None, [rows, _PLOTS.get(analysis.name)]):
        for day, label, value in engine.workspace.db.execute(query.format_map(tables)).fetchall():
            figures[day][label] = value
    return figures


def _findings(
    engine: Engine, analysis: Analysis[Any], stored: StoredResults, check: str
) -> dg.AssetCheckResult:
    table = analysis.tables[0]
    rows = engine.workspace.db.execute(
        f"""
        select status, concat({identifier(table.subject_column)}, ': ', detail)
        from ({stored.select(table)}) where check_name = ? and as_of = ? order by all
        """,
        [check, engine.workspace.through],
    ).fetchall()
    failures, warnings = ([text for s, text in rows if s == status] for status in ("fail", "warn"))
    return findings_check(check, failures, warnings)
