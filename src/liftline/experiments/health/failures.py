"""The days on which an experiment's results must not be acted on."""

from collections import defaultdict
from datetime import date

import numpy as np

from liftline.engine.analysis import Inputs
from liftline.experiments.tables import HEALTH_CHECKS


def failures(inputs: Inputs) -> dict[date, list[str]]:
    """What the failed checks found, by day. A wrong unit leads, since it upsets the others."""
    health, found = inputs.result(HEALTH_CHECKS), defaultdict(list)
    failed = np.flatnonzero(health["status"].to_numpy(object) == "fail")
    if len(failed):
        rows = health[["check_name", "as_of", "detail"]].to_numpy()[failed]
        for _, day, detail in sorted(rows, key=lambda row: row[0] != "unit"):
            found[day].append(detail)
    return dict(found)
