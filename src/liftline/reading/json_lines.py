"""JSON Lines. Every line is looked at for its keys, and every value is read as text."""

import json
from pathlib import Path
from typing import Any

from liftline.reading.delimited import scan_csv
from liftline.reading.rows import (
    MAX_NESTING,
    TEXT,
    Rejection,
    Request,
    Rows,
    distinct_names,
    trimmed,
)
from liftline.reading.unpacking import Content, wrong_encoding
from liftline.sql import identifier, literal

_MAX_NESTED_KEYS = 500
"""An object with more keys is a map of data, and stays JSON text."""
_FRAGILE_DECIMAL = literal(r'([^\\:,\[{ ]"\s*:\s*)(-?\d+\.(?:\d*0|\d{7,}))(\s*[,}])')
"""A bare number that a float would not give back as written, such as 1.10 or a GA client id."""
_QUOTED_DECIMAL = literal(r'\1"\2"\3')
_MAX_BRACKETS = 1_000
"""A line with more is checked in Python, since depth is costly to DuckDB's recursive functions."""


def json_rows(request: Request, content: Content) -> Rows:
    path = request.scratch / "tidy"
    broken = _number_lines(request, content, path)
    lines = f"select c0::bigint as _line, c1 as text from {scan_csv(path, 2, chr(1), '')}"
    shapes = request.db.execute(
        f"""select case when json_valid(text) then json_structure(text) end as shape,
            count(*), min(_line) as first, list(_line) filter (shape is null)
        from ({lines}) group by shape order by first"""
    ).fetchall()
    structure: Any = {}
    for shape, _, line, invalid in shapes:
        broken += invalid or ()
        structure = _merged(structure, _parsed(request, shape or "{}", line))
        request.check_width(len(structure), line)
    fields = {name: _declared(shape) for name, shape in structure.items() if name} or {"-": TEXT}
    columns = dict(zip(distinct_names(fields), fields.values(), strict=True))
    return Rows(
        f"""select _line, {_selection(columns)} from (
            select _line, json_transform(
                regexp_replace(text, {_FRAGILE_DECIMAL}, {_QUOTED_DECIMAL}, 'g'),
                {literal(json.dumps(fields))}
            ) as record
            from ({lines}) where json_valid(text)
        )""",
        {name: _type(shape) for name, shape in columns.items()},
        sum(count for shape, count, *_ in shapes if shape),
        is_sparse=True,
        malformed=tuple(Rejection(line, "not a whole JSON object") for line in sorted(broken)),
    )


def _number_lines(request: Request, content: Content, path: Path) -> list[int]:
    """Copies the lines that look like objects, behind their numbers, and returns the others'."""
    broken = []
    try:
        with (
            content.path.open(encoding="utf-8-sig", newline="\n") as stream,
            path.open("w", encoding="utf-8", newline="") as out,
        ):
            for line, padded in enumerate(stream, 1):
                text = padded.strip()
                if text.startswith("{") and "\x01" not in text and "\r" not in text:
                    if (
                        len(text) > _MAX_BRACKETS
                        and text.count("{") + text.count("[") > _MAX_BRACKETS
                    ):
                        _parsed(request, text, line)
                    out.write(f"{line}\x01{text}\n")
                elif text:
                    broken.append(line)
    except UnicodeError as error:
        raise wrong_encoding(request, content.path) from error
    return broken


def _parsed(request: Request, text: str, line: int) -> Any:
    try:
        value = json.loads(text)
        if _depth(value) <= MAX_NESTING:
            return value
    except ValueError:
        return {}
    except RecursionError:
        pass
    raise request.refusal(f"nested deeper than the limit of {MAX_NESTING} levels", line)


def _depth(value: Any) -> int:
    if not isinstance(value, dict | list):
        return 0
    return 1 + max(map(_depth, value.values() if isinstance(value, dict) else value), default=0)


def _merged(known: Any, shape: Any) -> Any:
    """A shape that holds both. Where an object and a value meet, the object wins."""
    if isinstance(known, dict) and isinstance(shape, dict):
        known.update({name: _merged(known.get(name), inner) for name, inner in shape.items()})
    elif isinstance(known, list) and isinstance(shape, list):
        return [_merged(known[0], shape[0])]
    return known if isinstance(known, dict | list) else shape


def _declared(shape: Any) -> Any:
    """The structure for json_transform, with text at every leaf."""
    if isinstance(shape, list):
        return [_declared(shape[0])]
    if not isinstance(shape, dict):
        return TEXT
    # A struct's fields must differ by more than case.
    names = {name.lower(): name for name in reversed(shape) if name}.values()
    if not 0 < len(names) <= _MAX_NESTED_KEYS:
        return "JSON"
    return {name: _declared(shape[name]) for name in names}


def _type(shape: Any) -> str:
    if shape == TEXT:
        return TEXT
    return "STRUCT[]" if isinstance(shape, list) else "STRUCT"


def _selection(columns: dict[str, Any]) -> str:
    cells = []
    for place, (name, shape) in enumerate(columns.items(), 1):
        cell = f"struct_extract_at(record, {place})"
        cells.append(f"{trimmed(cell) if shape == TEXT else cell} as {identifier(name)}")
    return ", ".join(cells)
