"""The CPU seconds that `fsiw: {}` adds to a run on 300,000 clicks.

Run with `python -m benchmarks.fsiw_cost`.
"""

import time
from datetime import date
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd

import liftline
from benchmarks.fsiw import Scenario, as_logs, simulate

DAY = date(2026, 3, 30)
SETTINGS = """
start: 2026-03-01
sources: {clicks: {path: clicks.parquet}, conversions: {path: conversions.parquet}}
"""
EXTRA_ATTRIBUTES = {
    "Product and source": (),
    "And 3 devices and 8 regions": (3, 8),
    "And 8 more, of 3 to 100,000 values": (3, 8, 20, 50, 50, 1_000, 10_000, 100_000),
}


def cpu_seconds(clicks: pd.DataFrame, conversions: pd.DataFrame, settings: str) -> float:
    with TemporaryDirectory() as folder:
        root = Path(folder)
        clicks.to_parquet(root / "clicks.parquet")
        conversions.to_parquet(root / "conversions.parquet")
        (root / "liftline.yaml").write_text(settings)
        start = time.process_time()
        if problems := liftline.run(root, DAY).problems:
            raise RuntimeError(problems)
        return time.process_time() - start


def main() -> None:
    clicks, conversions = as_logs(simulate(Scenario(days=30), 0)[0], DAY)
    rng = np.random.default_rng(0)
    cpu_seconds(clicks[:100], conversions, SETTINGS)  # Leaves the imports out of the timings.
    print("| Attributes | CPU seconds |\n|---|---|")
    for name, sizes in EXTRA_ATTRIBUTES.items():
        extra = {f"x{i}": rng.integers(size, size=len(clicks)) for i, size in enumerate(sizes)}
        off, on = (
            cpu_seconds(clicks.assign(**extra), conversions, SETTINGS + block)
            for block in ("", "fsiw: {}")
        )
        print(f"| {name} | {on - off:.1f} |")


if __name__ == "__main__":
    main()
