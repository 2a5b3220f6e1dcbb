"""Does a variant that wins on the whole lose among some users?"""

import pandas as pd

from liftline.causal_checks.outcomes import Trial
from liftline.causal_checks.result import Check
from liftline.causal_checks.segment_sums import sum_by_segments
from liftline.causal_checks.stats.harm import MIN_SEGMENT, Level, SegmentEffect, segment_effects
from liftline.engine.analysis import Inputs
from liftline.stats.arrays import Bools
from liftline.studies.covariates import MAX_SEGMENT_LEVELS, common_levels
from liftline.studies.rows import interval

_NAMED_IN_DETAIL = 3


def check_segments(trial: Trial, inputs: Inputs) -> Check:
    if not trial.experiment.segments:
        return Check("warn", "Name the attributes to search, under the experiment's `segments`.")
    sums, drawn = sum_by_segments(trial, inputs)
    groups = trial.groups(sums)
    effects = segment_effects(groups, _members(sums, groups.treated), drawn)
    if not effects:
        detail = f"No segment has {MIN_SEGMENT} matured users of each variant yet."
        return Check("warn", detail)
    effects.sort(key=lambda effect: effect.estimate.high)
    rows = pd.DataFrame(_row(trial, effect) for effect in effects)
    if harmed := [effect for effect in effects if effect.harmed]:
        places = "; ".join(_describe(trial, effect) for effect in harmed[:_NAMED_IN_DETAIL])
        detail = f"{trial.variant} harms {trial.metric.name} {places}. Keep the control there."
        return Check("fail", detail, harmed[0].estimate, rows)
    worst = effects[0]
    if worst.estimate.sign < 0 and worst.predicted < 0:
        detail = (
            f"{trial.variant} may harm {trial.metric.name} {_describe(trial, worst)}, "
            f"but one of {len(effects)} segments could look so by chance."
        )
        return Check("warn", detail, worst.estimate, rows)
    detail = f"No sign that {trial.variant} harms any of {len(effects)} segments."
    return Check("pass", detail, worst.estimate, rows)


def _members(sums: pd.DataFrame, treated: Bools) -> dict[Level, Bools]:
    members = {}
    for column, values in sums.filter(like="segment:").items():
        common = common_levels(values, treated, MAX_SEGMENT_LEVELS, sums["users"])
        codes, levels = pd.factorize(common, sort=True)
        for code, level in enumerate(levels):
            members[str(column).removeprefix("segment:"), level] = codes == code
    return members


def _describe(trial: Trial, effect: SegmentEffect) -> str:
    where = " and ".join(f"{name} is {level}" for name, level in effect.levels)
    return f"where {where}: {trial.phrase(effect.estimate)}"


def _row(trial: Trial, effect: SegmentEffect) -> dict[str, object]:
    names, levels = zip(*effect.levels, strict=True)
    return {
        "variant": trial.variant,
        "metric": trial.metric.name,
        "segment": " & ".join(names),
        "level": " & ".join(levels),
        "users": effect.users,
        **interval(trial.restored(effect.estimate)),
        "predicted": trial.metric.sign * effect.predicted,
        "harmed": effect.harmed,
    }
