"""The clicks as `exclude` leaves them, for analyses that read the log and not an enrolment."""

from liftline.common.errors import InputError
from liftline.common.folders import SETTINGS_FILE
from liftline.common.settings import nearest
from liftline.common.sql import literal
from liftline.common.sql_templates import analysis_sql
from liftline.engine.analysis import Inputs
from liftline.engine.models.model import TemplateContext
from liftline.engine.models.people import condition_attributes
from liftline.experiments.settings import Experiment
from liftline.sources.reading import attribute_column
from liftline.sources.reading.rows import key
from liftline.sources.schema import LOGS, SourceKind, stored_types

SCREENED_CLICKS = ("clicks", "user_links", "user_attributes")
"""What an analysis must read to use this module."""


def kept_clicks(inputs: Inputs) -> str:
    """SQL for the clicks that `exclude` does not name."""
    return f"select * exclude (_is_kept) from ({screened_clicks(inputs)}) where _is_kept"


def screened_clicks(inputs: Inputs, experiment: Experiment | None = None) -> str:
    """SQL for every click, with `_is_kept`. The experiment's own must also meet its `where`."""
    exclude, where = inputs.project.settings.exclude, experiment.where if experiment else None
    if not exclude and not where:
        return "select *, true as _is_kept from clicks"
    _refuse_unknown_attributes(exclude, inputs)
    names = {key(name) for text in (exclude, where) for name in condition_attributes(text)}
    columns = inputs.db.table("clicks").columns
    context = TemplateContext(click_columns=columns, shown_attributes=sorted(names))
    people, tests = context.people, []
    if exclude:
        tests.append(f"(not {people.holds(exclude)} and {people.met_on(exclude)} is null)")
    if experiment and where:
        is_another = f"clicked.experiment is distinct from {literal(experiment.name)}"
        tests.append(f"({is_another} or {people.holds(where)})")
    is_kept = " and ".join(tests)
    return analysis_sql("screened_clicks", columns=columns, is_kept=is_kept, **context.values)


def attribute_columns(inputs: Inputs, kind: SourceKind) -> list[str]:
    columns = inputs.db.table(LOGS[kind].name).columns
    return [name for name in columns if name not in stored_types(kind) and name[0] != "_"]


def _refuse_unknown_attributes(exclude: str | None, inputs: Inputs) -> None:
    """One that no file has would silently be blank."""
    on_click, on_user = attribute_columns(inputs, "clicks"), attribute_columns(inputs, "users")
    for name in condition_attributes(exclude):
        if attribute_column(name) in on_click or attribute_column(name, "users") in on_user:
            continue
        known = [*on_click, *on_user]
        hint = f"; the nearest is '{nearest(name, known)}'" if known else ""
        cause = f"'{name}' is no column of the clicks or of a users table{hint}"
        raise InputError(f"{SETTINGS_FILE}: exclude: {cause}")
