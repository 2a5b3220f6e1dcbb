"""Reads metrics' conditions and value columns from each conversion."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial

from liftline.common.settings import nearest
from liftline.common.sql import identifier, literal, with_value
from liftline.common.wording import listed
from liftline.metrics.readings import TIME, Note, Reading
from liftline.sources.reading import attribute_column, numbers
from liftline.sources.reading.conditions import Column, Condition, as_number
from liftline.sources.reading.conventions import Conventions
from liftline.sources.reading.rows import key
from liftline.sources.schema import LOGS, stored_types

_OURS = LOGS["conversions"].columns


@dataclass(frozen=True)
class Reader:
    """`columns` are those that any of the conversions' files has."""

    readings: Sequence[Reading]
    columns: Collection[str]
    timezone: str
    currency: str | None = None
    decimal: numbers.Decimal | None = None
    """The mark, if the source's settings give it."""

    def added_to(self, rows: str, items: str | None = None) -> str:
        """Adds `_readings`, with a field for each. `items` are the rows of itemised orders."""
        if not self.readings:
            return rows
        attributes = sorted({attribute for r in self.readings for attribute in self._attributes(r)})
        has_items = bool(items and attributes)
        fields = ", ".join(f"{r.key}: {self._of_order(r, has_items)}" for r in self.readings)
        if not has_items:
            return f"select *, {{{fields}}} as _readings from ({rows})"
        cells = ", ".join(f"{name} := {name}" for name in map(identifier, attributes))
        # `_price` is given where an item is in another currency than its order, or was taken back.
        price, scale = "coalesce(_price, revenue)", "coalesce(_price / nullif(revenue, 0), 1)"
        return f"""
            select orders.*, {{{fields}}} as _readings from ({rows}) as orders
            left join (
                select (conversion_id, user_id, event, timestamp) as _order,
                    list(
                        struct_pack(_price := {price}, _scale := {scale}, {cells})
                        order by _file, _line
                    ) as _items,
                    sum(try_cast({price} as decimal(28, 9))) as _total
                from ({items}) group by _order having bool_or(_fate = 'item')
            ) on (conversion_id, user_id, event, timestamp) is not distinct from _order"""

    def unknown_columns(self, readings: Iterable[Reading]) -> Iterator[str]:
        """A message for each column that no file has."""
        known = [
            *_OURS,
            *(name for name in self.columns if name not in stored_types("conversions")),
        ]
        for name in dict.fromkeys(name for reading in readings for name in _names(reading)):
            if self.columns and key(name) not in _OURS and self._attribute(name) is None:
                yield (
                    f"a metric uses the column '{name}', which the conversions lack; "
                    f"the nearest is '{nearest(name, known)}', and they have {listed(known, 30)}"
                )

    def _attribute(self, name: str) -> str | None:
        column = attribute_column(name, "conversions")
        return column if key(name) not in _OURS and column in self.columns else None

    def _attributes(self, reading: Reading) -> list[str]:
        return list(filter(None, map(self._attribute, _names(reading))))

    def _column(self, name: str, owner: str = "") -> str:
        if key(name) == TIME:
            return f"timezone({literal(self.timezone)}, timestamp)"
        if attribute := self._attribute(name):
            return owner + identifier(attribute)
        return identifier(key(name)) if key(name) in _OURS else "null::varchar"

    def _of_order(self, reading: Reading, has_items: bool) -> str:
        """An order matches if an item does, and its amount is that of the items that do."""
        whole = self._of_row(reading, self._column, "1")
        if not has_items or not self._attributes(reading):
            return whole
        share = "coalesce(_item._price / nullif(_total, 0), 1 / len(_items))"
        item = self._of_row(reading, partial(self._column, owner="_item."), share, "_item._scale")
        totals = {"matches": "bool_or", "is_undecided": "bool_or", "amount": "sum", "note": "max"}
        fields = ", ".join(
            f"{name}: list_{total}([_part.{name} for _part in _parts])"
            for name, total in totals.items()
        )
        itemised = with_value(f"[{item} for _item in _items]", "_parts", f"{{{fields}}}")
        return f"if(_items is null, {whole}, {itemised})"

    def _of_row(self, reading: Reading, column: Column, share: str, scale: str = "1") -> str:
        matches, is_undecided = "true", "false"
        if reading.where:
            condition = Condition(reading.where)
            matches = condition.sql(column)
            if "revenue" in map(key, condition.names):
                # A row without a rate must reach the metric, which is then NULL with that reason.
                matches += " or coalesce(revenue is null and original_revenue <> 0, false)"
            lacks = (_is_not_the_orders(name, column) for name in condition.names)
            is_undecided = f"_is_refund and ({' or '.join(lacks) or 'false'})"
        amount, note = self._amount(reading, column, scale) if reading.column else (share, "0")
        return with_value(
            f"[{matches}, {is_undecided}]",
            "_verdicts",
            f"""{{matches: _verdicts[1], is_undecided: _verdicts[2],
                amount: if(list_bool_or(_verdicts), {amount}, null)::double,
                note: if(list_bool_or(_verdicts), {note}, 0)::utinyint}}""",
        )

    def _amount(self, reading: Reading, column: Column, scale: str) -> tuple[str, str]:
        """With its `Note`. `scale` turns an item's money into its order's."""
        assert reading.column
        if key(reading.column) == TIME:
            return "epoch(timestamp)", f"if(_date_only, {Note.BARE_DATE:d}, 0)"
        text = f"nullif({column(reading.column)}::varchar, '')"
        is_written = key(reading.column) not in _OURS
        decimal = self.decimal if is_written else "point"
        number = Conventions(decimal, None, None).number(text) if decimal else as_number(text)
        notes = {f"{numbers.is_missing(text)}": Note.NONE, f"{number} is null": Note.NOT_A_NUMBER}
        if reading.is_money:
            notes[f"{self._rate} is null"] = Note.UNCONVERTED
            rate = f"{self._rate} * {scale}" if is_written else self._rate
            signed = "if(_is_refund, -abs(_number), _number)"
            number = with_value(number, "_number", f"{signed} * {rate}")
        elif reading.is_money is None and self.currency:
            notes[f"coalesce({self._rate} not in (0, 1), true)"] = Note.FOREIGN
        if not decimal:
            digits = numbers.bare_digits(text)
            notes[f"not regexp_matches({text}, '[.,]\\d{{3}}|,')"] = Note.NONE
            notes[numbers.fits_either(digits)] = Note.EITHER_MARK
            is_comma = f"{numbers.fits(digits, 'comma')} and not {numbers.fits(digits, 'point')}"
            notes[is_comma] = Note.DECIMAL_COMMA
        cases = " ".join(f"when {holds} then {note:d}" for holds, note in notes.items())
        return number, f"case {cases} else 0 end"

    @property
    def _rate(self) -> str:
        """The one that the row's revenue was converted at; 0 for an order that was refunded."""
        is_ours = f"coalesce(upper(currency) = {literal(self.currency or '')}, true)"
        return f"if(original_revenue <> 0, revenue / original_revenue, if({is_ours}, 1, null))"


def _names(reading: Reading) -> list[str]:
    names = Condition(reading.where).names if reading.where else []
    return [*names, *filter(None, [reading.column])]


def _is_not_the_orders(name: str, column: Column) -> str:
    """SQL for whether a refund's value in this column says nothing of its order."""
    is_own = key(name) in ("event", "revenue", "original_revenue") or "status" in key(name)
    return "true" if is_own else f"{column(name)} is null"
