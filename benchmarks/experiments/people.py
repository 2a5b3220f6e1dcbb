"""False alarms and power of the check `activation`, read every day.

python -m benchmarks.experiments.people
"""

import numpy as np

from liftline.experiments.screening import FALSE_ALARMS
from liftline.experiments.stats.balance import Counts, imbalance
from liftline.stats.sequential import boundary

DAYS, TUNED_TO_DAYS, DAILY_USERS, TESTS = 28, 14, 1000, 2000
ACCOUNTS = 100


def is_flagged(random: np.random.Generator, rates: tuple[float, float], by_account: bool) -> bool:
    arm, sizes, rate = np.arange(2), np.full(2, 0.5), np.array(rates)
    if by_account:
        arm, sizes = random.integers(2, size=ACCOUNTS), random.lognormal(0, 1, ACCOUNTS)
        rate = rate[arm] + random.uniform(-0.2, 0.2, ACCOUNTS)
    users = random.multinomial(DAILY_USERS, sizes / sizes.sum(), DAYS)
    hits = random.binomial(users, rate)
    unit, stratum = np.arange(len(arm)) if by_account else None, np.zeros_like(arm)
    limits = boundary(np.arange(1, DAYS + 1) / TUNED_TO_DAYS, FALSE_ALARMS)
    return any(
        abs(imbalance(Counts(stratum, arm, unit, seen, activated), 2)[1]) > limit
        for seen, activated, limit in zip(users.cumsum(0), hits.cumsum(0), limits, strict=True)
    )


def main() -> None:
    random = np.random.default_rng(0)
    for by_account, rates in (
        (False, (0.5, 0.5)),
        (False, (0.02, 0.02)),
        (False, (0.5, 0.47)),
        (True, (0.5, 0.5)),
        (True, (0.5, 0.35)),
    ):
        flagged = sum(is_flagged(random, rates, by_account) for _ in range(TESTS))
        print(f"{'accounts' if by_account else 'users'}, {rates}: {flagged} of {TESTS} flagged")


if __name__ == "__main__":
    main()
