"""Registers the programme."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from liftline.project.feature import Feature

if TYPE_CHECKING:
    from liftline.engine.analysis import Analysis


class Programme(Feature):
    def analyses(self) -> Sequence[Analysis[Any]]:
        from liftline.programme.status import STATUS
        from liftline.programme.undeclared import UNDECLARED

        return [STATUS, UNDECLARED]
