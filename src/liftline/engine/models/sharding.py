"""Deals rows out by person, so that each is read once and a shard then reads only its own."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from shutil import rmtree
from typing import NamedTuple
from uuid import uuid4

from liftline.common.sql import Connection
from liftline.engine.workspace import Workspace
from liftline.store.folder import DataFolder


class Source(NamedTuple):
    parts: Sequence[str]
    """SQL for its rows, in parts that can be read side by side."""
    id_column: str

    @property
    def rows(self) -> str:
        return " union all ".join(f"({part})" for part in self.parts)


@dataclass(frozen=True)
class _Deal:
    rows: str
    folder: DataFolder
    table: str


@contextmanager
def shards(
    workspace: Workspace, sources: Sequence[Source], count: int, links: str | None
) -> Iterator[list[list[str]]]:
    """For each shard, SQL for its rows of each source. Ids that `links` join stay together."""
    if count == 1:
        yield [[source.rows for source in sources]]
        return
    folder, table = workspace.store.scratch, uuid4().hex
    parts = [(number, part) for number, source in enumerate(sources) for part in source.parts]
    deals = [
        _Deal(_with_shard(part, sources[number].id_column, count, links), folder, table)
        for number, part in parts
    ]
    files: list[list[list[str]]] = [[[] for _ in sources] for _ in range(count)]
    for (number, _), dealt in zip(parts, workspace.compute.map(_deal, deals), strict=True):
        for shard, file, _ in dealt:
            files[int(shard)][number].append(file)
    yield [
        [
            f"select * exclude (_shard) from {folder.scan(own)}"
            if own
            else f"from ({source.parts[0]}) limit 0"
            for source, own in zip(sources, of_shard, strict=True)
        ]
        for of_shard in files
    ]
    rmtree(folder.path / table, ignore_errors=True)


def _with_shard(rows: str, column: str, count: int, links: str | None) -> str:
    if links is None:
        return f"select *, hash({column}) % {count} as _shard from ({rows})"
    return f"""
        select dealt.*, hash(coalesce(links.user_id, dealt.{column})) % {count} as _shard
        from ({rows}) as dealt left join ({links}) as links on dealt.{column} = links.anonymous_id
    """


def _deal(db: Connection, task: _Deal) -> list[tuple[str, str, int]]:
    return task.folder.write_by(db, task.table, task.rows, "_shard")
