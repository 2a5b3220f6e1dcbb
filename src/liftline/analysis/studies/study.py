"""The analysis that runs a study of any kind."""

from collections import defaultdict

import pandas as pd

from liftline.analysis.contract import Analysis, Inputs, Results
from liftline.analysis.studies.campaign import study_campaign
from liftline.analysis.studies.findings import Findings
from liftline.analysis.studies.people_rows import people_rows
from liftline.analysis.studies.rows import summary_rows
from liftline.analysis.studies.series import study_series
from liftline.analysis.studies.table import study_table
from liftline.analysis.studies.tables import TABLES
from liftline.settings.studies import CampaignStudy, Study, TableStudy


def run_study(study: Study, inputs: Inputs) -> Results:
    parts = defaultdict(list)
    for found in _findings(study, inputs):
        rows = summary_rows(found, study.kind) | (people_rows(found.people) if found.people else {})
        for table, frame in rows.items():
            parts[table].append(frame.assign(arm=found.arm))
    return {table: pd.concat(frames, ignore_index=True) for table, frames in parts.items()}


def _findings(study: Study, inputs: Inputs) -> list[Findings]:
    if isinstance(study, CampaignStudy):
        return study_campaign(study, inputs)
    if isinstance(study, TableStudy):
        return study_table(study, inputs.project.root)
    return study_series(study, inputs.project.root, inputs.days[-1])


STUDIES = Analysis[Study](
    name="studies",
    description="Effects without randomisation: every method, its diagnostics, and one verdict.",
    folder="studies",
    tables=TABLES,
    run=run_study,
    files=lambda study: () if isinstance(study, CampaignStudy) else (study,),
)
