"""Delay-corrected marketing decisions from daily click and conversion logs.

Each name below is imported on first use, so `import liftline` costs nothing.
"""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from liftline.api.counts import Summary as Summary
    from liftline.api.counts import compare as compare
    from liftline.api.designs import Design as Design
    from liftline.api.logs import analyze_logs as analyze_logs
    from liftline.api.planning import Plan as Plan
    from liftline.api.planning import plan as plan
    from liftline.api.result import Result as Result
    from liftline.api.users import Mean as Mean
    from liftline.api.users import Rate as Rate
    from liftline.api.users import Ratio as Ratio
    from liftline.api.users import analyze as analyze
    from liftline.common.errors import LiftlineError as LiftlineError
    from liftline.engine.run import run as run
else:
    _HOMES = {
        "Design": "api.designs",
        "LiftlineError": "common.errors",
        "Mean": "api.users",
        "Plan": "api.planning",
        "Rate": "api.users",
        "Ratio": "api.users",
        "Result": "api.result",
        "Summary": "api.counts",
        "analyze": "api.users",
        "analyze_logs": "api.logs",
        "compare": "api.counts",
        "plan": "api.planning",
        "run": "engine.run",
    }
    __all__ = list(_HOMES)

    def __getattr__(name: str) -> object:
        if name not in _HOMES:
            raise AttributeError(f"module 'liftline' has no attribute '{name}'")
        return getattr(import_module(f"liftline.{_HOMES[name]}"), name)

    def __dir__() -> list[str]:
        return sorted({*globals(), *_HOMES})
