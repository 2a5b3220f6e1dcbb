"""For `liftline check`: whether the clicks hold what an experiment's file names."""

from collections.abc import Iterator, Mapping, Sequence

from liftline.common import wording
from liftline.common.sql import Connection, identifier, literal
from liftline.experiments.settings import Experiment
from liftline.sources.logs.cleaned import CleanedLog
from liftline.sources.reading import attribute_column
from liftline.sources.reading.rows import shortened

_SHOWN = 8


def click_faults(experiment: Experiment, db: Connection, clicks: CleanedLog) -> Iterator[str]:
    days = [day for day in clicks.versions if experiment.start <= day <= (experiment.end or day)]
    rows = f"({clicks.select(days)}) where experiment = {literal(experiment.name)}"
    factors = experiment.factors
    if factors and all(attribute_column(factor) in clicks.columns for factor in factors):
        for factor, levels in factors.items():
            yield from _unmatched(factor, levels, _values(db, attribute_column(factor), rows))
    elif seen := _values(db, "variant", rows):
        declared = [value for value in seen if experiment.declares(value)]
        yield from _unmatched("variant", list(experiment.variants) or declared, seen)


def _values(db: Connection, column: str, rows: str) -> dict[str, int]:
    """With their clicks, the commonest first."""
    name = identifier(column)
    query = f"select coalesce({name}, ''), count(*) from {rows} group by 1"
    return dict(db.execute(f"{query} order by 2 desc, 1 limit 10000").fetchall())


def _unmatched(column: str, declared: Sequence[str], seen: Mapping[str, int]) -> Iterator[str]:
    """A variant may have no clicks yet, but not all of them, nor only under another case."""
    strangers = {value.casefold() for value in seen if value not in declared}
    unseen = [value for value in declared if value not in seen]
    if seen and (len(unseen) == len(declared) or strangers & set(map(str.casefold, unseen))):
        lacking = wording.listed([repr(value) for value in unseen], _SHOWN) or "a declared pattern"
        values = [f"{shortened(value, 40)!r} ({clicks:,})" for value, clicks in seen.items()]
        yield (
            f"no click has the {column} {lacking}; the clicks have "
            f"{wording.listed(values, _SHOWN)}. Mend the names, or sources.clicks.columns."
        )


def click_warning(experiment: Experiment, clicks: CleanedLog) -> str | None:
    """It may merely have had no visitors yet."""
    names = sorted({name for log in clicks.logs for name in log.contents.experiments})
    if experiment.name in names or not any(day >= experiment.start for day in clicks.versions):
        return None
    seen = wording.listed([repr(shortened(name, 40)) for name in names], _SHOWN) or "none"
    return f"no click has this experiment's name; the clicks have {seen}"
