"""Measures each day of each source, and keeps the figures until the day's rows change."""

from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from datetime import date, timedelta
from pathlib import Path
from typing import Any

from liftline.common.fingerprint import code_fingerprint, fingerprint
from liftline.common.sql import identifier, literal, literals
from liftline.engine.compute import rows_in_memory
from liftline.engine.workspace import Workspace
from liftline.sources.feeds import ids
from liftline.sources.logs.cleaned import CleanedLog
from liftline.sources.logs.placeholders import may_mean_nobody
from liftline.sources.schema import LOGS, SourceKind
from liftline.store.day_figures import LOOKBACK_DAYS, DayFigures
from liftline.store.relation import Relation, batches

MODELS = ("stg_clicks", "link_sightings")
_MOST_NAMES = 200
"""Experiments and events are counted by name up to this many a day, the commonest first."""

_FEWEST_WITH_A_VALUE, _COMMON = 5, 0.03
"""An attribute's value is counted if this many rows have it, and this share of them."""
_NEVER_JUDGED = ("day", "timestamp", "user_id", "original_revenue")

_SAMENESS = """
    with valued as materialized (
        select day, user_id, event, revenue from ({conversions}) where revenue <> 0
    ),
    by_amount as (select day, count(*) as rows from valued group by day, revenue),
    alike as (select day, user_id, event, revenue, count(*) as rows from valued group by all),
    by_user as (select day, max(rows) as most from alike group by day, user_id),
    amounts as (
        select day, [sum(rows) - max(rows), sum(rows)] as varied_amounts from by_amount group by day
    ),
    users as (
        select day, [count(*) filter (most = 1), count(*)] as unrepeated from by_user group by day
    )
    from amounts join users using (day)
"""

Measured = Iterator[tuple[date, Mapping[str, Any]]]


class Measurer:
    def __init__(
        self,
        workspace: Workspace,
        logs: Mapping[SourceKind, CleanedLog],
        model: Callable[[str], Relation],
    ) -> None:
        self._workspace, self._logs = workspace, logs
        self._shown, self._links = map(model, MODELS)
        self._timezone = workspace.project.settings.timezone
        self._code = code_fingerprint(Path(__file__).parent)
        self._activations = workspace.project.mere_activations
        self.days_measured = 0

    def figures(self, kind: SourceKind) -> dict[date, DayFigures]:
        """Of the days that have rows."""
        log, stored = self._logs[kind], self._workspace.manifest.day_figures
        wanted = {day: self._version(kind, day) for day in log.versions if log.rows(day)}
        known = {day: f for day, f in stored.get(kind, {}).items() if f.version == wanted.get(day)}
        stale = [day for day in wanted if day not in known]
        for days in batches(stale, log.rows, 4 * rows_in_memory(self._workspace.db)):
            found: dict[date, dict[str, Any]] = defaultdict(dict)
            for day, figures in self._measure(kind, days):
                found[day].update(figures)
            known |= {day: DayFigures(version=wanted[day], **found[day]) for day in days}
        self.days_measured += len(stale)
        stored[kind] = dict(sorted(known.items()))
        return stored[kind]

    def _version(self, kind: SourceKind, day: date) -> str:
        versions = [self._logs[kind].version(day)]
        if kind == "clicks":
            versions.append(self._shown.version(day))
        elif kind == "conversions":
            read = (self._logs["clicks"], self._logs["conversions"], self._links)
            versions += [table.version(d) for d in sorted(_with_lookback([day])) for table in read]
            versions += self._activations
        return fingerprint(self._code, self._timezone, versions)

    def _rows(self, kind: SourceKind, days: Collection[date]) -> str:
        """Less the events that only activate: they outnumber the orders, and end with a test."""
        rows = self._logs[kind].select(days)
        if kind != "conversions" or not self._activations:
            return rows
        activates = f"event in {literals(self._activations)} and coalesce(revenue, 0) = 0"
        return f"select * from ({rows}) where ({activates}) is not true"

    def _measure(self, kind: SourceKind, days: Sequence[date]) -> Measured:
        rows = self._rows(kind, days)
        if kind == "spend":
            yield from self._spend(rows)
            return
        yield from self._columns(rows)
        if kind == "clicks":
            yield from self._experiments(rows, self._shown.select(days))
        elif kind == "conversions":
            yield from self._events(rows)
            yield from self._values(rows)
            yield from self._matches(rows, _with_lookback(days))
            yield from self._ids(rows, days)

    def _query(self, query: str) -> Measured:
        """Its first column is the day, and the others are named as figures."""
        result = self._workspace.db.execute(query)
        names = [column[0] for column in result.description[1:]]
        for day, *values in result.fetchall():
            yield day, {n: v for n, v in zip(names, values, strict=True) if v is not None}

    def _hour(self, moment: str) -> str:
        return f"hour(timezone({literal(self._timezone)}, {moment}))"

    def _columns(self, rows: str) -> Measured:
        columns = self._workspace.db.sql(rows).columns
        filled = {
            name: f"{identifier(name)} <> ''"
            for name in columns
            if not name.startswith("_") and name not in _NEVER_JUDGED
        }
        if "_unconverted" in columns:
            # An amount that lacks only its exchange rate is still in the feed.
            filled["revenue"] = "revenue <> 0 or _unconverted is not null"
        counts = "".join(f", count(*) filter ({condition})" for condition in filled.values())
        hours: dict[date, list[int]] = defaultdict(lambda: [0] * 24)
        totals: dict[date, Counter[str]] = defaultdict(Counter)
        # Every zone is whole quarters of an hour from UTC, and to convert each row is slow.
        for day, hour, count, *by_column in self._workspace.db.execute(
            f"""
            select day, {self._hour("min(timestamp)")}, count(*){counts}
            from ({rows}) group by day, floor(epoch(timestamp) / 900)
            """
        ).fetchall():
            hours[day][hour] += count
            totals[day].update(dict(zip(filled, by_column, strict=True)))
        for day, by_hour in hours.items():
            figures = {"hours": by_hour, "filled": dict(+totals[day])}
            yield day, {"rows": sum(by_hour), "users": sum(by_hour), **figures}

    def _experiments(self, clicks: str, shown: str) -> Measured:
        last_hour = self._hour("max(timestamp)")
        yield from self._query(
            _by_name("experiments", clicks, "experiment", f"[count(*), {last_hour}]")
        )
        in_period = f"from ({shown}) where in_period"
        yield from self._query(
            _by_name("declared", in_period, "experiment", "[count(variant), count(*)]")
        )

    def _events(self, conversions: str) -> Measured:
        yield from self._query(_by_name("events", conversions, "event", "count(*)"))
        valued = f"select day, coalesce(event, '') as event, revenue from ({conversions})"
        sizes = "quantile_disc(ln(abs(revenue)), [0.1, 0.5, 0.9])"
        amounts = f"[count(*), count(*) filter (revenue > 0)] || {sizes}"
        yield from self._query(
            _by_name("amounts", f"{valued} where revenue <> 0", "event", amounts)
        )
        yield from self._query(_SAMENESS.format(conversions=conversions))

    def _values(self, conversions: str) -> Measured:
        columns, ours = self._workspace.db.sql(conversions).columns, LOGS["conversions"].columns
        labels = [
            f"{literal(f'`{name}` ')} || {identifier(name)}"
            for name in columns
            if name not in ours and not name.startswith("_")
        ]
        if not labels:
            return
        common = f"""
            with rows as materialized (
                select day, [{", ".join(labels)}] as labels from ({conversions})
            )
            select day, label, count(*) as found
            from (select day, unnest(labels) as label from rows)
            join (select day, count(*) as total from rows group by day) using (day)
            group by day, label, total
            having found >= greatest({_FEWEST_WITH_A_VALUE}, {_COMMON} * total)
        """
        yield from self._query(_by_name("values", common, "label", "any_value(found)"))

    def _matches(self, conversions: str, lookback: Collection[date]) -> Measured:
        """A user's ids are the one on the conversion, and those that a recent login ties to it."""
        recently = f"between buyers.day - {LOOKBACK_DAYS} and buyers.day"
        yield from self._query(
            f"""
            with buyers as materialized (
                select day, user_id, max(timestamp) as latest, bool_or(_date_only) as is_undated,
                    count(*) filter (anonymous_id is null) as rows
                from ({conversions}) group by all
            ),
            links as materialized ({self._links.select(lookback)}),
            ids as materialized (
                select *, user_id as id from buyers
                union all
                select buyers.*, links.anonymous_id from buyers
                join links on links.user_id = buyers.user_id and links.day {recently}
                union all
                select buyers.*, links.user_id from buyers
                join links on links.anonymous_id = buyers.user_id and links.day {recently}
            ),
            seen as materialized (
                select distinct buyers.day, buyers.user_id, clicks.experiment,
                    buyers.day - clicks.day as age,
                    clicks.timestamp <= latest or is_undated as is_in_order
                from ({self._logs["clicks"].select(lookback)}) as clicks
                join ids as buyers on clicks.user_id = buyers.id
                where clicks.day {recently}
            ),
            clicked as (from seen where is_in_order),
            clicked_later as (
                select day, experiment from seen
                group by day, user_id, experiment having not bool_or(is_in_order)
            ),
            early as ({_by_name("early_by_experiment", "from clicked_later", "experiment")}),
            matches as (
                select day, count(*) as matched, count(*) filter (age = 0) as fresh,
                    count(*) filter (age = {LOOKBACK_DAYS}) as ageing
                from (select day, min(age) as age from clicked group by day, user_id) group by day
            ),
            nameless as (
                select day, sum(rows) as nameless
                from (from buyers where rows > 1) anti join seen using (day, user_id)
                where {may_mean_nobody("user_id")} group by day
            ),
            fresh as (
                {_by_name("fresh_by_experiment", "from clicked where age = 0", "experiment")}
            )
            from (
                select day, count(*) as users,
                    [min(length(user_id)), max(length(user_id))] as id_lengths
                from buyers group by day
            )
            left join matches using (day) left join fresh using (day) left join early using (day)
            left join nameless using (day)
            """
        )

    def _ids(self, conversions: str, days: Sequence[date]) -> Measured:
        week = _with_lookback(days)
        clicks, links = self._logs["clicks"], self._links.select(week)
        yield from self._query(ids.spellings(conversions, clicks, links, days))
        yield from self._query(ids.numbering(conversions, self._rows("conversions", week)))

    def _spend(self, rows: str) -> Measured:
        sums = "fsum(columns(lambda c: c = 'cost' or starts_with(c, 'revenue')) order by channel)"
        for day, found in self._query(
            f"select date, count(*) as rows, {sums} from ({rows}) group by 1"
        ):
            totals = {name: total for name, total in found.items() if name != "rows" and total}
            yield day, {"rows": found["rows"], "users": found["rows"], "totals": totals}


def _by_name(figure: str, rows: str, column: str, value: str = "count(*)") -> str:
    """SQL for a map a day, from each of the column's commonest names to an aggregate."""
    return f"""
        select day, map(list(name order by name), list(value order by name)) as {identifier(figure)}
        from (
            select day, {column} as name, {value} as value
            from ({rows}) where {column} is not null group by day, {column}
            qualify row_number() over (partition by day order by count(*) desc, {column})
                <= {_MOST_NAMES}
        )
        group by day
    """


def _with_lookback(days: Collection[date]) -> set[date]:
    return {day - timedelta(back) for day in days for back in range(LOOKBACK_DAYS + 1)}
