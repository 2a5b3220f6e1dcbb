"""A table's first rows. Dagster's history outlives an erasure, so it is told of no person."""

import re
from collections.abc import Collection, Iterator, Mapping
from datetime import date

import dagster as dg

from liftline.common.sql import identifier, literals
from liftline.engine.run import Engine
from liftline.engine.stages.models import TeamModelStage
from liftline.engine.stages.stage import Stage
from liftline.resources.history import for_history
from liftline.sources.schema import LOGS, PERSONAL_KINDS, SourceKind
from liftline.store.erasure import SHORTEST_TELLING_ID

_ROWS = 10
_LONGEST_CELL = 500
_ID_COLUMN = re.compile(r"(.*_)?(id|hash)|person|unit", re.IGNORECASE)
_WORD = re.compile(rf"[\w@.+-]{{{SHORTEST_TELLING_ID},}}")
_CROWD = 5
"""An attribute's value that fewer users have, such as an e-mail address, may single one out."""
_HIDDEN = "(hidden)"


def preview(engine: Engine, stage: Stage, query: str) -> dg.TableMetadataValue:
    found = engine.workspace.db.execute(
        f"select columns(*)::varchar from (from ({query}) limit {_ROWS})"
    )
    names = [column[0] for column in found.description]
    rows = [dict(zip(names, row, strict=True)) for row in found.fetchall()]
    cells = {text for row in rows for text in row.values() if text}
    words = {word for text in cells for word in _WORD.findall(text[:_LONGEST_CELL])}
    personal = {
        value
        for kind, days in _logs_behind(engine, stage).items()
        for value in _personal_values(engine, kind, days, cells | words)
    }
    records = []
    for row in rows:
        ids = {text for name, text in row.items() if text and _ID_COLUMN.fullmatch(name)}
        shown = {name: _shown(text, ids | personal) for name, text in row.items()}
        records.append(dg.TableRecord(dict(shown)))
    return dg.MetadataValue.table(records, dg.TableSchema(list(map(dg.TableColumn, names))))


def _shown(text: str | None, personal: Collection[str]) -> str | None:
    if text is None:
        return None
    if text in personal or any(one in text for one in personal if len(one) >= SHORTEST_TELLING_ID):
        return _HIDDEN
    return for_history(text)[:_LONGEST_CELL]


def _logs_behind(engine: Engine, stage: Stage) -> Mapping[SourceKind, list[date] | None]:
    """A log shows its latest day. A project's own model may hold anything, under any name."""
    if isinstance(stage, TeamModelStage):
        return dict.fromkeys(PERSONAL_KINDS)
    kinds = [kind for kind in PERSONAL_KINDS if LOGS[kind].name == stage.name]
    return {kind: list(engine.logs[kind].versions)[-1:] for kind in kinds}


def _personal_values(
    engine: Engine, kind: SourceKind, days: list[date] | None, values: Collection[str]
) -> Iterator[str]:
    """Those of the values that are a logged id, or an attribute of only a few users."""
    if not values:
        return
    db, declared = engine.workspace.db, LOGS[kind].columns
    rows, listed = engine.logs[kind].select_for_analysts(days), literals(sorted(values))
    for name in db.sql(rows).columns:
        is_id = name in declared and _ID_COLUMN.fullmatch(name)
        if is_id or name not in declared:
            found = db.execute(
                f"""
                select {identifier(name)}::varchar as value, approx_count_distinct(user_id)
                from ({rows}) where {identifier(name)}::varchar in (select unnest({listed}))
                group by 1
                """
            ).fetchall()
            yield from (value for value, users in found if is_id or users < _CROWD)
