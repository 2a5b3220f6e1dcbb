"""Whether the clicks or the users table have the attributes that an experiment names."""

from collections.abc import Iterator, Mapping

from liftline.common import wording
from liftline.common.settings import nearest
from liftline.common.sql import Connection, identifier
from liftline.engine.models.people import condition_attributes
from liftline.experiments.settings import Experiment
from liftline.sources.logs.cleaned import CleanedLog
from liftline.sources.reading import attribute_column
from liftline.sources.reading.conditions import Condition
from liftline.sources.reading.rows import key, shortened
from liftline.sources.schema import SourceKind, stored_types

Logs = Mapping[SourceKind, CleanedLog]
UNREADABLE_FAILS = 0.05
"""A share of rows beyond which a condition does not fit its attribute."""
_DESCRIBING: tuple[SourceKind, ...] = ("clicks", "users")


def attribute_names(logs: Logs) -> list[str]:
    return sorted({name for k in _DESCRIBING for name in {*logs[k].columns} - {*stored_types(k)}})


def absent_attributes(experiment: Experiment, logs: Logs) -> Iterator[str]:
    """One that no file has would silently be blank. `exclude` may be meant for other tests."""
    own = [log for log in logs["clicks"].logs if experiment.name in log.contents.experiments]
    unit = experiment.unit
    if unit and key(unit) != "day" and own and not any(log.has_column(unit) for log in own):
        if attribute_column(unit, "users") in logs["users"].columns:
            yield f"unit: '{unit}' must be a column of the clicks, and only the users table has it"
        else:
            yield f"unit: {no_such_attribute(unit, logs)}"
    for setting, names, clicks in (
        ("segments", experiment.segments, own),
        ("where", condition_attributes(experiment.where), own),
        (
            "exclude, in liftline.yaml",
            condition_attributes(experiment.exclude),
            logs["clicks"].logs,
        ),
    ):
        for name in names if own else ():
            in_users = attribute_column(name, "users") in logs["users"].columns
            if not in_users and not any(log.has_column(name) for log in clicks):
                yield f"{setting}: {no_such_attribute(name, logs)}"


def no_such_attribute(name: str, logs: Logs) -> str:
    if key(name) in stored_types("clicks"):
        return f"'{name}' is no attribute; copy it to one with `computed` in sources.clicks"
    known = attribute_names(logs)
    holders = "this experiment's clicks" + " or of the users table" * bool(logs["users"].logs)
    if not known:
        return f"'{name}' is no column of {holders}, which have no attributes; see sources.users"
    return (
        f"'{name}' is no column of {holders}; the nearest is '{nearest(name, known)}', "
        f"of {wording.listed(known, 30)}"
    )


def unreadable_values(text: str, db: Connection, logs: Logs) -> Iterator[tuple[str, bool]]:
    """For each attribute that is not always what the condition needs: why, and if too often."""
    for (name, read_as), unread in Condition(text).unreadable(lambda _: "value").items():
        for kind in _DESCRIBING:
            if (column := attribute_column(name, kind)) not in logs[kind].columns:
                continue
            [(rows, bad, example)] = db.execute(
                f"""
                select sum(rows), sum(rows) filter (unread is not null), min(unread)
                from (select rows, {unread} as unread from (
                    select {identifier(column)} as value, count(*) as rows
                    from ({logs[kind].select()}) group by all
                ))
                """
            ).fetchall()
            if bad:
                cause = f"`{name}` is not {read_as.value} in {wording.plural(bad, 'row')} of {kind}"
                yield f"{cause}, such as '{shortened(example, 40)}'", bad > UNREADABLE_FAILS * rows
