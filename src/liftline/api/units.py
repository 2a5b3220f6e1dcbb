"""Errors by unit, for a table with one row a user."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from liftline.api.data import column
from liftline.common.errors import InputError
from liftline.common.sql import Connection
from liftline.engine.models.units import as_unit
from liftline.stats.arrays import Floats, Ints
from liftline.stats.mixed_units import Mixing
from liftline.stats.unit_errors import UnitErrors


@dataclass(frozen=True)
class UnitTotals:
    """One entry for each variant of each unit."""

    arm: Ints
    users: Floats
    totals: dict[str, Floats]

    @classmethod
    def read(
        cls, db: Connection, unit: str, variant: str, names: list[str], columns: Sequence[str]
    ) -> "UnitTotals":
        """From the view `data`, whose variants have these `names`."""
        key, arm = column(db, "data", unit), column(db, "data", variant)
        sums = ", ".join(
            f"sum({column(db, 'data', name)}::double) as total_{number}"
            for number, name in enumerate(columns)
        )
        # Spellings are compared once for each unit, and not for each of its users.
        rows = db.sql(
            f"""
            with as_spelt as (
                select {as_unit(key)} as unit, list_position(?, {arm}::varchar) - 1 as arm,
                    count(*)::double as users, {sums}
                from data group by {key}, {arm}
            )
            select unit is null, dense_rank() over (order by unit), arm,
                sum(columns(* exclude (unit, arm)))
            from as_spelt where arm >= 0 group by unit, arm order by 2, 3
            """,
            params=[names],
        ).to_arrow_table()
        blank, number, arms, users, *totals = (part.to_numpy() for part in rows.columns)
        if blank.any():
            raise InputError(
                f"the column '{unit}' is blank for {users[blank].sum():,.0f} of the users; "
                "give them a unit, or leave them out"
            )
        refuse_mixed_units(unit, Mixing.of(number, users))
        return cls(arms.astype(np.int64), users, dict(zip(columns, totals, strict=True)))

    def errors(self, series: Sequence[str]) -> UnitErrors:
        totals = np.column_stack([self.totals[name] for name in series])
        return UnitErrors.of_totals(self.arm, self.users, totals, int(self.arm.max()) + 1)


def refuse_mixed_units(unit: str, mixing: Mixing) -> None:
    if mixing.is_broken:
        raise InputError(
            f"{mixing.mixed:,} of the {mixing.units:,} values of '{unit}' have users in more than "
            "one variant, so it is not what was randomised"
        )
