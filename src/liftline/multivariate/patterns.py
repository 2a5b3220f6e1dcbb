"""An experiment's variants as level numbers, and which of them its settings offer on a day."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from liftline.common.errors import InputError
from liftline.experiments.settings import Experiment
from liftline.multivariate.stats.space import Space, Split
from liftline.stats.arrays import Ints
from liftline.traffic.settings import Factors


@dataclass(frozen=True)
class Patterns:
    experiment: Experiment

    @property
    def factors(self) -> Factors:
        return self.experiment.levels_by_factor

    @cached_property
    def levels(self) -> tuple[int, ...]:
        return tuple(map(len, self.factors.values()))

    @cached_property
    def control(self) -> Ints:
        return np.asarray(self.numbers([self.experiment.control_variant])[0])

    def numbers(self, variants: Sequence[str] | pd.Index) -> Ints:
        """A row for each declared variant's name."""
        if not self.experiment.factors:
            place = {name: number for number, name in enumerate(self.experiment.variants)}
            return np.array([place[name] for name in variants], dtype=np.int64).reshape(-1, 1)
        parts = pc.split_pattern(pa.array(variants, pa.large_string()), "/")
        columns = [
            pc.index_in(pc.list_element(parts, factor), pa.array(levels, pa.large_string()))
            for factor, levels in enumerate(self.factors.values())
        ]
        return np.column_stack([column.to_numpy() for column in columns]).astype(np.int64)

    def names(self, patterns: Ints) -> list[str]:
        columns = [
            np.array(levels, dtype=object)[patterns[:, factor]]
            for factor, levels in enumerate(self.factors.values())
        ]
        return list(map("/".join, zip(*columns, strict=True)))

    def places(self, patterns: Ints) -> Ints:
        """One number for each pattern, in the order of their levels."""
        return np.asarray(np.ravel_multi_index(tuple(patterns.T), self.levels))

    def random(self, day: int) -> np.random.Generator:
        """The same numbers for an experiment and a day, whichever run asks."""
        return np.random.default_rng([day, *self.experiment.name.encode(errors="replace")])

    @cached_property
    def allowed(self) -> Space:
        return Space.full(self.levels, self.experiment.traffic.forbidden_pairs(self.factors))

    @cached_property
    def change_days(self) -> list[int]:
        """The days, counted from the start, on which the settings offer something new."""
        changes = [*self.experiment.splits, *self.experiment.traffic.added]
        return sorted({0, *(max(self.experiment.day_number(day), 0) for day in changes)})

    def offered(self, day: int) -> Space:
        """The declared split, without forbidden pairs and creatives that are yet to be added."""
        experiment, space = self.experiment, self.allowed
        today = experiment.date_of(day)
        for (factor, level), first_day in experiment.traffic.first_days(self.factors).items():
            if first_day > today:
                space = space.without(factor, level)
        weights: Mapping[str, float] = {name: v.weight for name, v in experiment.variants.items()}
        if begun := [start for start in experiment.splits if start <= today]:
            weights = experiment.splits[max(begun)]
        if not weights:
            return space
        patterns, shares = self.numbers(list(weights)), np.array(list(weights.values()))
        if not (shares := shares * space.allows(patterns)).any():
            raise InputError(
                f"experiments/{experiment.name}.yaml: on {today}, every variant with a weight is "
                "forbidden or not yet added"
            )
        return replace(space, declared=Split.of(patterns, shares))
