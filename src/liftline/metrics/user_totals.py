"""A metric's value for each user as SQL, so that it can be a view and cost a run nothing.

It restates `Sample.matching` and `Measure.rows`. The tests of `user_metrics` hold the two equal.
"""

from collections.abc import Sequence
from dataclasses import dataclass

from liftline.common.sql import literals
from liftline.metrics.measures import Measure
from liftline.metrics.metric import Metric
from liftline.metrics.names import NAMES_A_CART, names_a_sale
from liftline.metrics.readings import REST_OF_THE_DAY, TIME_READING, Note, Reading
from liftline.sources.refunds import IS_REFUND

_USER = "experiment, user_id, unit"
_REFUND = f"({IS_REFUND} or unconverted_sign < 0)"


@dataclass(frozen=True)
class UserTotals:
    metric: Metric
    window: int
    readings: Sequence[Reading]
    """The experiment's, in the order in which they are stored."""
    value_per_conversion: float | None

    def sql(self, events: str) -> str:
        """`experiment`, `user_id`, `unit` and `total`, from rows of `attributed_conversions`."""
        (measure,) = self.metric.measures
        rows = f"select * from ({events}) where {self._in_window}"
        if len(measure.parts) > 1:
            return self._in_order(rows, measure.parts)
        (part,) = measure.parts
        return f"""
            select {_USER}, ({part.total_sql})::double as total from (
                select *, {self._value(part)} as value, {self._matches(part)} as counts
                from ({rows})
            ) where counts group by all
        """

    @property
    def _in_window(self) -> str:
        metric = self.metric
        last = self.window if metric.within_days is None else metric.within_days
        if metric.is_same_day:
            return "elapsed_days >= 0 and lag <= 0"
        return f"elapsed_days between {metric.after_days}::double and {last}::double"

    def _read(self, reading: Reading) -> str:
        return f"readings[{self.readings.index(reading) + 1}]"

    def _value(self, measure: Measure) -> str:
        value = "revenue"
        if usual := self.value_per_conversion:
            value = f"coalesce(revenue, if({_REFUND}, -1, 1) * {usual}::double)"
        if measure.reading is None:
            return value
        amount = f"nullif({self._read(measure.reading)}.amount, 'nan')"
        return amount if measure.column else f"{amount} * {value}"

    def _matches(self, measure: Measure) -> str:
        rows = _is_among(measure.event) if measure.event else "true"
        if not measure.reads_values or not (measure.event or measure.is_money):
            own = [name for name in measure.event if not names_a_sale(name)]
            rows = f"({rows} and (not {_REFUND} or {_is_among(own)}))"
        read = self._read(measure.reading) if measure.reading else None
        matches = f"{read}.matches" if read else "true"
        selected = f"{rows} and {matches}"
        if measure.reads_values and measure.less_refunds:
            refund = f"{_REFUND} and not {NAMES_A_CART}"
            if read:
                of_order = f"if({rows} and not {_REFUND}, {matches}, null)"
                so_far = f"partition by {_USER} order by elapsed_days"
                last_order = f"last_value({of_order} ignore nulls) over ({so_far})"
                matches = f"({matches} or {read}.is_undecided and {last_order})"
            selected = f"{selected} or {refund} and {matches}"
        return f"({selected})" + f" and {self._value(measure)} is not null" * bool(measure.value)

    def _in_order(self, rows: str, steps: Sequence[Measure]) -> str:
        """Each step takes the earliest event, not yet used, that is no earlier than the last."""
        time = self._read(TIME_READING)
        latest = f"{time}.amount + if({time}.note = {Note.BARE_DATE:d}, {REST_OF_THE_DAY}, 0)"
        start = "'-inf'::double as since, []::bigint[] as used"
        reached = f"select distinct {_USER}, {start} from steps"
        for step in steps:
            reached = f"""
                select steps.experiment, steps.user_id, steps.unit,
                    greatest(since, min({time}.amount)) as since,
                    list_append(used, arg_min(number, {time}.amount)) as used
                from steps join ({reached}) as reached
                    on steps.experiment = reached.experiment and steps.user_id = reached.user_id
                    and steps.unit is not distinct from reached.unit
                where {self._matches(step)} and {latest} >= since and number not in used
                group by steps.experiment, steps.user_id, steps.unit, reached.since, reached.used
            """
        return f"""
            with steps as materialized (select *, row_number() over () as number from ({rows}))
            select {_USER}, 1::double as total from ({reached})
        """


def may_count(metric: Metric) -> str:
    """SQL that holds for every event that bears on the metric, and perhaps for others."""
    parts = [part for measure in metric.measures for part in measure.parts]
    if not all(part.event for part in parts):
        return "true"
    named = _is_among(sorted({name for part in parts for name in part.event}))
    return f"({named} or {_REFUND})" if any(part.less_refunds for part in parts) else named


def _is_among(events: Sequence[str]) -> str:
    return f"coalesce(list_contains({literals(events)}::varchar[], event), false)"
