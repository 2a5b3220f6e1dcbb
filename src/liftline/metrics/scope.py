"""Which conversions count, and what each is worth."""

from typing import Self

from liftline.common.conditions import ConditionText, parse_condition
from liftline.common.settings import Names, Settings
from liftline.metrics.names import names_money
from liftline.metrics.readings import Reading


class Selection(Settings):
    event: Names = ()
    """The values of `event` that count. Without any: all or, for money, those of `conversion`."""
    where: ConditionText | None = None
    """A SQL condition over a conversion's columns."""

    @property
    def is_chosen(self) -> bool:
        return bool(self.event or self.where)

    @property
    def mentions(self) -> list[str]:
        """The columns that `where` uses."""
        return [name for name, _ in parse_condition(self.where).mentions] if self.where else []

    def within(self, outer: "Selection") -> Self:
        """With the other's events unless it has its own, and under both conditions."""
        conditions = list(dict.fromkeys(filter(None, (self.where, outer.where))))
        if len(conditions) > 1:
            conditions = [f"({condition}\n)" for condition in conditions]
        where = " and ".join(conditions) or None
        return self.model_copy(update={"event": self.event or outer.event, "where": where})


class Scope(Selection):
    value: str | None = None
    """The column to add up in place of `revenue`. Conversions with a blank in it do not count."""
    money: bool | None = None
    """Whether `value` is money in its row's currency. By default, as its name suggests."""
    less_refunds: bool = False
    """Whether a sum also takes off refunds that are logged under another event."""

    @classmethod
    def scoped_as(cls, other: "Scope") -> Self:
        return cls(**{name: getattr(other, name) for name in Scope.model_fields})

    @property
    def column(self) -> str | None:
        """`value`, unless that is the revenue."""
        return self.value if self.value and self.value.lower() != "revenue" else None

    @property
    def columns(self) -> list[str]:
        """All that it uses."""
        return [*self.mentions, *filter(None, [self.column])]

    @property
    def asks_of_revenue(self) -> bool:
        """Whether `where` does."""
        return "revenue" in map(str.lower, self.mentions)

    @property
    def is_money(self) -> bool | None:
        """None if nothing says."""
        return names_money(self.column or "revenue") if self.money is None else self.money

    @property
    def reading(self) -> Reading | None:
        if self.column:
            return Reading(self.where, self.column, self.is_money)
        return Reading(self.where, None) if self.where else None
