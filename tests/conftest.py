"""Keeps the suite quick."""

import gc

import pytest

_SHARING_FOLDERS = {"databases", "programme", "report"}
"""In these a fixture serves several files. Elsewhere, only its own."""


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """Tests that share a costly fixture stay in one process."""
    for item in items:
        folder = item.path.parent.name
        group = folder if folder in _SHARING_FOLDERS else f"{folder}.{item.path.stem}"
        item.add_marker(pytest.mark.xdist_group(group))


def pytest_collection_finish():
    """Spares the collector every module and test, which it would search again and again."""
    gc.freeze()
