"""Causal checks on an experiment."""

from datetime import date
from typing import Annotated

from pydantic import BeforeValidator, Field

from liftline.common.settings import Names, Settings


class Rollout(Settings):
    day: date | None = None
    """The first day on which everyone gets the winner; by default, that of the `outcome`."""
    variant: str | None = None
    """What was rolled out; by default, the `outcome`, or else what the decisions named."""
    controls: Names = Field((), max_length=50)
    """Other `experiment` values, whose users' results move with this page's but were untouched."""


def _day_alone(value: object) -> object:
    return {"day": value} if isinstance(value, str | date) else value


class CausalChecks(Settings):
    harmed_segments: bool = False
    """Looks for `segments`, and pairs of them, that the winning variant harms."""
    rollout: Annotated[
        Rollout | None, BeforeValidator(_day_alone, json_schema_input_type=date | Rollout | None)
    ] = None
    """A day, or a block: checks that the gain held after the roll-out. `outcome` does so too."""
