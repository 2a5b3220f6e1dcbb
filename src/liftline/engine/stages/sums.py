"""The sums that large experiments are estimated from."""

from __future__ import annotations

from typing import TYPE_CHECKING

from liftline.engine.analysis import SUMS
from liftline.engine.models.relations import Query, Stored
from liftline.engine.results.running_sums import EVENTS, RECORDS
from liftline.engine.stages.logs import SETTINGS
from liftline.engine.stages.stage import Stage, Summary

if TYPE_CHECKING:
    from liftline.engine.run import Engine


class SumsStage(Stage):
    def __init__(self) -> None:
        super().__init__(
            name=SUMS,
            group="marts",
            description=(
                "Each large experiment's outcomes and their products, added up by variant, "
                "cohort and lag. A run adds only the records that have changed."
            ),
            reads=[SETTINGS, EVENTS],
            kinds=["python", "parquet"],
        )

    def run(self, engine: Engine) -> None:
        records, events = map(engine.models.relation, (RECORDS, EVENTS))
        assert isinstance(records, Stored)
        assert isinstance(events, Query)
        engine.sums.update(records, events)

    def summary(self, engine: Engine) -> Summary:
        kept = len(engine.workspace.manifest.sums.experiments)
        return Summary({"experiments": kept, "experiments_updated": len(engine.sums.updated)})
