"""JSON Lines. Every line is looked at for its keys, and every value is read as text."""

import json
import re
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from functools import reduce
from pathlib import Path
from typing import Any

import duckdb

from liftline.common.sql import identifier, literal, literals
from liftline.sources.reading.delimited import scan_csv
from liftline.sources.reading.rows import (
    MAX_NESTING,
    TEXT,
    Rejection,
    Request,
    Rows,
    distinct_names,
    evaluated_once,
)
from liftline.sources.reading.unpacking import Content, wrong_encoding

_NESTED_KEYS = range(1, 501)
"""An object with more keys is a map of data, and stays JSON text."""
_FRAGILE_DECIMAL = literal(r'([^\\:,\[{ ]"\s*:\s*)(-?\d+\.(?:\d*0|\d{7,}))(\s*[,}])')
"""A bare number that a float would not give back as written, such as 1.10 or a GA client id."""
_MAY_BE_FRAGILE = literal(r"\.(\d*0|\d{7,})\s*[,}]")
_QUOTED_DECIMAL = literal(r'\1"\2"\3')
_MAX_CLASHES = 100
_SAMPLED_LINES = 200
_LOOKS_LIKE_AN_OBJECT = r"regexp_matches(text, '^\s*\{')"
_SLOTS = dict.fromkeys(("string_value", "int_value", "float_value", "double_value"), TEXT)


def json_rows(request: Request, content: Content) -> Rows:
    """DuckDB reads the lines where they lie, unless one is not for its reader of text."""
    with suppress(duckdb.InvalidInputException, duckdb.NotImplementedException):
        scan = scan_csv(content.path, 1, "\x01", "")
        lines = f"(select row_number() over () as _line, c0 as text from {scan})"
        return _rows(request, lines, [])
    path = request.scratch / "tidy"
    broken = _number_lines(request, content, path)
    lines = f"(select c0::bigint as _line, c1 as text from {scan_csv(path, 2, chr(1), '')})"
    return _rows(request, lines, broken)


def _rows(request: Request, lines: str, broken: list[int]) -> Rows:
    structure, count, invalid = _survey(request, lines)
    text, structure = _in_one_case(request, structure)
    fields = {name: _declared(shape) for name, shape in structure.items() if name} or {"-": TEXT}
    names = dict(zip(fields, distinct_names(fields), strict=True))
    read = {n: shape for n, shape in fields.items() if shape == TEXT or request.wants(n)}
    places = {name: f"struct_extract_at(record, {place})" for place, name in enumerate(read, 1)}
    cells = (f"{places.get(name, 'null')} as {identifier(names[name])}" for name in fields)
    exact = f"""if(regexp_matches(text, {_MAY_BE_FRAGILE}),
        regexp_replace({text}, {_FRAGILE_DECIMAL}, {_QUOTED_DECIMAL}, 'g'), {text})"""
    record = f"json_transform({exact}, {literal(json.dumps(read or {'-': TEXT}))})"
    is_object = f"{_LOOKS_LIKE_AN_OBJECT} and json_valid(text)" if invalid else "text is not null"
    rejected = sorted([*broken, *(line for line, is_blank in invalid if not is_blank)])
    return Rows(
        f"""select _line, {", ".join(cells)} from (
            select _line, {evaluated_once(record)} as record from {lines} where {is_object}
        )""",
        {names[name]: _type(shape) for name, shape in fields.items()},
        count,
        is_sparse=True,
        malformed=tuple(Rejection(line, "not a whole JSON object") for line in rejected),
    )


def _survey(request: Request, lines: str) -> tuple[dict[str, Any], int, list[tuple[int, bool]]]:
    """The keys of all lines, the number of objects, and the other lines with whether each is blank.

    Only a line with a new set of keys is parsed here. Those of nested values count where the
    settings name the column, and in a list they are the first entry's.
    """
    structure: dict[str, Any] = {}
    samples = request.db.execute(f"from {lines} where text is not null limit {_SAMPLED_LINES}")
    found, watched = samples.fetchall(), None
    while True:
        for line, text, *_ in found:
            _merged(structure, _outline(_parsed(request, text, line)))
            request.check_width(len(structure), line)
        wanted = {name: shape for name, shape in structure.items() if request.wants(name)}
        if watched == (watched := literals(_containers(wanted, "$"))):
            break
        groups = request.db.execute(
            f"""
            select min(_line) as first, arg_min(text, _line), count(*) filter (keys is not null),
                list(if(keys is null, (_line, not regexp_matches(text, '\\S')), null))
                    filter (keys is null)
            from (
                select *, try(if({_LOOKS_LIKE_AN_OBJECT}, hash(json_keys(text, {watched})), null))
                    as keys
                from {lines} where text is not null
            )
            group by keys order by first
            """
        ).fetchall()
        found = [group for group in groups if group[2]]
    invalid = [line for group in groups for line in group[3] or ()]
    return structure, sum(group[2] for group in groups), invalid


def _containers(shape: Any, path: str) -> Iterator[str]:
    """The paths at which there is an object, or may yet be one."""
    if isinstance(shape, list):
        yield from _containers(shape[0], f"{path}[0]")
    elif shape != TEXT:
        yield path
        for name, inner in shape.items() if len(shape or ()) in _NESTED_KEYS else ():
            if re.fullmatch(r"[\w -]+", name):
                yield from _containers(inner, f'{path}."{name}"')


def _outline(value: Any) -> Any:
    """Its keys, with text at every leaf that is not null, and one entry in every list."""
    if isinstance(value, list):
        return [reduce(_merged, map(_outline, value), None)]
    if not isinstance(value, dict):
        return None if value is None else TEXT
    # GA4 fills one of these for each parameter, and may leave out the rest.
    slots = {} if _SLOTS.keys().isdisjoint(value) else _SLOTS
    return {name: _outline(inner) for name, inner in value.items()} | slots


def _in_one_case(request: Request, structure: dict[str, Any]) -> tuple[str, dict[str, Any]]:
    """SQL for a line in which keys that differ only in case are one key, and its structure."""
    clashes = sorted(set(_clashes(structure)))
    if len(clashes) > _MAX_CLASHES:
        raise request.refusal(f"over {_MAX_CLASHES} keys come in several letter cases")
    text, outline = "text", json.dumps(structure)
    for name in clashes:
        pattern, lower = rf'(?i)"{re.escape(name)}"\s*:', f'"{name}":'
        text = f"regexp_replace({text}, {literal(pattern)}, {literal(lower)}, 'g')"
        outline = re.sub(pattern, lower, outline)
    return text, json.loads(outline, object_pairs_hook=_merged_pairs)


def _clashes(shape: Any) -> Iterator[str]:
    if isinstance(shape, list):
        yield from _clashes(shape[0])
    elif isinstance(shape, dict):
        names = Counter(name.lower() for name in shape if re.fullmatch(r"(?a)[\w -]+", name))
        yield from (name for name, spellings in names.items() if spellings > 1)
        for inner in shape.values():
            yield from _clashes(inner)


def _merged_pairs(pairs: list[tuple[str, Any]]) -> Any:
    return reduce(_merged, ({name: shape} for name, shape in pairs), {})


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
            return value if isinstance(value, dict) else {}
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
    return known if isinstance(known, dict | list) or shape is None else shape


def _declared(shape: Any) -> Any:
    """The structure for json_transform, with text at every leaf."""
    if isinstance(shape, list):
        return [_declared(shape[0])]
    if not isinstance(shape, dict):
        return TEXT
    # A struct's fields must differ by more than case.
    names = {name.lower(): name for name in reversed(shape) if name}.values()
    if len(names) not in _NESTED_KEYS:
        return "JSON"
    return {name: _declared(shape[name]) for name in names}


def _type(shape: Any) -> str:
    if shape == TEXT:
        return TEXT
    return "STRUCT[]" if isinstance(shape, list) else "STRUCT"
