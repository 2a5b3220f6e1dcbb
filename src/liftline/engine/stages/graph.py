"""All of a project's stages, joined by what each declares that it reads."""

from collections.abc import Iterable, Mapping
from graphlib import TopologicalSorter
from pathlib import Path

from liftline.engine.catalog import ANALYSES, RESULT_TABLES, writers
from liftline.engine.models.model import Model, built_in_models
from liftline.engine.models.seeds import SEEDS
from liftline.engine.models.team import TeamModels, output_names, read_team_models
from liftline.engine.stages.analyses import AnalysisStage
from liftline.engine.stages.feeds import FeedsStage
from liftline.engine.stages.logs import (
    LOG_FILES,
    SETTINGS,
    CleanedLogStage,
    LogFilesStage,
    SettingsStage,
)
from liftline.engine.stages.models import ModelStage, TeamModelStage
from liftline.engine.stages.publishing import ReportsStage, WarehouseStage
from liftline.engine.stages.stage import Stage
from liftline.engine.stages.sums import SumsStage
from liftline.publish import user_metrics
from liftline.publish.warehouse import TABLES
from liftline.sources.feeds.findings import SOURCE_DAYS
from liftline.sources.schema import LOG_NAMES, LOGS


def team_models(root: Path) -> TeamModels:
    tables = {*LOG_NAMES, *SEEDS, *built_in_models(), *RESULT_TABLES}
    own = build_stages(TeamModels({}, [])).values()
    assets = {name for stage in own for name in output_names(stage.name, stage.checks)}
    return read_team_models(root, tables, tables | assets | {table.name for table in TABLES})


def build_stages(team: TeamModels) -> dict[str, Stage]:
    """By name, each after those that it reads."""
    stages = [
        SettingsStage(),
        LogFilesStage(),
        *map(CleanedLogStage, LOGS),
        *(ModelStage(model, _makers(model.refs)) for model in built_in_models().values()),
        SumsStage(),
        FeedsStage(),
        *(AnalysisStage(each, _makers([SETTINGS, *each.reads])) for each in ANALYSES),
        *(TeamModelStage(model, _team_reads(model)) for model in team.models.values()),
        WarehouseStage(
            [
                LOG_FILES,
                *LOG_NAMES,
                SOURCE_DAYS,
                *(each.name for each in ANALYSES),
                *team.models,
                *user_metrics.MODELS,
            ]
        ),
        ReportsStage(),
    ]
    named = {stage.name: stage for stage in stages}
    order = TopologicalSorter({stage.name: stage.reads for stage in stages})
    # A subject that fails in any analysis takes its rows back, so no model may read them sooner.
    for name in team.models:
        order.add(name, *(each.name for each in ANALYSES))
    return {name: named[name] for name in order.static_order()}


def with_upstream(stages: Mapping[str, Stage], names: Iterable[str]) -> list[Stage]:
    """The named stages and all that they read, in the order in which they run."""
    needed = set(names)
    for stage in reversed(list(stages.values())):
        if stage.name in needed:
            needed.update(stage.reads)
    return [stage for stage in stages.values() if stage.name in needed]


def _team_reads(model: Model) -> list[str]:
    """Every template is rendered with the columns that the log files have."""
    reads = _makers(model.refs)
    return reads if set(reads) - {SETTINGS} else [*reads, LOG_FILES]


def _makers(tables: Iterable[str]) -> list[str]:
    """The stages that make these tables. Those made from settings share one."""
    found: list[str] = []
    for table in tables:
        analyses = [analysis.name for analysis in writers(table)]
        found += analyses or [SETTINGS if table in SEEDS else table]
    return list(dict.fromkeys(found))
