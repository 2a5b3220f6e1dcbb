"""The tables that have been brought up to date in this run, and the building of models on them."""

import re
from collections.abc import Mapping
from datetime import date

from liftline.common.errors import InputError
from liftline.engine.models.building import Builder
from liftline.engine.models.model import Model, TemplateContext, built_in_models
from liftline.engine.models.relations import Query, Stored
from liftline.engine.models.seeds import SEEDS, Seed
from liftline.engine.workspace import Workspace
from liftline.sources.logs.cleaned import CleanedLog
from liftline.sources.schema import EVENT_KINDS, LOGS, SourceKind
from liftline.store.relation import Relation


class ModelGraph:
    def __init__(
        self,
        workspace: Workspace,
        logs: Mapping[SourceKind, CleanedLog],
        results: Mapping[str, Relation],
    ) -> None:
        self._workspace = workspace
        experiments, clicks = workspace.project.experiments, logs["clicks"]
        timezone = workspace.project.settings.timezone
        self._context = TemplateContext(experiments, clicks.columns, timezone=timezone)
        self._days = sorted({d for kind in EVENT_KINDS for d in logs[kind].versions})
        self._relations: dict[str, Relation] = {
            **{LOGS[kind].name: log for kind, log in logs.items()},
            **{name: Seed(shape, experiments, clicks) for name, shape in SEEDS.items()},
            **results,
        }
        self.computed: dict[str, list[date]] = {}
        """The days that this run had to compute, by model."""
        self.errors: dict[str, InputError] = {}

    def relation(self, name: str) -> Relation:
        """A model is here once it has been built."""
        return self._relations[name]

    def build(self, model: Model) -> None:
        try:
            self._relations[model.name] = self._build(model)
        except InputError as error:
            self.errors[model.name] = error
            raise

    def last_good(self, model: Model) -> Relation | None:
        state = self._workspace.manifest.models.get(model.name)
        if state and state.partitions:
            return Stored(model, state.partitions, self._workspace.data)
        return None

    def _build(self, model: Model) -> Relation:
        if model.fault:
            raise InputError(model.fault)
        if failed := [name for name in model.refs if name in self.errors]:
            raise InputError(f"{model.file}: it refs '{failed[0]}', which failed")
        try:
            return self._stored(Query(model, self._context, self.relation))
        except (InputError, OSError):
            raise
        except Exception as error:
            if model.name in built_in_models():
                raise
            raise InputError(f"{model.file}: {_cause(error)}") from error

    def _stored(self, query: Query) -> Relation:
        if query.model.declared.materialized == "view":
            # An earlier release may have stored it, and no erasure would reach those rows.
            self._workspace.manifest.models.pop(query.model.name, None)
            return query
        builder = Builder(self._workspace, query)
        days = self._days if self._is_used(query.model) else []
        self.computed[query.model.name] = builder.build(days)
        return builder.stored

    def _is_used(self, model: Model) -> bool:
        seed, experiments = model.declared.only_with, self._workspace.project.experiments
        return seed is None or any(map(SEEDS[seed].rows, experiments))


def _cause(error: Exception) -> str:
    if table := re.search(r"Table with name (\w+) does not exist", str(error)):
        return f"no table '{table[1]}'; a model names a table as {{{{ ref('{table[1]}') }}}}"
    return str(error).split("\n\n")[0]
