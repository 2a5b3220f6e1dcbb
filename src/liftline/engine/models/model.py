"""A model: one SELECT, and what `models.yaml` declares about it."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, field
from functools import cache, cached_property
from itertools import takewhile
from pathlib import Path
from typing import Literal, NamedTuple

from pydantic import TypeAdapter
from pydantic.json_schema import SkipJsonSchema

from liftline.common.settings import Settings
from liftline.common.sql import identifier
from liftline.common.sql_templates import SQL_FOLDER, render
from liftline.common.tables import Column
from liftline.common.yaml_file import read_settings
from liftline.engine.models.people import People
from liftline.engine.models.units import as_unit
from liftline.experiments.settings import FOLLOWED_DAYS, Experiment
from liftline.sources.reading import attribute_column
from liftline.sources.reading.rows import key

_LAYERS = ("staging", "intermediate", "marts")


class DataTest(Settings):
    """A claim about a model's rows."""

    unique: tuple[str, ...] = ()
    """No two rows agree in these columns."""
    holds: str = "true"
    """A condition that is true of every row."""

    @property
    def description(self) -> str:
        return f"Unique: {', '.join(self.unique)}" if self.unique else f"Always: `{self.holds}`"

    def failures(self, rows: str) -> str:
        """SQL that counts the rows that break the claim."""
        repeats = "0"
        if self.unique:
            repeats = f"count(*) - count(distinct row({', '.join(map(identifier, self.unique))}))"
        return f"select {repeats} + count(*) filter (({self.holds}) is not true) from {rows}"


class Declaration(Settings):
    materialized: Literal["view", "daily", "table"] = "table"
    only_with: SkipJsonSchema[str | None] = None
    """A table of settings. While that is empty, so is this one, at no cost."""
    key: SkipJsonSchema[tuple[str, ...]] = ()
    """An id, and what else makes a set of rows that is replaced together. Those rows must follow
    from that id's own rows in the inputs or, where `user_links` is one, from its person's."""
    reads_other_ids: SkipJsonSchema[bool] = False
    """For a table with a key, of which that is not true. It is computed whole, and only the rows
    that differ are replaced, so that later models are still patched for few ids."""
    found_by: SkipJsonSchema[tuple[str, str] | None] = None
    """For a model that reads `earlier()`: the column by which to find the rows that matter, and
    SQL for its value in a row of the inputs."""
    matters_to: SkipJsonSchema[dict[str, str]] = {}
    """For an input, a template that gives the only values of `user_id` whose rows can matter."""
    columns: dict[str, Column] = {}
    """Each column's type and description."""
    tests: dict[str, DataTest] = {}


class Ref(NamedTuple):
    """A model's day reads these days, around its own, of another table."""

    name: str
    days_before: int = 0
    days_after: int = 0


@dataclass(frozen=True)
class TemplateContext:
    """What templates know about the project."""

    experiments: Sequence[Experiment] = ()
    click_columns: Collection[str] = ()
    shown_attributes: Sequence[str] | None = None
    """For `first_clicks` to give of everyone, in place of those that the settings need."""
    timezone: str = ""
    """A metric's `where` reads times in it, so the same rows may say something else in another."""

    @property
    def people(self) -> People:
        return People(self.experiments, self.click_columns, self.shown_attributes)

    @cached_property
    def values(self) -> dict[str, object]:
        return {
            "longest_window": max((e.longest_window for e in self.experiments), default=0),
            "longest_cuped": max((e.cuped_days for e in self.experiments), default=0),
            "followed_days": FOLLOWED_DAYS,
            "experiments": self.experiments,
            "has_units": any(e.unit for e in self.experiments),
            "attribute": self._attribute,
            "unit_of_click": self._unit,
            "people": self.people,
        }

    def _unit(self, name: str) -> str:
        logged = as_unit(self._attribute(name))
        # Row by row, so that one file with such a column changes nothing for the others.
        return f"coalesce({logged}, clicks.day::varchar)" if key(name) == "day" else logged

    def _attribute(self, name: str) -> str:
        column = attribute_column(name)
        if column not in self.click_columns:
            return "null::varchar"
        return f"nullif(clicks.{identifier(column)}::varchar, '')"


@dataclass
class Needs:
    refs: list[Ref] = field(default_factory=list)
    reads_own_past: bool = False


@dataclass(frozen=True)
class Model:
    name: str
    file: str
    text: str
    declared: Declaration
    fault: str | None = None
    """Why a project's own model cannot be built, if its files alone show that."""

    @property
    def description(self) -> str:
        """The comment that heads the file."""
        lines = takewhile(lambda line: line.startswith("--"), self.text.splitlines())
        return " ".join(line.removeprefix("--").strip() for line in lines)

    @cached_property
    def refs(self) -> list[str]:
        """The names of the tables that it reads."""
        refs = [] if self.fault else self.needs(TemplateContext()).refs
        return list(dict.fromkeys(ref.name for ref in refs))

    @property
    def types(self) -> dict[str, str]:
        return {name: column.type for name, column in self.declared.columns.items()}

    def typed(self, query: str) -> str:
        """The query's rows, in the declared columns and types."""
        columns = ", ".join(f'"{name}"::{kind} as "{name}"' for name, kind in self.types.items())
        return f"select {columns} from ({query})"

    def sql(
        self,
        context: TemplateContext,
        ref: Callable[[Ref], str],
        earlier: Callable[[], str] = str,
    ) -> str:
        return render(
            self.text,
            ref=lambda *names, **days: f"({ref(Ref(*names, **days))})",
            earlier=lambda: f"({earlier()})",
            **context.values,
        )

    def needs(self, context: TemplateContext) -> Needs:
        """Found by a dry rendering."""
        needs = Needs()

        def ref(wanted: Ref) -> str:
            if not isinstance(wanted.name, str):
                raise TypeError("ref() takes a table's name in quotes, as in {{ ref('clicks') }}")
            needs.refs.append(wanted)
            return ""

        def earlier() -> str:
            needs.reads_own_past = True
            return ""

        self.sql(context, ref, earlier)
        return needs


def _declarations(root: Path, file: str) -> dict[str, Declaration]:
    return read_settings(root, file, TypeAdapter(dict[str, Declaration]).validate_python)


@cache
def built_in_models() -> dict[str, Model]:
    models = {}
    for name, declared in _declarations(SQL_FOLDER, "models.yaml").items():
        [path] = (file for layer in _LAYERS for file in (SQL_FOLDER / layer).glob(f"{name}.sql"))
        file = path.relative_to(SQL_FOLDER).as_posix()
        models[name] = Model(name, file, path.read_text("utf-8"), declared)
    return models
