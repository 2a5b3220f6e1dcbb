"""Turns the manifest of an earlier format into the next one's. No stored file is touched."""

from collections.abc import Callable
from typing import Any

State = dict[str, Any]


def _from_format_1(state: State) -> None:
    """A partition came to count each file's rows. Those of the built-in models are stale anyway."""
    for name, partitions in state.get("models", {}).items():
        for partition in partitions.values():
            files, rows = partition["files"], partition.pop("rows")
            partition["files"] = dict.fromkeys(files, 0) | dict.fromkeys(files[:1], rows)
        state["models"][name] = {"partitions": partitions}


MIGRATIONS: dict[int, Callable[[State], None]] = {1: _from_format_1}
"""By the format that each starts from. It counts only once a run commits."""
