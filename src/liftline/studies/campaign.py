"""A study of the users who clicked a campaign, from the logs."""

from datetime import date, timedelta

import pandas as pd

from liftline.common.days import Period, periods
from liftline.engine.analysis import Inputs
from liftline.sources.currencies import NO_RATE
from liftline.sources.feeds.findings import ABSENT, verdict_on
from liftline.sources.schema import SourceKind
from liftline.studies.campaign_logs import CampaignLogs, open_logs
from liftline.studies.findings import Findings, People
from liftline.studies.settings import CampaignStudy
from liftline.studies.stats.campaign import campaign_methods, check_comparison
from liftline.studies.stats.diagnostics import Diagnostic, diagnose, grade
from liftline.studies.stats.effect import METHODS
from liftline.studies.stats.verdict import NO_FIGURE, judge

_MIN_PRE_DAYS = 7
_SOURCES: tuple[SourceKind, ...] = ("clicks", "conversions", "identities")


def study_campaign(study: CampaignStudy, inputs: Inputs) -> list[Findings]:
    run_day, log_start = inputs.days[-1], inputs.project.settings.start
    first = max(study.start - timedelta(study.pre_days), log_start)
    span = Period(first, min(study.end, inputs.feeds().last_day(run_day)))
    if run_day < study.start:
        return [_no_figure(study, run_day, f"The period does not begin until {study.start}.")]
    if span.last < study.start:
        cause = f"The logs end on {span.last}, before the period begins on {study.start}."
        return [_no_figure(study, run_day, cause)]
    if first >= study.start:
        cause = f"The logs begin on {log_start}, so nothing is known from before {study.start}."
        return [_no_figure(study, run_day, cause)]
    unconverted = "from conversions where _unconverted is not null and day between ? and ? limit 1"
    if study.outcome == "revenue" and inputs.db.execute(unconverted, list(span)).fetchall():
        return [_no_figure(study, run_day, NO_RATE)]
    currency = inputs.currency("conversions") if study.outcome == "revenue" else None
    return [_study(study, inputs, span, currency)]


def _study(study: CampaignStudy, inputs: Inputs, span: Period, currency: str | None) -> Findings:
    # The models are fitted afterwards, once DuckDB has given back its tables' memory.
    with open_logs(study, inputs, span) as logs:
        users, clickers, ids = logs.units(), logs.clickers, logs.clicker_ids()
        methods, same_day = campaign_methods(
            users, logs.visits(), logs.daily_totals, logs.pre_days, logs.days, logs.is_drawn
        )
        checks = [*_check_logs(logs), *_check_users(study, logs)]
    verdict = judge(methods, _unit(study) + f" in {currency}" * bool(currency))
    is_under_way = logs.span.last < study.end
    verdict = verdict.so_far() if is_under_way else verdict
    if users.treated.any():
        checks.append(check_comparison(verdict, same_day=same_day, is_off_site=study.visits == ()))
    history = pd.DataFrame(users.history, copy=False)
    return Findings(
        arm=study.exposure,
        unit=_unit(study),
        verdict=verdict.given(checks),
        estimates=methods.estimates,
        diagnostics=[*checks, *diagnose(methods)],
        placebos=methods.placebos,
        observed=float(clickers["outcome"].mean()) if len(clickers) else None,
        stands_for=float(clickers["weight"].max()) if len(clickers) else 1,
        periods=logs.days,
        provisional=is_under_way,
        people=People(methods, ids, logs.traits, history),
        counterfactual=methods.counterfactual,
        days=logs.span.days(),
    )


def _unit(study: CampaignStudy) -> str:
    return f"{study.outcome} per user per day"


def _no_figure(study: CampaignStudy, run_day: date, cause: str) -> Findings:
    checks = [Diagnostic("period", "fail", None, cause)]
    return Findings(
        study.exposure,
        _unit(study),
        NO_FIGURE.given(checks),
        dict.fromkeys(METHODS),
        checks,
        provisional=run_day < study.end,
    )


def _check_logs(logs: CampaignLogs) -> list[Diagnostic]:
    study, inputs, span = logs.study, logs.inputs, logs.span
    checks = [_check_feeds(logs)]
    if fault := logs.sales.fault:
        checks.append(Diagnostic("event", "fail", None, fault))
    for source in _SOURCES:
        if absent := [day for day in inputs.gaps(source).absent if span.holds(day)]:
            detail = f"The {source} log has no file for {_list(absent)}."
            checks.append(Diagnostic("missing_day", "fail", len(absent), detail))
    period = Period(study.start, span.last)
    if empty := [day for day in inputs.gaps("conversions").empty if period.holds(day)]:
        detail = f"Nobody converted on {_list(empty)}; check that the log is whole."
        checks.append(Diagnostic("missing_day", "warn", len(empty), detail))
    if span.last < study.end:
        days = len(period.days())
        detail = f"The period runs until {study.end}; this covers {period}, and may change."
        checks.append(Diagnostic("period", "warn", days, detail))
    if (pre_days := (study.start - span.first).days) < study.pre_days:
        detail = f"The logs hold only {pre_days} of the {study.pre_days} days before the start."
        checks.append(
            Diagnostic("history", grade(True, pre_days < _MIN_PRE_DAYS), pre_days, detail)
        )
    return checks


def _check_feeds(logs: CampaignLogs) -> Diagnostic:
    study, inputs = logs.study, logs.inputs
    bearing = inputs.feeds().bearing_on(
        dict.fromkeys(_SOURCES, logs.span),
        experiment=study.exposure,
        columns=[*study.segments, study.outcome],
        events=logs.sales.selection.event,
    )
    # `missing_day` names the files that are absent.
    found = verdict_on([own for own in bearing if own.fault.kind != ABSENT], inputs.days[-1])
    return Diagnostic("feed_break", found.status, len(found.days), found.detail)


def _list(days: list[date]) -> str:
    runs = periods(days)
    return ", ".join(map(str, runs[:3])) + (" and more days" if len(runs) > 3 else "")


def _check_users(study: CampaignStudy, logs: CampaignLogs) -> list[Diagnostic]:
    users, checks = logs.users, []
    clickers = logs.count("clicked")
    if not clickers + logs.new_clickers:
        detail = f"No click in the period has '{study.exposure}' as its experiment."
        checks.append(Diagnostic("exposure", "fail", 0, detail))
    if (drawn := len(logs.clickers)) < clickers:
        detail = f"The figure rests on a random {drawn:,} of the {clickers:,} clickers."
        checks.append(Diagnostic("sampled", "pass", drawn, detail))
    if logs.new_clickers:
        detail = (
            f"The figure leaves out {logs.new_clickers:,} clickers who had no event "
            "before the start."
        )
        status = grade(logs.new_clickers > 0.1 * clickers, False)
        checks.append(Diagnostic("new_users", status, logs.new_clickers, detail))
    if early := logs.count("clicked_early"):
        detail = (
            f"{early:,} users had clicked it before the start, which may hide part of its effect."
        )
        checks.append(
            Diagnostic("early_clicks", grade(early > 0.05 * clickers, False), early, detail)
        )
    if study.outcome == "revenue" and len(users) and not users["outcome"].any():
        detail = (
            "Nobody has revenue in the period. To count conversions, set `outcome: conversions`."
        )
        checks.append(Diagnostic("revenue", "fail", 0, detail))
    return checks
