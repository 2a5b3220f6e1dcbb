"""CPU seconds that the reports take, afresh and on a further day."""

import shutil
import statistics
import time
from collections.abc import Callable
from datetime import date, timedelta
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd

from liftline.demo.simulators.delayed import DelayedTest
from liftline.engine.run import run
from liftline.publish.exports import write_exports
from liftline.publish.site import write_reports
from liftline.store.warehouse import open_warehouse

START, DAYS, REPEATS = date(2026, 3, 1), 60, 5
LIVE, SHORT_DAYS = 20, 7


def build(root: Path, settled: int) -> None:
    """Leaves the reports of the day before the last in `yesterday`."""
    rng, logs = np.random.default_rng(0), []
    (root / "experiments").mkdir()
    for number in range(LIVE + settled):
        days = DAYS if number < LIVE else SHORT_DAYS
        logs.append(DelayedTest([[10, 10]] * days, [0.2, 0.24], 7).logs(rng, f"t{number}", START))
        end = "" if number < LIVE else f"end: {START + timedelta(days - 1)}\n"
        (root / f"experiments/t{number}.yaml").write_text(
            f"start: {START}\n{end}window_days: 7\nvariants: [A, B]\n"
        )
    for name, frames in zip(("clicks", "orders"), zip(*logs, strict=True), strict=True):
        pd.concat(frames).to_parquet(root / f"{name}.parquet", index=False)
    sources = "{clicks: {path: clicks.parquet}, conversions: {path: orders.parquet}}"
    (root / "liftline.yaml").write_text(f"start: {START}\ncurrency: USD\nsources: {sources}\n")
    run(root, START + timedelta(DAYS - 2))
    shutil.copytree(root / "reports", root / "yesterday")
    if problems := run(root, START + timedelta(DAYS - 1)).problems:
        raise SystemExit(problems[0].message)


def timed(root: Path, write: Callable[..., object], *, has_yesterday: bool) -> str:
    times = []
    for _ in range(REPEATS):
        shutil.rmtree(root / "reports")
        if has_yesterday:
            shutil.copytree(root / "yesterday", root / "reports")
        before = time.process_time()
        with open_warehouse(root) as db:
            write(db, root)
        times.append(time.process_time() - before)
    return f"{statistics.mean(times):.2f} ± {statistics.stdev(times) / REPEATS**0.5:.2f}"


def main() -> None:
    print("| Live | Settled | Afresh | A further day | Of that, the exports |\n" + "|---" * 5 + "|")
    for settled in (0, 500):
        with TemporaryDirectory() as folder:
            build(root := Path(folder), settled)
            cells = (
                timed(root, write_reports, has_yesterday=False),
                timed(root, write_reports, has_yesterday=True),
                timed(root, lambda db, at: write_exports(db, at / "reports"), has_yesterday=True),
            )
            print(f"| {LIVE} | {settled} | {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main()
