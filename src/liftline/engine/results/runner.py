"""Runs one analysis. A subject that fails does so alone, and keeps its last good results."""

import logging
from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import date
from typing import Any

import duckdb
import pyarrow as pa
from threadpoolctl import ThreadpoolController

from liftline.common.days import Period
from liftline.common.errors import InputError, TableError
from liftline.common.folders import SETTINGS_FILE
from liftline.common.progress import progress
from liftline.common.settings import Subject
from liftline.common.tables import Table
from liftline.engine.analysis import Analysis
from liftline.engine.catalog import ANALYSES, logs_behind
from liftline.engine.results.arrow import conform
from liftline.engine.results.inputs import AnalysisInputs, SharedInputs, SubjectInputs
from liftline.engine.results.staleness import Staleness
from liftline.engine.results.stored import StoredResults
from liftline.project.project import Problem

logger = logging.getLogger(__name__)

_WHOLE_PROJECT = "project"


@dataclass
class AnalysisRun:
    subjects: int = 0
    """How many it computed."""
    first_day: date | None = None
    """The earliest day for which it computed anything."""
    problems: list[Problem] = field(default_factory=list)


class Runner:
    def __init__(self, inputs: SharedInputs) -> None:
        self.inputs = inputs
        self._thread_pools = ThreadpoolController()
        self._workspace = inputs.workspace
        self._failed: dict[str | None, set[str]] = defaultdict(set)
        self._withdrawn: dict[str | None, set[str]] = defaultdict(set)
        for problem in self._workspace.project.problems:
            self._failed[problem.kind].add(problem.name)
        sources = self._workspace.manifest.sources
        unreachable = {kind for kind, state in sources.items() if state.is_unreachable}
        for analysis in ANALYSES:
            if any(unreachable & logs_behind(table) for table in analysis.reads):
                self._failed[analysis.folder].update(s.name for s in self._subjects(analysis))

    def run(self, analysis: Analysis[Any]) -> AnalysisRun:
        stored = StoredResults(self._workspace, analysis)
        staleness = Staleness(self.inputs, analysis, stored.state)
        failed = self._failed[analysis.folder]
        subjects = [s for s in self._subjects(analysis) if s.name not in failed]
        targets = {subject.name: staleness.target(subject) for subject in subjects}
        cuts = dict.fromkeys(stored.state.subjects.keys() - targets.keys() - failed, date.min)
        stale = {}
        for subject in subjects:
            target = targets[subject.name]
            if cut := staleness.first_stale_day(subject, target):
                cuts[subject.name] = cut
                days = Period(max(cut, staleness.first_day(subject, target)), target.through)
                if days.first <= days.last:
                    stale[subject.name] = (subject, days)
        # NumPy and SciPy each bring a pool of BLAS threads, and on small matrices they fight.
        with self._thread_pools.limit(limits=1, user_api="blas"):
            rows, problems = self._compute(analysis, stale)
        failed.update(problem.name for problem in problems)
        if cuts := {name: cut for name, cut in cuts.items() if name not in failed}:
            settled = {name for name, target in targets.items() if target.is_settled} - failed
            stored.replace(cuts, rows, settled)
        stored.state.subjects = dict.fromkeys(sorted(failed)) | {
            name: target for name, target in targets.items() if name not in failed
        }
        stored.state.log_versions = staleness.log_versions
        if newly_failed := failed - self._withdrawn[analysis.folder]:
            self._withdraw(analysis.folder, newly_failed)
        first_day = min((days.first for _, days in stale.values()), default=None)
        return AnalysisRun(len(stale) - len(problems), first_day, problems)

    def _subjects(self, analysis: Analysis[Any]) -> list[Subject]:
        project = self._workspace.project
        subjects = (
            project.subjects[analysis.folder].values()
            if analysis.folder
            else [Subject().named(_WHOLE_PROJECT)]
        )
        return [subject for subject in subjects if analysis.applies(subject, project)]

    def _compute(
        self, analysis: Analysis[Any], stale: Mapping[str, tuple[Subject, Period]]
    ) -> tuple[dict[Table, list[pa.Table]], list[Problem]]:
        common = AnalysisInputs(self.inputs, analysis, [subject for subject, _ in stale.values()])
        rows, problems = defaultdict(list), []
        for subject, days in progress(stale.values(), len(stale), f"Computing {analysis.name}"):
            inputs = SubjectInputs(common, subject, days.days())
            try:
                results = {
                    table: conform(frame, table, subject.name, days.last)
                    for table, frame in analysis.run(subject, inputs).items()
                }
            except (OSError, TableError, duckdb.IOException):
                raise  # The store or a model is at fault, not the subject.
            except Exception as error:
                problems.append(_problem(analysis, subject, error))
                continue
            for table, frame in results.items():
                rows[table].append(frame)
        return rows, problems

    def _withdraw(self, folder: str | None, subjects: set[str]) -> None:
        """New rows from a subject's earlier analyses must not stand beside old ones from later."""
        for analysis in ANALYSES:
            if analysis.folder == folder:
                StoredResults(self._workspace, analysis).restore(subjects)
        self._withdrawn[folder] |= subjects


def _problem(analysis: Analysis[Any], subject: Subject, error: Exception) -> Problem:
    file = f"{analysis.folder}/{subject.name}.yaml" if analysis.folder else SETTINGS_FILE
    cause = str(error).removeprefix(f"{file}: ")
    if not isinstance(error, InputError):
        logger.debug("%s failed for %s", analysis.name, file, exc_info=error)
        cause = f"{analysis.name} could not be computed ({type(error).__name__}: {cause})"
    return Problem(analysis.folder or _WHOLE_PROJECT, subject.name, f"{file}: {cause}")
