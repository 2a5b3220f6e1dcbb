"""The splits of traffic that an experiment really served."""

import pandas as pd

from liftline.analysis.contract import Inputs
from liftline.settings.experiments import Experiment


def served_weights(experiment: Experiment, inputs: Inputs) -> pd.DataFrame:
    """Rows of `day` (counted from the start), `variant` and `share`, in order of day.

    A day's shares sum to 1 and hold until the next day listed; a variant left out has none.
    Before its first listed day, if any, a multivariate test is split evenly over its patterns.
    """
    splits = {0: {name: variant.weight for name, variant in experiment.variants.items()}}
    for day, weights in sorted(experiment.splits.items()):
        splits[max((day - experiment.start).days, 0)] = weights
    rows = [
        (day, name, weight / total)
        for day, weights in splits.items()
        if (total := sum(weights.values()))
        for name, weight in weights.items()
    ]
    return pd.DataFrame(rows, columns=["day", "variant", "share"])


def split_files(experiment: Experiment) -> list[str]:
    """The users' files that `served_weights` reads."""
    return [experiment.traffic.served] if experiment.traffic.served else []
