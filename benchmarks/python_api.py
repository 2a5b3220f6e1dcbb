"""Times `liftline.analyze` on 10 million users and 3 metrics, beside plain SQL and tea-tasting.

Run with `python -m benchmarks.python_api`. Figures are CPU seconds over all threads.
"""

import sys
import time
from collections.abc import Callable
from pathlib import Path
from tempfile import TemporaryDirectory

import duckdb
import numpy as np
import pandas as pd
import pyarrow as pa
import tea_tasting as tt

import liftline

USERS = 10_000_000
ROUNDS = 7

BY_HAND = """
    select
        variant, count(*), avg(converted), avg(revenue), var_samp(revenue),
        avg(orders), var_samp(orders), avg(sessions), var_samp(sessions),
        covar_samp(orders, sessions)
    from users
    group by variant
"""
METRICS = {
    "converted": liftline.Rate("converted"),
    "revenue": liftline.Mean("revenue"),
    "orders_per_session": liftline.Ratio("orders", "sessions"),
}
TEA_TASTING = tt.Experiment(
    converted=tt.Mean("converted"),
    revenue=tt.Mean("revenue"),
    orders_per_session=tt.RatioOfMeans("orders", "sessions"),
)


def simulate(users: int) -> pd.DataFrame:
    rng = np.random.default_rng(0)
    sessions = 1 + rng.poisson(1, users)
    orders = rng.binomial(sessions, 0.05)
    return pd.DataFrame(
        {
            "variant": rng.integers(2, size=users),
            "sessions": sessions,
            "orders": orders,
            "converted": np.minimum(orders, 1),
            "revenue": orders * rng.lognormal(3, 1, users),
        }
    )


def by_hand(data: pd.DataFrame | pa.Table | Path) -> object:
    with duckdb.connect() as db:
        if isinstance(data, Path):
            db.read_parquet(str(data)).create_view("users")
        else:
            db.register("users", data)
        return db.execute(BY_HAND).fetchall()


def tea_tasting(data: pd.DataFrame | pa.Table | Path) -> object:
    return TEA_TASTING.analyze(pd.read_parquet(data) if isinstance(data, Path) else data)


def cpu_seconds(call: Callable[..., object], data: object) -> float:
    start = time.process_time()
    call(data)
    return time.process_time() - start


def main(users: int) -> None:
    frame = simulate(users)
    calls = {"sql": by_hand, "liftline": lambda data: liftline.analyze(data, METRICS)}
    print("| Input | Hand-written SQL | Liftline | Liftline ÷ SQL | tea-tasting |")
    print("|---|---|---|---|---|")
    with TemporaryDirectory() as folder:
        frame.to_parquet(path := Path(folder) / "users.parquet")
        for name, data in {"pandas": frame, "Arrow": pa.table(frame), "Parquet": path}.items():
            rounds = [
                {k: cpu_seconds(c, data) for k, c in calls.items()} for _ in range(ROUNDS + 1)
            ]
            warm = pd.DataFrame(rounds[1:])
            ratio = warm["liftline"] / warm["sql"]
            other = min(cpu_seconds(tea_tasting, data) for _ in range(2))
            print(
                f"| {name} | {warm['sql'].mean():.2f} | {warm['liftline'].mean():.2f} | "
                f"{ratio.mean():.2f} ± {ratio.sem():.2f} | {other:.2f} |"
            )


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else USERS)
