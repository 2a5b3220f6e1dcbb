"""What every format becomes: a relation of the file's own columns, with each row's line."""

import glob
import re
import unicodedata
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from liftline.common.errors import InputError
from liftline.common.sql import Connection, identifier, literal
from liftline.sources.settings import FileFormat

MAX_COLUMNS = 2_000
MAX_LINE_BYTES = 2_000_000
MAX_NESTING = 32
MAX_MALFORMED_LINES = 1_000_000

TEXT = "VARCHAR"

_NAME_OR_TEXT = re.compile(r"""--.*|'(?:[^']|'')*'|"((?:[^"]|"")+)"|([^\W\d]\w*)""")
_WIDE_COLUMNS = 24
_PADDING = " \t\r\n\u00a0\u3000"
_LOOSE_ACCENT = "[\u0300-\u036f\u1160-\u11ff\u3099\u309a]"
"""As macOS writes them. Composing other text would replace the old forms of kanji in names."""


class Rejection(NamedTuple):
    line: int
    reason: str


@dataclass(frozen=True)
class Request:
    """One file to be read."""

    db: Connection
    name: str
    form: FileFormat
    wanted: frozenset[str]
    """Keys of the columns that the caller knows of; they tell the header from a title."""
    scratch: Path

    def wants(self, column: str) -> bool:
        """Whether the caller knows of the column, or of a value within it."""
        return any(key(column) in (name, name.partition(".")[0]) for name in self.wanted)

    def refusal(self, cause: str, line: int | None = None) -> InputError:
        return InputError(f"{self.name}, line {line}: {cause}" if line else f"{self.name}: {cause}")

    def check_width(self, columns: int, line: int | None = None) -> None:
        if columns > MAX_COLUMNS:
            raise self.refusal(f"{columns:,} columns are over the limit of {MAX_COLUMNS:,}", line)


@dataclass(frozen=True)
class Rows:
    sql: str
    """A SELECT of `_line` and the columns, as the file has them."""
    types: Mapping[str, str]
    """Each column's DuckDB type, by its name."""
    count: int
    header_line: int | None = None
    separator: str | None = None
    is_presumed: bool = False
    """Whether `count` and `_line` rest on each line being one row, which is yet to be seen."""
    is_sparse: bool = False
    """Whether a column is absent merely because no row has a value for it."""
    skipped: int = 0
    """Repeated headers and the like, which are not in `sql`."""
    malformed: tuple[Rejection, ...] = ()

    def select(self, cells: str, condition: str = "true") -> str:
        """A SELECT in which text is trimmed, and NULL where blank. Unused columns cost nothing."""
        used = mentioned(cells) | mentioned(condition)
        texts = [identifier(n) for n in self.types if self.types[n] == TEXT and key(n) in used]
        is_wide = len(texts) > _WIDE_COLUMNS
        trimmed = ", ".join(f"{_trimmed(text, is_wide=is_wide)} as {text}" for text in texts)
        star = f"* replace ({trimmed})" if texts else "*"
        return f"select {cells} from (select {star} from ({self.sql})) where {condition}"


def evaluated_once(sql: str) -> str:
    """DuckDB copies a column's expression into each filter that uses it, unless it may fail."""
    return f"if(_line is null, error(''), {sql})"


def mentioned(sql: str | None) -> set[str]:
    """The keys of all that the SQL may mean as columns."""
    names = _NAME_OR_TEXT.findall(sql or "")
    return {key(quoted.replace('""', '"') or bare) for quoted, bare in names if quoted or bare}


def key(name: str) -> str:
    """A column's name without the case, width and spacing that people vary."""
    plain = unicodedata.normalize("NFKC", name).strip("\ufeff \t\r\n").lower()
    return re.sub(r"[\s_-]+", "_", plain)


def plain_name(name: str) -> str:
    return " ".join(name.replace("\0", "").lower().split())


def distinct_names(names: Iterable[str]) -> list[str]:
    """Plain names, none of them `_line`. A blank is named for its place; a repeat is numbered."""
    seen = {"_line": None}
    for place, name in enumerate(names, 1):
        stem = candidate = plain_name(name) or f"column_{place}"
        repeat = 1
        while candidate in seen:
            repeat += 1
            candidate = f"{stem}_{repeat}"
        seen[candidate] = None
    return list(seen)[1:]


def is_nested(sql_type: str) -> bool:
    return sql_type.endswith("]") or sql_type.startswith(("STRUCT", "MAP", "UNION", "TUPLE"))


def _trimmed(text: str, *, is_wide: bool) -> str:
    """SQL for the text without padding, and with its accents composed; NULL if it is blank."""
    # Trimming costs more than parsing, so it is kept for the text that may need it. Comparisons
    # tell that fastest, but the time to plan them grows with the square of their number.
    ends = " or ".join(f"ends_with({text}, '{space}')" for space in " \t\n")
    is_bare = f"not ({text} < '!' or {ends}) and strlen({text}) = length({text})"
    if is_wide:
        is_bare = f"regexp_full_match({text}, '[!-~]([ -~]*[!-~])?')"
    bare = f"nullif(trim({text}, '{_PADDING}'), '')"
    return f"""case when {is_bare} then {text}
        when regexp_matches({text}, '{_LOOSE_ACCENT}') then nfc_normalize({bare})
        else {bare} end"""


def file_literal(path: Path) -> str:
    """DuckDB takes every path for a glob."""
    return literal(glob.escape(str(path)))


def scan_parquet(path: Path) -> str:
    return f"read_parquet({file_literal(path)}, hive_partitioning = false)"


def shortened(text: str, length: int = 60) -> str:
    return text if len(text) <= length else text[:length] + "…"


def first_line(error: Exception) -> str:
    """A DuckDB error's cause, without its class and the query."""
    cause = str(error).strip().splitlines()[0]
    return shortened(cause.partition(" Error: ")[2] or cause, 240)
