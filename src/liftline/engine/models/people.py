"""What the SQL models are told of `exclude`, `where`, `activation` and users' attributes."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from functools import cached_property

from liftline.common.sql import identifier, literal, literals
from liftline.experiments.settings import Experiment
from liftline.sources.reading import attribute_column
from liftline.sources.reading.conditions import Condition
from liftline.sources.reading.rows import key

OWN_COLUMNS = {
    "user_id": ("_known_id", "_later_id"),
    "day": ("day", "day"),
    "experiment": ("clicked.experiment", "clicked.experiment"),
}
"""What a condition may name beside attributes, in `first_clicks`: now, and after a login."""


def condition_attributes(text: str | None) -> list[str]:
    return [name for name in Condition(text).names if key(name) not in OWN_COLUMNS] if text else []


@dataclass(frozen=True)
class People:
    """Its methods give SQL over the model `first_clicks`."""

    experiments: Sequence[Experiment]
    click_columns: Collection[str]
    shown: Sequence[str] | None = None
    """Attributes to give for everyone, in place of those that the settings need."""

    @cached_property
    def _screened(self) -> list[Experiment]:
        return [experiment for experiment in self.experiments if experiment.is_screened]

    @property
    def described(self) -> list[str]:
        """The experiments whose first clicks are looked up."""
        return [e.name for e in (self._screened if self.shown is None else self.experiments)]

    @cached_property
    def attributes(self) -> Sequence[str]:
        names = [
            name
            for e in self._screened
            for name in (
                *e.segments,
                *condition_attributes(e.where),
                *condition_attributes(e.exclude),
            )
        ]
        return sorted(set(map(key, names))) if self.shown is None else self.shown

    @property
    def reads_clicks(self) -> bool:
        """Lineage is read from a project with no experiments."""
        columns = map(attribute_column, self.attributes)
        return not self.experiments or any(column in self.click_columns for column in columns)

    @property
    def activation_events(self) -> list[str]:
        return sorted({name for e in self._screened if e.activation for name in e.activation.event})

    @property
    def longest_wait(self) -> int:
        return max((e.activation.within_days for e in self._screened if e.activation), default=0)

    @staticmethod
    def user_column(name: str) -> str:
        return identifier(attribute_column(name, "users"))

    @staticmethod
    def on_click(name: str) -> str:
        return identifier(f"click:{key(name)}")

    @staticmethod
    def now(name: str) -> str:
        return identifier(f"now:{key(name)}")

    @staticmethod
    def later(name: str) -> str:
        return identifier(f"later:{key(name)}")

    def only_activates(self) -> str:
        """Of a `converted` row, for its `enrolled` user: it is no outcome, or all would convert."""

        def holds(experiment: Experiment) -> str | None:
            events = experiment.unmeasured_activations
            is_one = f"list_contains({literals(events)}, converted.event)"
            return (
                f"coalesce({is_one} and coalesce(converted.revenue, 0) = 0, false)"
                if events
                else None
            )

        return self._by_experiment(holds, "false", "enrolled.experiment", self.experiments)

    def segments(self) -> str:
        def values(experiment: Experiment) -> str | None:
            listed = ", ".join(map(self.now, experiment.segments))
            return listed and f"to_json([{listed}])::varchar"

        return self._by_experiment(values, "null::varchar")

    def is_excluded(self) -> str:
        return self._by_experiment(lambda e: e.exclude and self.holds(e.exclude), "false")

    def excluded_on(self) -> str:
        return self._by_experiment(lambda e: e.exclude and self.met_on(e.exclude), "null::date")

    def is_in_population(self) -> str:
        return self._by_experiment(lambda e: e.where and self.holds(e.where), "true")

    def unreadable(self) -> str:
        """Says of the first attribute that is not what a condition needs, what it should be."""

        def cause(experiment: Experiment) -> str | None:
            cases = [
                f"when {value} is not null then {literal(f'`{name}` is not {read_as.value}')}"
                for text in filter(None, (experiment.exclude, experiment.where))
                for (name, read_as), value in Condition(text).unreadable(self._at_click).items()
            ]
            return f"case {' '.join(cases)} end" if cases else None

        return self._by_experiment(cause, "null::varchar")

    def holds(self, text: str) -> str:
        return Condition(text).sql(self._at_click)

    def met_on(self, text: str) -> str:
        """The day of the first login that shows the condition to hold, or NULL.

        Each login of a chain is judged by what was known then, so a later one moves no past day.
        """
        direct, in_chain = map(Condition(text).sql, (self._after_login, self._along_chain))
        return f"""if(
            _logins is null,
            if({direct}, _logged_in_on, null),
            list_min([_login.day for _login in _logins if {in_chain}])
        )"""

    def _at_click(self, name: str) -> str:
        return OWN_COLUMNS[key(name)][0] if key(name) in OWN_COLUMNS else self.now(name)

    def _after_login(self, name: str) -> str:
        return OWN_COLUMNS[key(name)][1] if key(name) in OWN_COLUMNS else self.later(name)

    def _along_chain(self, name: str) -> str:
        if key(name) in OWN_COLUMNS:
            return "_login.user_id" if key(name) == "user_id" else self._at_click(name)
        return f"if(_login.day >= _logged_in_on, {self.later(name)}, {self.now(name)})"

    def _by_experiment(
        self,
        value: Callable[[Experiment], str | None],
        otherwise: str,
        column: str = "clicked.experiment",
        among: Sequence[Experiment] | None = None,
    ) -> str:
        """Experiments that share an expression share its branch."""
        names: dict[str, list[str]] = {}
        for experiment in among or self._screened:
            if sql := value(experiment):
                names.setdefault(sql, []).append(literal(experiment.name))
        cases = [f"when {column} in ({', '.join(names[sql])}) then {sql}" for sql in names]
        return f"(case {' '.join(cases)} else {otherwise} end)" if cases else otherwise
