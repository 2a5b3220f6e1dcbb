"""A project's own models: `models/NAME.sql`, each with an optional `models/NAME.yaml`."""

from collections.abc import Collection, Iterable, Mapping
from dataclasses import replace
from graphlib import CycleError, TopologicalSorter
from pathlib import Path
from typing import NamedTuple

import jinja2

from liftline.common.errors import InputError
from liftline.common.folders import MODELS_FOLDER
from liftline.common.settings import nearest
from liftline.common.yaml_file import read_settings
from liftline.engine.models.model import DataTest, Declaration, Model, TemplateContext
from liftline.project.project import Problem

_NAMING = "name a model and its tests with letters, digits and _ only"
BUILD_CHECK = "model_builds"


class TeamModels(NamedTuple):
    models: Mapping[str, Model]
    """A broken one is here too, with its `fault`, so that it can be shown to fail."""
    problems: list[Problem]
    """The files whose names cannot be those of a model."""

    @property
    def errors(self) -> list[str]:
        faults = [model.fault for model in self.models.values() if model.fault]
        return [*faults, *(problem.message for problem in self.problems)]


def read_team_models(root: Path, tables: Collection[str], reserved: Collection[str]) -> TeamModels:
    """A model may ref `tables` and other models, and may not take a `reserved` name."""
    models: dict[str, Model] = {}
    problems, taken = [], set(reserved)
    for path in sorted((root / MODELS_FOLDER).glob("[!.]*.sql")):
        model = _read(root, Model(path.stem, f"{MODELS_FOLDER}/{path.name}", "", Declaration()))
        outputs = output_names(model.name, [BUILD_CHECK, *model.declared.tests])
        if cause := _bad_name(model.name, reserved, models) or _clash(outputs & taken):
            problems.append(Problem(MODELS_FOLDER, model.name, f"{model.file}: {cause}"))
        else:
            models[model.name] = model
            taken |= outputs
    known = {*tables, *models}
    for name, model in models.items():
        if unknown := [ref for ref in model.refs if ref not in known]:
            meant = nearest(unknown[0], sorted(known - {name}))
            cause = f"no table '{unknown[0]}'; the nearest is '{meant}'"
            models[name] = replace(model, fault=f"{model.file}: {cause}")
    while circle := _circle(models):
        for name in circle:
            cause = f"refs go round in a circle: {' > '.join(circle)}"
            models[name] = replace(models[name], fault=f"{models[name].file}: {cause}")
    return TeamModels(models, problems)


def output_names(asset: str, checks: Iterable[str]) -> set[str]:
    """Dagster names a check after its asset, and loads nothing if two such names are equal."""
    return {asset, *(f"{asset}_{check}" for check in checks)}


def _clash(names: Collection[str]) -> str | None:
    if not names:
        return None
    return f"rename it or its test: {min(names)} is also another table's name, or its name and test"


def _bad_name(name: str, reserved: Collection[str], others: Collection[str]) -> str | None:
    if name.lower() in reserved:
        return "Liftline has a table or a check of that name"
    if name.lower() in map(str.lower, others):
        return "another model has the same name but for its letter case"
    return None if _is_plain(name) else _NAMING


def _is_plain(name: str) -> bool:
    return name.isascii() and name.isidentifier()


def _read(root: Path, model: Model) -> Model:
    file = model.file
    try:
        model = replace(model, declared=_declaration(root, model.name))
        model = replace(model, text=(root / file).read_text("utf-8-sig"))
        model.needs(TemplateContext())
    except InputError as error:
        return replace(model, fault=str(error))
    except UnicodeDecodeError:
        return replace(model, fault=f"{file}: save it as UTF-8")
    except jinja2.TemplateSyntaxError as error:
        return replace(model, fault=f"{file}, line {error.lineno}: {error.message}")
    except Exception as error:  # A template can raise anything, and must fail alone.
        return replace(model, fault=f"{file}: {error}")
    return model


def _declaration(root: Path, name: str) -> Declaration:
    files = [f"{MODELS_FOLDER}/{name}.{suffix}" for suffix in ("yaml", "yml")]
    if not (found := [file for file in files if (root / file).exists()]):
        return Declaration()
    file, *others = found
    if others:
        raise InputError(f"{file}: {others[0]} has the same name")
    declared = read_settings(root, file, Declaration.model_validate)
    if declared.materialized != "table" or declared.key:
        raise InputError(f"{file}: a project's own models are materialized as tables, whole")
    if not all(map(_is_plain, declared.tests)):
        raise InputError(f"{file}: {_NAMING}")
    if BUILD_CHECK in declared.tests:
        raise InputError(f"{file}: Liftline has a check named {BUILD_CHECK}")
    if idle := [name for name, test in declared.tests.items() if test == DataTest()]:
        raise InputError(f"{file}: the test {idle[0]} needs `unique` or `holds`")
    return declared


def _circle(models: Mapping[str, Model]) -> list[str]:
    try:
        TopologicalSorter({name: model.refs for name, model in models.items()}).prepare()
    except CycleError as error:
        return list(reversed(error.args[1]))
    return []
