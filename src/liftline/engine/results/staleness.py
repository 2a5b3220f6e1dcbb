"""Works out from which day each subject's results are out of date."""

from collections.abc import Iterator, Mapping
from datetime import date, timedelta
from typing import Any

from liftline.common.fingerprint import fingerprint
from liftline.common.settings import Subject
from liftline.engine.analysis import Analysis
from liftline.engine.catalog import analyses_read_by, logs_behind
from liftline.engine.results.code_version import code_version
from liftline.engine.results.inputs import SharedInputs
from liftline.experiments.settings import Experiment
from liftline.project.features import SUBJECT_KINDS
from liftline.sources.feeds.findings import SOURCE_DAYS
from liftline.sources.logs.cleaned import CleanedLog
from liftline.store.manifest import AnalysisState, Computed

_OPERATIONAL = {"sources", "publish", "compute", "run_at", "grace_hours"}


def _with_upstream(analysis: Analysis[Any]) -> Iterator[Analysis[Any]]:
    yield analysis
    for upstream in analyses_read_by(analysis):
        yield from _with_upstream(upstream)


class Staleness:
    """No result uses a later event, so it holds until a day at or before its own changes."""

    def __init__(self, inputs: SharedInputs, analysis: Analysis[Any], state: AnalysisState) -> None:
        self._workspace = workspace = inputs.workspace
        self._analysis = analysis
        self._state = state
        self._last_clicks = inputs.logs["clicks"].last_mentions
        self._silent = set(inputs.silent_days)
        self._lineage = list({a.name: a for a in _with_upstream(analysis)}.values())
        kinds = sorted({kind for table in analysis.reads for kind in logs_behind(table)})
        is_told = any(SOURCE_DAYS in each.reads for each in self._lineage)
        news = inputs.source_days.feeds.news(kinds if is_told else [])
        self.log_versions = _log_versions([inputs.logs[kind] for kind in kinds], news)
        for table in sorted({table for each in self._lineage for table in each.reads_across}):
            for day, rows in _rows_by_day(inputs, table):
                self.log_versions[day] = fingerprint(self.log_versions.get(day), rows)
        changed = [day for day, _ in self.log_versions.items() ^ state.log_versions.items()]
        if workspace.reprocess:
            changed.append(workspace.reprocess.first)
        self._first_changed = min(changed, default=date.max)
        settings = workspace.project.settings
        unrelated = _OPERATIONAL | ({"fsiw"} if analysis.folder else set())
        self._shared = fingerprint(
            code_version(),
            settings.model_dump_json(exclude=unrelated),
            [bool(settings.sources.blocks(kind)) for kind in kinds],
            [inputs.logs[kind].money.currency for kind in kinds],
        )

    def target(self, subject: Subject) -> Computed:
        forms = [form for analysis in self._lineage for form in analysis.files(subject)]
        files = list(map(self._workspace.content_version, forms))
        erased = len(self._workspace.manifest.erased) if forms else 0
        more = [each.also_depends_on(subject, self._workspace.project) for each in self._lineage]
        settings = fingerprint(self._shared, subject.model_dump_json(), files, erased, more)
        through, settles_on = self._workspace.through, self._settles_on(subject)
        return Computed(settings, min(through, settles_on), settles_on < through)

    def _settles_on(self, subject: Subject) -> date:
        folder, last_click = self._analysis.folder, self._last_clicks.get(subject.name)
        if not (day := folder and SUBJECT_KINDS[folder].settles_on(subject, last_click)):
            return date.max
        # Results that wait for silent logs move on when those speak again.
        while day in self._silent:
            day += timedelta(1)
        # Some tables have rows only for a day of change, and those must not be repeated.
        return day + timedelta(1)

    def first_stale_day(self, subject: Subject, target: Computed) -> date | None:
        """The day from which stored rows must be replaced, if any must."""
        done = self._state.subjects.get(subject.name)
        if done is None or done.settings != target.settings:
            return date.min
        first = min(self._first_changed, min(done.through, target.through) + timedelta(days=1))
        if first > max(done.through, target.through):
            return None
        return first if self._analysis.every_day else date.min

    def first_day(self, subject: Subject, target: Computed) -> date:
        """The first day that has results."""
        if self._analysis.every_day and isinstance(subject, Experiment):
            return subject.start
        return target.through


def _rows_by_day(inputs: SharedInputs, table: str) -> list[tuple[date, str]]:
    """Another subject's settings may change these, so they are watched as a log is."""
    query = f"""
        select as_of, string_agg(stored::varchar order by stored)
        from ({inputs.relation(table).select()}) as stored group by as_of
    """
    return inputs.workspace.db.execute(query).fetchall()


def _log_versions(logs: list[CleanedLog], news: Mapping[date, object]) -> dict[date, str]:
    absent = [set(log.gaps.absent) for log in logs]
    empty = [set(log.gaps.empty) for log in logs]
    late = [log.late_by for log in logs]
    days = {day for log in logs for day in log.versions}.union(*absent, *empty, *late, news)
    return {
        day: fingerprint(
            [log.version(day) for log in logs],
            [day in gaps for gaps in absent + empty],
            [late_by.get(day) for late_by in late],
            news.get(day),
        )
        for day in sorted(days)
    }
