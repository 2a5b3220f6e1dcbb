"""The warehouse, and the files that are made from it."""

from collections.abc import Iterable

import dagster as dg

from liftline.assets.common import FRESH_DAILY, AssetFactory, Events, problems_check
from liftline.layout import REPORTS_FOLDER, WAREHOUSE_FILE
from liftline.publish.alerts import standing_alerts
from liftline.resources.notifier import Notifier
from liftline.resources.pipeline import Pipeline
from liftline.warehouse import open_warehouse

_PREVIEW = ("experiment", "decision", "variant", "reason")


def publishing_assets(asset: AssetFactory, results: Iterable[str]) -> list[dg.AssetsDefinition]:
    @asset(
        "warehouse",
        group="publishing",
        description="Publishes every table to warehouse.duckdb in one step, and sends alerts.",
        after=results,
        checks={"everything_is_current": "No file, subject or model shows older results."},
        freshness_policy=FRESH_DAILY,
    )
    def warehouse(
        context: dg.AssetExecutionContext, liftline: Pipeline, liftline_notifier: Notifier
    ) -> Events:
        with liftline.stage(context) as engine:
            is_new = engine.publish()
            root, through = engine.workspace.project.root, engine.workspace.through
            with open_warehouse(root) as db:
                liftline_notifier.announce(standing_alerts(db))
                query = f"select {', '.join(_PREVIEW)} from decisions where as_of = ? limit 50"
                decisions = db.execute(query, [through]).fetchall()
            preview = dg.MetadataValue.table(
                [dg.TableRecord(dict(zip(_PREVIEW, row, strict=True))) for row in decisions],
                dg.TableSchema([dg.TableColumn(name) for name in _PREVIEW]),
            )
            yield dg.MaterializeResult(
                metadata={
                    "path": dg.MetadataValue.path(root / WAREHOUSE_FILE),
                    "through": str(through),
                    "changed": is_new,
                    "decisions": preview,
                },
                check_results=[problems_check("everything_is_current", engine.problems)],
            )

    @asset(
        "reports",
        group="publishing",
        description="The HTML reports, the exports, and the allocations that a site serves from.",
        after=["warehouse"],
        freshness_policy=FRESH_DAILY,
        kinds={"python"},
    )
    def reports(context: dg.AssetExecutionContext, liftline: Pipeline) -> Events:
        with liftline.stage(context) as engine:
            engine.report()
            index = engine.workspace.project.root / REPORTS_FOLDER / "index.html"
            yield dg.MaterializeResult(metadata={"path": dg.MetadataValue.path(index)})

    return [warehouse, reports]
