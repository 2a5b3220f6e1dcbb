"""Measures each day of each source, and keeps the figures until the day's rows change."""

from collections import defaultdict
from collections.abc import Callable, Collection, Mapping, Sequence
from datetime import date, timedelta
from functools import partial
from pathlib import Path
from typing import Any

from liftline.common.fingerprint import code_fingerprint, fingerprint
from liftline.common.sql import Connection, literals
from liftline.engine.workspace import Workspace
from liftline.sources.feeds.figures import counts, ids, matches
from liftline.sources.logs.cleaned import CleanedLog
from liftline.sources.schema import SourceKind
from liftline.store.day_figures import LOOKBACK_DAYS, DayFigures
from liftline.store.relation import Relation

MODELS = ("stg_clicks", "link_sightings")


class Measurer:
    def __init__(
        self,
        workspace: Workspace,
        logs: Mapping[SourceKind, CleanedLog],
        model: Callable[[str], Relation],
    ) -> None:
        self._workspace, self._logs = workspace, logs
        self._shown, self._links = map(model, MODELS)
        self._timezone = workspace.project.settings.timezone
        self._code = code_fingerprint(Path(__file__).parent)
        self._activations = workspace.project.mere_activations
        self.days_measured = 0

    def figures(self, kind: SourceKind) -> dict[date, DayFigures]:
        """Of the days that have rows."""
        workspace, log = self._workspace, self._logs[kind]
        stored = workspace.manifest.day_figures
        wanted = {day: self._version(kind, day) for day in log.versions if log.rows(day)}
        known = {day: f for day, f in stored.get(kind, {}).items() if f.version == wanted.get(day)}
        stale = [day for day in wanted if day not in known]
        queries = [
            query
            for days in workspace.batches(stale, partial(self._rows_read, kind), times_memory=3)
            for query in self._queries(kind, days)
        ]
        found: dict[date, dict[str, Any]] = defaultdict(dict)
        for measured in workspace.compute.map(_measure, queries):
            for day, figures in measured.items():
                found[day].update(figures)
        known |= {day: DayFigures(version=wanted[day], **found[day]) for day in stale}
        self.days_measured += len(stale)
        stored[kind] = dict(sorted(known.items()))
        return stored[kind]

    def _rows_read(self, kind: SourceKind, day: date) -> int:
        """Conversions are matched with clicks."""
        clicks = self._logs["clicks"].rows(day) if kind == "conversions" else 0
        return self._logs[kind].rows(day) + clicks

    def _version(self, kind: SourceKind, day: date) -> str:
        versions = [self._logs[kind].version(day)]
        if kind == "clicks":
            versions.append(self._shown.version(day))
        elif kind == "conversions":
            read = (self._logs["clicks"], self._logs["conversions"], self._links)
            versions += [table.version(d) for d in sorted(_with_lookback([day])) for table in read]
            versions += self._activations
        return fingerprint(self._code, self._timezone, versions)

    def _rows(self, kind: SourceKind, days: Collection[date]) -> str:
        """Less the events that only activate: they outnumber the orders, and end with a test."""
        rows = self._logs[kind].select(days)
        if kind != "conversions" or not self._activations:
            return rows
        activates = f"event in {literals(self._activations)} and coalesce(revenue, 0) = 0"
        return f"select * from ({rows}) where ({activates}) is not true"

    def _queries(self, kind: SourceKind, days: Sequence[date]) -> list[str]:
        """Where two give the same figure, the later holds."""
        rows = self._rows(kind, days)
        columns = self._workspace.db.sql(rows).columns
        if kind == "spend":
            return [counts.spend(rows, columns)]
        queries = [counts.hours_and_columns(rows, columns, self._timezone)]
        if kind == "clicks":
            shown = self._shown.select(days)
            queries += [counts.experiments(rows, self._timezone), counts.declared(shown)]
        elif kind == "conversions":
            week, clicks = _with_lookback(days), self._logs["clicks"]
            links = self._links.select(week)
            queries += [
                matches.with_clicks(rows, clicks.select(week), links),
                ids.spellings(rows, clicks, links, days),
                ids.numbering(rows, self._rows(kind, week)),
                *counts.conversions(rows, columns),
            ]
        return queries


def _measure(db: Connection, query: str) -> dict[date, dict[str, Any]]:
    """The query's first column is the day, and the others are named as figures."""
    result = db.execute(query)
    names = [column[0] for column in result.description[1:]]
    return {
        day: {name: value for name, value in zip(names, values, strict=True) if value is not None}
        for day, *values in result.fetchall()
    }


def _with_lookback(days: Collection[date]) -> set[date]:
    return {day - timedelta(back) for day in days for back in range(LOOKBACK_DAYS + 1)}
