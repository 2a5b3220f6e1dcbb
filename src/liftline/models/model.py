"""A model: one SELECT, and what `models.yaml` declares about it."""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache
from itertools import takewhile
from pathlib import Path
from typing import Literal, NamedTuple

import jinja2
from pydantic import TypeAdapter

from liftline.errors import InputError
from liftline.layout import MODELS_FOLDER
from liftline.project import Problem
from liftline.reading import attribute_column
from liftline.settings.base import Settings
from liftline.settings.experiments import Experiment
from liftline.settings.yaml_file import read_settings
from liftline.sql import identifier
from liftline.tables import Column
from liftline.templates import SQL_FOLDER, render


class DataTest(Settings):
    """A claim about a model's rows."""

    unique: tuple[str, ...] = ()
    """No two rows agree in these columns."""
    holds: str = "true"
    """A condition that is true of every row."""

    def failures(self, rows: str) -> str:
        """SQL that counts the rows that break the claim."""
        repeats = "0"
        if self.unique:
            repeats = f"count(*) - count(distinct row({', '.join(map(identifier, self.unique))}))"
        return f"select {repeats} + count(*) filter (({self.holds}) is not true) from {rows}"


class Declaration(Settings):
    materialized: Literal["view", "daily", "table"] = "table"
    columns: dict[str, tuple[str, str]] = {}
    """Each column's type and description."""
    tests: dict[str, DataTest] = {}


class Ref(NamedTuple):
    """A model's day reads these days, around its own, of another table."""

    name: str
    days_before: int = 0
    days_after: int = 0


@dataclass(frozen=True)
class Context:
    """What templates know about the project."""

    experiments: Sequence[Experiment] = ()
    click_columns: Collection[str] = ()

    def values(self) -> dict[str, object]:
        return {
            "longest_window": max((e.window_days for e in self.experiments), default=0),
            "longest_cuped": max((e.cuped_days for e in self.experiments), default=0),
            "experiments": self.experiments,
            "attribute": self._attribute,
        }

    def _attribute(self, name: str) -> str:
        column = attribute_column(name)
        if column not in self.click_columns:
            return "null::varchar"
        return f"nullif(clicks.{identifier(column)}::varchar, '')"


@dataclass
class Needs:
    refs: list[Ref] = field(default_factory=list)
    reads_own_past: bool = False
    is_sharded: bool = False


@dataclass(frozen=True)
class Model:
    name: str
    file: str
    text: str
    declared: Declaration

    @property
    def description(self) -> str:
        """The comment that heads the file."""
        lines = takewhile(lambda line: line.startswith("--"), self.text.splitlines())
        return " ".join(line.removeprefix("--").strip() for line in lines)

    @property
    def columns(self) -> Mapping[str, Column]:
        return {name: Column(*spec) for name, spec in self.declared.columns.items()}  # type: ignore[arg-type]

    def sql(
        self,
        context: Context,
        ref: Callable[[Ref], str],
        earlier: Callable[[], str] = str,
        in_shard: Callable[[str], str] = lambda key: "true",
    ) -> str:
        return render(
            self.text,
            ref=lambda *names, **days: f"({ref(Ref(*names, **days))})",
            earlier=lambda: f"({earlier()})",
            in_shard=in_shard,
            **context.values(),
        )

    def needs(self, context: Context) -> Needs:
        """Found by a dry rendering."""
        needs = Needs()

        def ref(wanted: Ref) -> str:
            needs.refs.append(wanted)
            return ""

        def earlier() -> str:
            needs.reads_own_past = True
            return ""

        def in_shard(_: str) -> str:
            needs.is_sharded = True
            return ""

        self.sql(context, ref, earlier, in_shard)
        return needs


def _declarations(root: Path, file: str) -> dict[str, Declaration]:
    return read_settings(root, file, TypeAdapter(dict[str, Declaration]).validate_python)


@cache
def built_in_models() -> dict[str, Model]:
    models = {}
    for name, declared in _declarations(SQL_FOLDER, "models.yaml").items():
        [path] = SQL_FOLDER.glob(f"[!a]*/{name}.sql")
        file = path.relative_to(SQL_FOLDER).as_posix()
        models[name] = Model(name, file, path.read_text("utf-8"), declared)
    return models


def team_models(root: Path, reserved: Collection[str]) -> tuple[dict[str, Model], list[Problem]]:
    """The project's own `models/NAME.sql`, each with an optional `models/NAME.yaml`."""
    models, problems = {}, []
    for path in sorted((root / MODELS_FOLDER).glob("[!.]*.sql")):
        try:
            if path.stem.lower() in reserved:
                raise InputError(f"{MODELS_FOLDER}/{path.name}: Liftline has a table of that name")
            models[path.stem] = _team_model(root, path)
        except InputError as error:
            problems.append(Problem(MODELS_FOLDER, path.stem, str(error)))
    return models, problems


def _team_model(root: Path, path: Path) -> Model:
    file = f"{MODELS_FOLDER}/{path.name}"
    declared = Declaration()
    if path.with_suffix(".yaml").exists():
        declared = read_settings(
            root, f"{MODELS_FOLDER}/{path.stem}.yaml", Declaration.model_validate
        )
    if declared.materialized != "table":
        raise InputError(f"{file}: a project's own models are materialized as tables")
    if not all(name.isascii() and name.isidentifier() for name in (path.stem, *declared.tests)):
        raise InputError(f"{file}: name a model and its tests with letters, digits and _ only")
    try:
        model = Model(path.stem, file, path.read_text("utf-8-sig"), declared)
        model.needs(Context())
    except jinja2.TemplateSyntaxError as error:
        raise InputError(f"{file}, line {error.lineno}: {error.message}") from error
    except (jinja2.TemplateError, OSError, TypeError, UnicodeError) as error:
        raise InputError(f"{file}: {error}") from error
    return model
