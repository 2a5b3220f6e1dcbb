"""Where the logs are, and how their columns map to Liftline's."""

from typing import Annotated, Literal

from pydantic import BeforeValidator

from liftline.settings.base import Settings

SourceKind = Literal["clicks", "conversions", "identities", "spend"]


class FileFormat(Settings):
    """How to read one file of rows."""

    path: str
    """A file, relative to the project, or a URL that fsspec opens."""
    encoding: str = "utf-8"
    """The text encoding, such as cp932."""
    computed: dict[str, str] = {}
    """Ours: a DuckDB expression over their columns."""
    where: str | None = None
    """A DuckDB condition over their columns; other rows are counted and left out."""


class Source(FileFormat):
    """Files of one shape. `path` may be a glob; `{date}` in it promises a file for every day."""

    columns: dict[str, str] = {}
    """Ours: theirs, where the names differ."""


Blocks = Annotated[
    tuple[Source, ...],
    BeforeValidator(lambda value: [value] if isinstance(value, dict) else value),
]


class Sources(Settings):
    clicks: Blocks = ()
    """Who saw which variant, and when."""
    conversions: Blocks = ()
    """Purchases and other outcomes."""
    identities: Blocks = ()
    """Logins that link an anonymous id to a user id."""
    spend: Blocks = ()
    """Daily cost and revenue by channel."""

    def blocks(self, kind: SourceKind) -> tuple[Source, ...]:
        blocks: tuple[Source, ...] = getattr(self, kind)
        return blocks
