"""Writes docs/settings.md and docs/tables.md from the code's own declarations: `make docs`."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from liftline.common.tables import Table
from liftline.project.features import FEATURES
from liftline.project.schema import json_schemas
from liftline.publish.user_metrics import USER_METRICS
from liftline.publish.warehouse import TABLES
from liftline.sources.schema import LOGS

DOCS = Path(__file__).parent.parent / "docs"

SETTINGS_INTRODUCTION = """\
# Settings

<!-- Written by `make docs` from the settings' declarations. -->

A project is a folder with `liftline.yaml`, and one file for each subject in `experiments/`,
`studies/` and `budgets/`. A subject's name is its file's name. Paths are relative to the project.

- Names and levels are text exactly as typed: `on`, `no`, `1.10` and `007` are not retyped.
- An unknown or repeated key is an error. Quote a `{date}` path inside YAML braces.
- A file may be up to 8 MB, with a million values in 20 levels.
- `liftline init` writes JSON Schemas to `schemas/`, which give an editor completion and checks.
"""

TABLES_INTRODUCTION = """\
# Tables

<!-- Written by `make docs` from the tables' declarations. -->

Open `warehouse.duckdb` read-only in any DuckDB client from 1.0 on, at any time. Its views need
1.1. Reconnect to see a newer run.

- A result row uses only events up to the end of its `as_of` day. Reprocessing restates it, and
  `decision_log` keeps what was said at the time.
- Experiments have rows for every day. Studies, budgets and click weights have rows for the latest
  day that any run has reached.
- Rows are in no promised order.
- Rates and lifts are fractions. What cannot be computed is NULL, with a reason.
- Result tables are self-contained. The logs are views of the store's files, by absolute path: they
  stay valid for `grace_hours` after a newer run, and the next run mends them after a move.
"""

Schema = dict[str, Any]


def row(*cells: object) -> str:
    texts = (" ".join(str(cell).split()).replace("|", "\\|") for cell in cells)
    return f"| {' | '.join(texts)} |"


def kind(schema: Schema) -> str:
    if "$ref" in schema:
        name = schema["$ref"].rsplit("/", 1)[1]
        return f"[{name}](#{name.lower()})"
    if "anyOf" in schema:
        kinds = [kind(option) for option in schema["anyOf"] if option.get("type") != "null"]
        return " or ".join(dict.fromkeys(kinds))
    if "enum" in schema or "const" in schema:
        return ", ".join(f"`{value}`" for value in schema.get("enum") or [schema["const"]])
    if "items" in schema:
        return f"list of {kind(schema['items'])}"
    if isinstance(schema.get("additionalProperties"), dict):
        return f"map to {kind(schema['additionalProperties'])}"
    names = {"string": "text", "array": "list", "object": "map"}
    return schema.get("format") or names.get(schema.get("type"), schema.get("type", "any"))


def default(name: str, block: Schema) -> str:
    value = block["properties"][name].get("default")
    if name in block.get("required", ()):
        return "required"
    return "" if value in (None, "", []) or isinstance(value, dict) else f"`{json.dumps(value)}`"


def block_lines(heading: str, block: Schema) -> Iterator[str]:
    yield from (heading, "")
    if "description" in block:
        yield from (block["description"], "")
    if "properties" not in block:
        yield from (f"One of: {kind(block)}.", "")
        return
    yield from (row("Key", "Value", "Default", "Meaning"), "|---|---|---|---|")
    for name, field in block["properties"].items():
        yield row(f"`{name}`", kind(field), default(name, block), field.get("description", ""))
    yield ""


def settings_page() -> Iterator[str]:
    yield SETTINGS_INTRODUCTION
    described = set()
    for name, schema in json_schemas().items():
        file = "liftline.yaml" if name == "liftline" else f"{name}/NAME.yaml"
        yield from block_lines(f"## {file}", schema)
        for title, block in schema.get("$defs", {}).items():
            if title not in described:
                described.add(title)
                yield from block_lines(f"### {title}", block)


def table_lines(table: Table) -> Iterator[str]:
    yield from (f"### {table.name}", "", table.description, "")
    yield from (row("Column", "Type", "Meaning"), "|---|---|---|")
    yield from (row(f"`{name}`", *column) for name, column in table.columns.items())
    yield ""


def tables_page() -> Iterator[str]:
    sections: dict[str, list[Table]] = {}
    for analysis in (analysis for feature in FEATURES for analysis in feature.analyses()):
        title = (analysis.folder or "click weights").capitalize()
        sections.setdefault(title, []).extend(analysis.tables)
    results = {table for tables in sections.values() for table in tables}
    sections["Logs and runs"] = [*LOGS.values(), *(t for t in TABLES if t not in results)]
    sections["Experiments"].append(USER_METRICS)
    yield from (TABLES_INTRODUCTION, row("About", "Tables"), "|---|---|")
    for title, tables in sections.items():
        yield row(title, ", ".join(f"[{t.name}](#{t.name})" for t in dict.fromkeys(tables)))
    yield ""
    for title, tables in sections.items():
        yield from (f"## {title}", "")
        for table in dict.fromkeys(tables):
            yield from table_lines(table)


def pages() -> dict[Path, str]:
    return {
        DOCS / "settings.md": "\n".join(settings_page()),
        DOCS / "tables.md": "\n".join(tables_page()),
    }


if __name__ == "__main__":
    for path, text in pages().items():
        path.write_text(text, "utf-8")
