"""Turns an arm's findings into rows of the published tables."""

from collections.abc import Mapping
from dataclasses import asdict
from itertools import zip_longest

import numpy as np
import pandas as pd

from liftline.common.tables import Table
from liftline.studies import tables
from liftline.studies.findings import Findings, PanelUnits
from liftline.studies.stats.counterfactual import Counterfactual
from liftline.studies.stats.diagnostics import grade
from liftline.studies.stats.effect import Effect


def interval(estimate: Effect | None) -> dict[str, float]:
    if estimate is None:
        return {}
    return {"estimate": estimate.value, "ci_low": estimate.low, "ci_high": estimate.high}


def summary_rows(found: Findings, about: Mapping[str, object]) -> dict[Table, pd.DataFrame]:
    rows = {
        tables.STUDY_VERDICTS: _verdict(found).assign(**about),
        tables.CAUSAL_ESTIMATES: _estimates(found),
        tables.STUDY_DIAGNOSTICS: pd.DataFrame(map(asdict, found.diagnostics)).rename(
            columns={"name": "check_name"}
        ),
        tables.STUDY_PLACEBOS: pd.DataFrame(
            interval(test.estimate)
            | {
                "method": test.method,
                "placebo": test.name,
                "status": grade(warns=test.estimate.sign != 0, fails=not test.passed),
            }
            for test in found.placebos
        ),
    }
    if found.counterfactual:
        rows[tables.STUDY_SERIES] = series_rows(found.counterfactual).assign(day=found.days)
    if found.panel:
        rows[tables.STUDY_PANEL_UNITS] = _panel_units(found.panel)
    return rows


def series_rows(fit: Counterfactual) -> pd.DataFrame:
    series, unknown = fit.series, np.full(fit.series.start, np.nan)
    low, high = np.r_[unknown, fit.untreated.low], np.r_[unknown, fit.untreated.high]
    untreated = np.r_[fit.fitted, fit.untreated.mean]
    return pd.DataFrame(
        {
            "period": np.arange(len(untreated)) - series.start,
            "actual": series.outcome,
            "counterfactual": untreated,
            "counterfactual_low": low,
            "counterfactual_high": high,
            "effect": series.outcome - untreated,
            "effect_low": series.outcome - high,
            "effect_high": series.outcome - low,
            "cumulative": np.r_[unknown, fit.cumulative.mean],
            "cumulative_low": np.r_[unknown, fit.cumulative.low],
            "cumulative_high": np.r_[unknown, fit.cumulative.high],
        }
    )


def _panel_units(panel: PanelUnits) -> pd.DataFrame:
    found, start = panel.found, panel.found.fit.series.start
    observed = pd.concat([panel.treated, panel.donors], axis="columns").iloc[start:].mean()
    weights = dict(zip(panel.donors.columns, found.weights, strict=True))
    effects = zip_longest(observed.index, found.treated + found.donors)
    return pd.DataFrame(
        {
            "unit_id": unit,
            "role": "donor" if unit in weights else "treated",
            "weight": weights.get(unit),
        }
        | interval(effect)
        | (_relative(effect, observed[unit]) if effect else {})
        for unit, effect in effects
    )


def _verdict(found: Findings) -> pd.DataFrame:
    verdict = found.verdict
    row: dict[str, object] = {
        "verdict": verdict.call,
        "reason": verdict.reason,
        "method": verdict.method,
        "provisional": found.provisional,
        "unit": found.unit,
        "periods": found.periods,
        **interval(verdict.estimate),
    }
    treated = 1
    if found.group_sizes:
        treated, controls = found.group_sizes
        row |= {"treated": treated, "controls": controls}
    if verdict.estimate and found.periods and found.observed is not None:
        total = verdict.estimate.scaled(treated * found.periods)
        row |= {"total": total.value, "total_low": total.low, "total_high": total.high}
        row |= _relative(verdict.estimate, found.observed)
    return pd.DataFrame([row])


def _relative(effect: Effect, observed: float) -> dict[str, float]:
    """Divides by the baseline's size, so that a rise is positive when the baseline is negative."""
    baseline = {"baseline": observed - effect.value}
    if effect.covers(observed):
        return baseline
    lift, *ends = (x / abs(observed - x) for x in (effect.value, effect.low, effect.high))
    return baseline | {"lift": lift, "lift_low": min(ends), "lift_high": max(ends)}


def _estimates(found: Findings) -> pd.DataFrame:
    failures = [check.detail for check in found.diagnostics if check.status == "fail"]
    cause = " ".join(failures) or "The data are too few, or vary too little, for this method."
    rows = []
    for method, estimate in found.estimates.items():
        passed = [test.passed for test in found.placebos if test.method == method]
        rows.append(
            {
                "method": method,
                **interval(estimate),
                "stderr": estimate.stderr if estimate else None,
                "quoted": method == found.verdict.method,
                "placebos_passed": all(passed) if passed else None,
                "reason": None if estimate else cause,
            }
        )
    return pd.DataFrame(rows)
