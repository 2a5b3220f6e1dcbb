"""What a source's files came to, in a few lines for people."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from liftline.common import wording
from liftline.common.secrets import without_credentials
from liftline.common.sql import identifier, literal
from liftline.engine.workspace import Workspace
from liftline.sources.logs.accounts import ingest_log
from liftline.sources.logs.cleaned import CleanedLog
from liftline.sources.logs.tables.names import is_table_day
from liftline.sources.reading.rows import shortened
from liftline.sources.schema import EVENT_KINDS, KINDS, SourceKind

_SHOWN = 5
_SHOWN_COLUMNS = 10
_FATES = {"kept": "kept", "duplicate": "duplicates", "filtered": "filtered", "rejected": "rejected"}


@dataclass
class Preview:
    title: str
    notes: list[str]
    columns: Sequence[str] = ()
    rows: Sequence[Sequence[object]] = field(default_factory=list)


def preview(workspace: Workspace, kind: SourceKind, log: CleanedLog) -> Preview:
    sources = workspace.project.settings.sources.blocks(kind)
    paths = ", ".join(without_credentials(source.label) for source in sources)
    shown = Preview(f"{kind}: {paths}", list(_accounts(workspace, kind, log)))
    if log.versions:
        _describe_rows(workspace, kind, log, shown)
    return shown


def _accounts(workspace: Workspace, kind: SourceKind, log: CleanedLog) -> Iterator[str]:
    state = workspace.manifest.sources[kind]
    files = [file for file in ingest_log(workspace.manifest) if file["source"] == kind]
    rows = Counter({fate: sum(file[f"rows_{fate}"] for file in files) for fate in _FATES})
    counts = ", ".join(f"{rows[fate]:,} {word}" for fate, word in _FATES.items())
    is_table = any(map(is_table_day, state.files.values()))
    in_files = "" if is_table else f"{wording.plural(len(files), 'file')}, "
    yield f"{in_files}{wording.plural(rows.total(), 'row')}: {counts}"
    if refused := sum(bool(file["error"]) for file in files):
        yield f"{wording.plural(refused, 'day' if is_table else 'file')} refused"
    if repeats := [f"{f['file']}: {f['rows_duplicate']:,}" for f in files if f["rows_duplicate"]]:
        yield f"duplicates in {_some(repeats)}"
    if items := sum(state.duplicates.items.values()):
        yield f"{wording.plural(items, 'row')} joined to another row of the same order"
    yield from _first_rejections(workspace, kind)
    last_promised = max(
        (f.promised_day for f in state.files.values() if f.promised_day), default=None
    )
    if absent := [str(day) for day in log.gaps.absent if last_promised and day < last_promised]:
        yield f"warning: no file for {_some(absent)}"
    if rows["filtered"] == rows.total() > 0:
        yield "warning: every row is left out; see `where`, `events` and `start`"


def _first_rejections(workspace: Workspace, kind: SourceKind) -> list[str]:
    state, found = workspace.manifest.sources[kind], list[str]()
    for file in state.files.values():
        if file.log and (stored := state.logs[file.log].rejections_file) and len(found) < _SHOWN:
            query = f"select line, reason from {workspace.data.scan([stored])} order by line"
            rows = workspace.db.execute(f"{query} limit {_SHOWN - len(found)}").fetchall()
            found += [f"{file.name}, line {line}: {reason}" for line, reason in rows]
    return found


def _describe_rows(workspace: Workspace, kind: SourceKind, log: CleanedLog, shown: Preview) -> None:
    db, zone = workspace.db, workspace.project.settings.timezone
    first, last = min(log.versions), max(log.versions)
    shown.notes.append(f"days {first} to {last}, in {zone}")
    if log.money.currency and KINDS[kind].money:
        shown.notes.append(f"money in {log.money.currency}")
    if summary := KINDS[kind].summary:
        texts = db.execute(f"with log as ({log.select()}) {summary}").fetchall()
        shown.notes.append(_some([text for (text,) in texts], 20))
    is_timed = kind in EVENT_KINDS
    latest = db.sql(f"from ({log.select([last])}) order by {'_file, _line' if is_timed else 'all'}")
    counts = latest.aggregate("count(columns(*))").fetchall()[0]
    hidden = () if log.money.currency else ("original_revenue",)
    filled = [
        name
        for name, count in zip(latest.columns, counts, strict=True)
        if count and not name.startswith("_") and name not in hidden
    ]
    if more := filled[_SHOWN_COLUMNS:]:
        shown.notes.append(f"further columns: {_some(more, 20)}")
    shown.columns = filled[:_SHOWN_COLUMNS]
    time = f'timezone({literal(zone)}, "timestamp")::varchar'
    local = f"if(_date_only, day::varchar, {time})" if is_timed else time
    cells = [
        local if name == "timestamp" else f"left({identifier(name)}::varchar, 40)"
        for name in shown.columns
    ]
    shown.rows = latest.limit(_SHOWN).project(", ".join(cells)).fetchall()


def _some(texts: Sequence[str], limit: int = _SHOWN) -> str:
    more = f"; and {len(texts) - limit:,} more" if len(texts) > limit else ""
    return "; ".join(shortened(repr(text)[1:-1], 100) for text in texts[:limit]) + more
