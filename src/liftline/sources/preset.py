"""Presets: the shapes of well-known exports, written as data in presets/."""

from functools import cache
from pathlib import Path
from typing import Any

from liftline.common.settings import Settings, nearest
from liftline.common.yaml_file import read_settings

_FOLDER = Path(__file__).parent / "presets"


class Shape(Settings):
    """How an export maps to one source. Exports vary, so what a file lacks is passed over."""

    columns: dict[str, tuple[str, ...]] = {}
    """Ours: the names that theirs may have. The first that the file has is used; `*` is wild."""
    computed: dict[str, tuple[str, ...]] = {}
    """Ours: paths such as `a.b`, or expressions. A row takes the first that has a value.

    In an expression, `$a.b` is a path's value and `$start` is the project's first midnight.
    """
    terms: dict[str, str] = {}
    """Expressions that several of `computed` share, each as `$name`."""
    events: tuple[str, ...] = ()
    """The values of `event` to keep, where the file names its events."""
    needs: tuple[str, ...] = ()
    """Ours: rows without a value here are about something else, and are left out."""
    needs_user: bool = False
    """Whether rows with no id are ordinary, as where visitors decline cookies, and left out."""
    may_have_micros: bool = False
    """Whether a column `Cost` may hold millionths."""
    hides: tuple[str, ...] = ()
    """Patterns for the columns that are not kept as attributes."""


class Preset(Settings):
    format: dict[str, Any] = {}
    """Defaults for the keys of a source block."""
    sources: dict[str, Shape]


def preset_names() -> list[str]:
    return sorted(path.stem for path in _FOLDER.glob("*.yaml"))


@cache
def load_preset(name: str) -> Preset:
    if name not in (names := preset_names()):
        raise ValueError(
            f"unknown preset '{name}'; the nearest valid one is '{nearest(name, names)}'"
        )
    return read_settings(_FOLDER, f"{name}.yaml", Preset.model_validate)
