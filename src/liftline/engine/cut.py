"""An experiment's results by any attribute, from what is stored. Nothing is changed."""

from dataclasses import replace
from datetime import date

import pyarrow as pa

from liftline.common.errors import InputError, UsageError
from liftline.common.settings import Subject
from liftline.engine.models.attributes import attribute_names, no_such_attribute
from liftline.engine.rehearsal import rehearse_results
from liftline.engine.results.stored import ResultTable
from liftline.experiments.estimates import ESTIMATES
from liftline.experiments.settings import Experiment
from liftline.experiments.tables import SEGMENT_COMPARISONS, SEGMENT_ESTIMATES
from liftline.project.project import Project
from liftline.sources.reading import attribute_column
from liftline.sources.reading.rows import key
from liftline.store.warehouse import open_warehouse


def _last_run_day(project: Project) -> date:
    with open_warehouse(project.root) as db:
        through: date = db.execute("select through from warehouse_info").fetchall()[0][0]
    return through


def cut(project: Project, experiment: Experiment, attribute: str, day: date) -> pa.Table:
    """The rows that declaring the segment would give, as of a day that has been run.

    That is how they are computed, in a store that is thrown away.
    """
    day = min(day, _last_run_day(project))
    declared = {key(name): name for name in experiment.segments}
    attribute = declared.setdefault(key(attribute), attribute)
    segmented = experiment.model_copy(update={"segments": tuple(declared.values())})
    subjects: dict[str, dict[str, Subject]] = {folder: {} for folder in project.subjects}
    subjects["experiments"][experiment.name] = segmented
    with rehearse_results(replace(project, subjects=subjects, problems=()), day) as engine:
        known = attribute_names(engine.logs)
        if attribute_column(attribute) not in known and key(attribute) not in known:
            raise UsageError(no_such_attribute(attribute, engine.logs))
        engine.run(ESTIMATES.name)
        if failed := [one for one in engine.problems if one.name == experiment.name]:
            raise InputError(failed[0].message)
        levels, differences = (
            ResultTable(engine.workspace, table).select()
            for table in (SEGMENT_ESTIMATES, SEGMENT_COMPARISONS)
        )
        shared = [name for name in SEGMENT_COMPARISONS.columns if name in SEGMENT_ESTIMATES.columns]
        query = f"""
            select levels.*, differences.* exclude ({", ".join(shared)})
            from ({levels}) as levels left join ({differences}) as differences
                using (experiment, as_of, attribute, segment, metric, variant)
            where experiment = $name and attribute = $attribute and as_of = $day
            order by metric, segment, variant
        """
        values = {"name": experiment.name, "attribute": attribute, "day": day}
        return engine.workspace.db.sql(query, params=values).to_arrow_table()
