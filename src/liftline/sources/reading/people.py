"""Whose a row is."""

from collections.abc import Callable

from liftline.sources.refunds import is_refund
from liftline.sources.schema import NO_USER

Cell = Callable[[str], str]
"""Gives SQL for one of our columns."""


def person(cell: Cell, *, may_name_an_order: bool) -> str:
    """SQL for a row's stored user id. A refund that names its order needs none."""
    ids = [cell("user_id"), cell("anonymous_id")]
    if may_name_an_order:
        refund = is_refund(cell("event"), cell("revenue"))
        ids.append(f"if({cell('conversion_id')} is not null and {refund}, '{NO_USER}', null)")
    return f"coalesce({', '.join(ids)})"


def device(cell: Cell) -> str:
    """SQL for a row's anonymous id, where it also has another."""
    return f"case when {cell('anonymous_id')} <> {cell('user_id')} then {cell('anonymous_id')} end"
