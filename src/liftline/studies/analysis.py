"""The analysis that runs a study of any kind."""

from collections import defaultdict

import pandas as pd

from liftline.common.settings import Subject
from liftline.engine.analysis import Analysis, Inputs, Results
from liftline.sources.feeds.findings import SOURCE_DAYS
from liftline.sources.settings import FileFormat
from liftline.studies.kinds import KINDS
from liftline.studies.people_rows import people_rows
from liftline.studies.rows import summary_rows
from liftline.studies.tables import TABLES


def run_study(study: Subject, inputs: Inputs) -> Results:
    parts, kind = defaultdict(list), KINDS[type(study)]
    start, end = kind.period(study)
    about = study.model_dump(include={"kind", "outcome"}) | {"start": start, "end": end}
    for found in kind.findings(study, inputs):
        rows = summary_rows(found, about) | (people_rows(found.people) if found.people else {})
        for table, frame in rows.items():
            parts[table].append(frame.assign(arm=found.arm))
    return {table: pd.concat(frames, ignore_index=True) for table, frames in parts.items()}


STUDIES = Analysis[Subject](
    name="studies",
    description="Effects without randomisation: every method, its diagnostics, and one verdict.",
    folder="studies",
    tables=TABLES,
    run=run_study,
    reads=("clicks", "conversions", "identities", "user_links", "user_attributes", SOURCE_DAYS),
    files=lambda study: (study,) if isinstance(study, FileFormat) else (),
)
