"""Makes heavy imports cheaper."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def lasting_objects() -> Iterator[None]:
    """What is made within lives to the end, so the garbage collector need never trace it."""
    gc.disable()
    try:
        yield
    finally:
        # Only once: in a process that goes on, later garbage must still be freed.
        if not gc.get_freeze_count():
            gc.freeze()
        gc.enable()
