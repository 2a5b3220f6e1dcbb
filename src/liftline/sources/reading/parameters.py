"""Lists of keys and typed values, in which GA4 gives an event's parameters."""

from dataclasses import replace
from typing import Any

from liftline.common.sql import identifier, literal
from liftline.sources.reading.rows import Request, Rows, evaluated_once


def with_parameters(request: Request, rows: Rows) -> Rows:
    """Sets each such list out as its keys and its values' texts, which are quick to search."""
    cells = []
    for name in (name for name, kind in rows.types.items() if kind.endswith("]")):
        if request.wants(name) and (slots := _slots(request, rows, name)):
            text = f"coalesce({', '.join(f'p.value.{identifier(s)}::varchar' for s in slots)})"
            for part, value in (("keys", "p.key::varchar"), ("texts", text)):
                listed = evaluated_once(f"[{value} for p in {identifier(name)}]")
                cells.append(f"{listed} as {_column(name, part)}")
    return replace(rows, sql=f"select *, {', '.join(cells)} from ({rows.sql})") if cells else rows


def parameter(name: str, key: str) -> str:
    return f"{_column(name, 'texts')}[list_position({_column(name, 'keys')}, {literal(key)})]"


def _column(name: str, part: str) -> str:
    return identifier(f"_{part} of {name}")


def _slots(request: Request, rows: Rows, name: str) -> list[str]:
    [entry] = request.db.sql(f"select {identifier(name)}[1] from ({rows.sql})").types
    fields = _fields(entry)
    return list(_fields(fields["value"])) if fields.keys() >= {"key", "value"} else []


def _fields(kind: Any) -> dict[str, Any]:
    return {name.lower(): inner for name, inner in kind.children} if kind.id == "struct" else {}
