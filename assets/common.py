"""What all of Liftline's assets share."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import date, timedelta
from importlib.metadata import version
from typing import Any

import dagster as dg

from liftline.models.seeds import SEEDS
from liftline.project import Problem
from liftline.tables import Column

_RETRIES = dg.RetryPolicy(max_retries=2, delay=2, backoff=dg.Backoff.EXPONENTIAL)
_PROBLEMS_SHOWN = 20

Events = Iterator[dg.MaterializeResult[None] | dg.AssetCheckResult]

PARTITION_ROWS = "dagster/partition_row_count"

DAYS_RECORDED = 62
"""How many days a catch-up marks in Dagster, at an event for each asset and day."""

FRESH_DAILY = dg.FreshnessPolicy.time_window(
    fail_window=timedelta(hours=36), warn_window=timedelta(hours=26)
)


def key(name: str) -> dg.AssetKey:
    """The asset that stands for a table. Tables made from settings share one."""
    return dg.AssetKey(["liftline", "settings" if name in SEEDS else name])


@dataclass(frozen=True)
class AssetFactory:
    """Partitions every asset by day, so that Dagster launches any range of days as one run.

    To materialise a day is to bring the asset up to date through it.
    """

    partitions: dg.PartitionsDefinition[str]

    def __call__(
        self,
        name: str,
        *,
        group: str,
        after: Iterable[str] = (),
        checks: Mapping[str, str] | None = None,
        **options: Any,
    ) -> Callable[[Callable[..., Any]], dg.AssetsDefinition]:
        """A decorator. `checks` gives each check's description by its name."""
        decorator: Callable[[Callable[..., Any]], dg.AssetsDefinition] = dg.asset(
            key=key(name),
            group_name=f"liftline_{group}",
            deps=sorted({key(upstream) for upstream in after}, key=str),
            check_specs=[
                dg.AssetCheckSpec(check, asset=key(name), description=description)
                for check, description in (checks or {}).items()
            ],
            partitions_def=self.partitions,
            backfill_policy=dg.BackfillPolicy.single_run(),
            retry_policy=_RETRIES,
            **{"code_version": version("liftline"), "kinds": {"duckdb"}, **options},
        )
        return decorator


def column_schema(columns: Mapping[str, Column]) -> dict[str, object]:
    described = [dg.TableColumn(name, c.type, c.description) for name, c in columns.items()]
    return {"dagster/column_schema": dg.TableSchema(described)} if described else {}


def record_by_day(
    context: dg.AssetExecutionContext, figures: Callable[[date], Mapping[str, int | float]]
) -> None:
    """A result's own metadata would be copied to every day of a range."""
    for day in context.partition_keys:
        context.add_asset_metadata(dict(figures(date.fromisoformat(day))), partition_key=day)


def problems_check(name: str, problems: Sequence[Problem]) -> dg.AssetCheckResult:
    """Red, but not blocking: the rest is still published."""
    return findings_check(name, [problem.message for problem in problems])


def findings_check(
    name: str, failures: Sequence[str], warnings: Sequence[str] = ()
) -> dg.AssetCheckResult:
    findings = [*failures, *warnings]
    return dg.AssetCheckResult(
        check_name=name,
        passed=not findings,
        severity=dg.AssetCheckSeverity.WARN
        if warnings and not failures
        else dg.AssetCheckSeverity.ERROR,
        metadata={
            "failures": len(failures),
            "details": dg.MetadataValue.text("\n".join(findings[:_PROBLEMS_SHOWN])),
        },
    )
