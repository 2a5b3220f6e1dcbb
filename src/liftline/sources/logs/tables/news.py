"""Asks PostgreSQL whether a day that has results has moved, for the sensor."""

from collections.abc import Iterator
from contextlib import suppress

from liftline.common.days import Period
from liftline.common.errors import InputError
from liftline.project.project import Project
from liftline.sources.logs.tables.days import open_days
from liftline.sources.logs.tables.names import by_day, stamp
from liftline.sources.reading.databases.address import Address
from liftline.sources.schema import KINDS, SourceKind
from liftline.store.manifest import Manifest


def moved_days(project: Project, manifest: Manifest) -> list[str]:
    """The same until they move again. A database that is down has no news.

    One that is a file is watched as a file, and others may bill for every query.
    """
    moved: list[str] = []
    for kind in KINDS:
        for block, source in enumerate(project.settings.sources.blocks(kind)):
            with suppress(InputError):
                is_asked = source.changed_at and kind in manifest.sources
                if is_asked and Address.of(project.root, source.connection).scheme == "postgresql":
                    moved += _moved_in_block(project, manifest, kind, block)
    return moved


def _moved_in_block(
    project: Project, manifest: Manifest, kind: SourceKind, block: int
) -> Iterator[str]:
    state, start = manifest.sources[kind], project.settings.start
    known, period = by_day(state.files, block), Period(start, manifest.through or start)
    source = project.settings.sources.blocks(kind)[block]
    with open_days(project, source, kind, period.last) as table:
        versions = table.versions(list(known))
    before = {day: file.stamp for day, file in known.items()}
    now = {day: file.stamp for day, file in known.items() if file.gone}
    now |= {day: stamp(table.place, version) for day, version in versions.items()}
    for day in (None, *period.days()):
        if before.get(day) != now.get(day):
            yield f"{kind} {block} {day}: {before.get(day)} to {now.get(day)}"
    if state.is_unreachable:
        yield f"{kind} {block} is back since {manifest.published.version}"
