"""Where else the result tables go."""

from typing import Self

from pydantic import Field, model_validator

from liftline.common.settings import Names, Settings


class Destination(Settings):
    """A database or a folder whose copy of the result tables is replaced whole."""

    connection: str = Field("", repr=False)
    """A database's URL. `${NAME}` in it is read from the environment."""
    schema_name: str = Field("liftline", alias="schema", min_length=1)
    """The schema there, which is made if need be. SQLite has none."""
    path: str = ""
    """In place of `connection`, a folder on this machine, which gets a Parquet file a table."""
    tables: Names = ()
    """The tables or views to copy. By default, every table."""

    @model_validator(mode="after")
    def _one_place(self) -> Self:
        if bool(self.connection) == bool(self.path):
            raise ValueError("give exactly one of 'connection' and 'path'")
        if "://" in self.path:
            raise ValueError(
                "path: only a local folder can be replaced in one step; "
                "a database goes under `connection`"
            )
        if self.path and "schema_name" in self.model_fields_set:
            raise ValueError("'schema' is for a `connection`")
        return self
