"""What the manifest keeps of the SQL models, and of the sums that are made from them."""

from collections.abc import Iterator
from datetime import date
from typing import NamedTuple

from pydantic import BaseModel


class Piece(NamedTuple):
    """Rows that come and go together. When they do, their ids are the ones to compute again."""

    file: str
    day: date | None
    """The file's rows of this day, or all of them."""
    rows: int
    has_amendments: bool = False
    """Whether a row's `amendment` may give it to another user, as a refund's does to its buyer."""
    reading: str = ""
    """Of a log's own rows, a fingerprint of all but themselves that decides what they say."""


class Partition(BaseModel):
    """One day of a model, or all of one that is not kept by day."""

    inputs: str
    files: dict[str, int] = {}
    """Each file's rows."""
    retracted: dict[str, int] = {}
    """Files that repeat those rows of `files` which no longer count."""

    @property
    def rows(self) -> int:
        return sum(self.files.values()) - sum(self.retracted.values())


class Basis(BaseModel):
    """What a model with a `key` was last computed from."""

    code: str = ""
    rules: dict[str, str] = {}
    """By experiment, a fingerprint of the settings that the model reads."""
    pieces: dict[str, Piece] = {}
    """Its inputs, by their fingerprints. Their files are kept until it has seen them go."""
    erased: int = 0
    """How many ids had been erased."""


class ModelState(BaseModel):
    partitions: dict[date, Partition] = {}
    basis: Basis | None = None

    def files(self) -> Iterator[str]:
        for partition in self.partitions.values():
            yield from (*partition.files, *partition.retracted)
        if self.basis:
            yield from (piece.file for piece in self.basis.pieces.values())


class StoredSums(BaseModel):
    file: str
    rules: str
    """A fingerprint of the code and the settings that made them."""
    keys: list[str]


class SumsState(BaseModel):
    experiments: dict[str, StoredSums] = {}
    covered: list[str] = []
    """The files of users' records that have been added, or taken away."""
