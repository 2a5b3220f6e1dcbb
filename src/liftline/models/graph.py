"""Finds a table by its name, and brings the models that it needs up to date."""

import re
from collections.abc import Mapping
from datetime import date

import duckdb

from liftline.errors import InputError
from liftline.logs.cleaned import CleanedLog
from liftline.models.building import build_days, build_whole
from liftline.models.model import Context, Model, built_in_models
from liftline.models.relations import WHOLE, Daily, Query, Whole
from liftline.models.seeds import SEEDS, Seed
from liftline.relation import Relation
from liftline.settings.base import nearest
from liftline.settings.sources import SourceKind
from liftline.workspace import Workspace


class ModelGraph:
    def __init__(self, workspace: Workspace, logs: Mapping[SourceKind, CleanedLog]) -> None:
        self._workspace = workspace
        experiments = workspace.project.experiments
        self._context = Context(experiments, logs["clicks"].columns)
        self._days = sorted(
            {d for kind, log in logs.items() if kind != "spend" for d in log.versions}
        )
        self._relations: dict[str, Relation] = {str(kind): log for kind, log in logs.items()}
        self._relations |= {
            n: Seed(shape, experiments, logs["clicks"]) for n, shape in SEEDS.items()
        }
        self._models = dict(built_in_models())
        self._building: list[str] = []
        self.computed: dict[str, list[date]] = {}
        """The days that this run had to compute, by model."""

    def built_ins(self) -> dict[str, Relation]:
        for name in built_in_models():
            self.relation(name)
        return dict(self._relations)

    def extend(self, tables: Mapping[str, Relation], models: Mapping[str, Model]) -> None:
        self._relations |= tables
        self._models |= models

    def relation(self, name: str) -> Relation:
        if name not in self._relations:
            if name not in self._models:
                known = sorted(self._models.keys() | self._relations.keys())
                raise self._fault(f"no table '{name}'; the nearest is '{nearest(name, known)}'")
            if name in self._building:
                raise self._fault(
                    f"refs go round in a circle: {' > '.join([*self._building, name])}"
                )
            self._building.append(name)
            try:
                self._relations[name] = self._build(self._models[name])
            finally:
                self._building.pop()
        return self._relations[name]

    def last_good(self, name: str) -> Relation | None:
        partition = self._workspace.manifest.models.get(name, {}).get(WHOLE)
        return Whole(partition, self._workspace.data) if partition else None

    def _fault(self, cause: str) -> InputError:
        return InputError(f"{self._models[self._building[-1]].file}: {cause}")

    def _build(self, model: Model) -> Relation:
        workspace = self._workspace
        query = Query(model, self._context, self.relation)
        if model.declared.materialized == "view":
            return query
        if model.declared.materialized == "daily":
            self.computed[model.name] = build_days(workspace, query, self._days)
            return Daily(model, workspace.manifest.models[model.name], workspace.data)
        try:
            self.computed[model.name] = build_whole(workspace, query)
        except duckdb.Error as error:
            if model.name in built_in_models():
                raise
            raise self._fault(_cause(error)) from error
        return Whole(workspace.manifest.models[model.name][WHOLE], workspace.data)


def _cause(error: duckdb.Error) -> str:
    if table := re.search(r"Table with name (\w+) does not exist", str(error)):
        return f"no table '{table[1]}'; a model names a table as {{{{ ref('{table[1]}') }}}}"
    return str(error).split("\n\n")[0]
