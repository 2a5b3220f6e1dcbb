"""Runs every health check."""

import numpy as np

from liftline.engine.analysis import Analysis, Inputs, Results
from liftline.experiments import tables
from liftline.experiments.experiment_data import EXPERIMENT_DATA, experiment_data
from liftline.experiments.health.activation import ACTIVATION
from liftline.experiments.health.attributes import ATTRIBUTES
from liftline.experiments.health.check import Finding
from liftline.experiments.health.data_found import DATA_FOUND
from liftline.experiments.health.delay_model import DELAY_MODEL
from liftline.experiments.health.early_harm import EARLY_HARM
from liftline.experiments.health.fading_lift import FADING_LIFT
from liftline.experiments.health.feed_break import FEED_BREAK
from liftline.experiments.health.late_conversions import LATE_CONVERSIONS
from liftline.experiments.health.metric_matches import METRIC_MATCHES
from liftline.experiments.health.missing_day import MISSING_DAY
from liftline.experiments.health.multiple_exposure import MULTIPLE_EXPOSURE
from liftline.experiments.health.outliers import OUTLIERS
from liftline.experiments.health.rate_drop import RATE_DROP, rate_blocks
from liftline.experiments.health.rollout import ROLLOUT
from liftline.experiments.health.sample_ratio import SAMPLE_RATIO
from liftline.experiments.health.unit import UNIT
from liftline.experiments.screening import SCREENED
from liftline.experiments.settings import Experiment
from liftline.experiments.splits import split_files
from liftline.sources.feeds.findings import SOURCE_DAYS

CHECKS = (
    SAMPLE_RATIO,
    ACTIVATION,
    ATTRIBUTES,
    MULTIPLE_EXPOSURE,
    UNIT,
    ROLLOUT,
    DATA_FOUND,
    METRIC_MATCHES,
    DELAY_MODEL,
    RATE_DROP,
    EARLY_HARM,
    FADING_LIFT,
    LATE_CONVERSIONS,
    MISSING_DAY,
    FEED_BREAK,
    OUTLIERS,
)


def check_health(experiment: Experiment, inputs: Inputs) -> Results:
    data = experiment_data(experiment, inputs)
    timeline = data.timeline
    checks = [check for check in CHECKS if check.applies(experiment)]
    rows = [(check.name, *finding) for check in checks for finding in check.run(data, inputs)]
    columns = np.array(rows, dtype=object).T
    health = dict(zip(("check_name", *Finding._fields), columns, strict=True))
    health["as_of"] = np.tile(timeline.asked, len(checks))
    return {
        tables.HEALTH_CHECKS: timeline.table([health], fill=False),
        tables.RATE_CHECKS: timeline.table(rate_blocks(data), fill=False),
    }


HEALTH_CHECKS: Analysis[Experiment] = Analysis(
    name="health_checks",
    description="Sample ratio, multiple exposure, broken days, outliers and sudden drops.",
    folder="experiments",
    tables=(tables.HEALTH_CHECKS, tables.RATE_CHECKS),
    run=check_health,
    reads=(
        *EXPERIMENT_DATA,
        *SCREENED,
        "followed_events",
        "enrolments",
        "user_links",
        "user_attributes",
        "user_reconciliation",
        "clicks",
        "conversions",
        "identities",
        SOURCE_DAYS,
    ),
    checks={check.name: check.description for check in CHECKS if check.can_fail},
    every_day=True,
    files=split_files,
    also_depends_on=lambda experiment, project: experiment.is_stated_by_user,
)
