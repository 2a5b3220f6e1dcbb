import numpy as np
import pytest
from scipy import stats

from liftline.stats.quantiles import arm_quantiles


@pytest.mark.parametrize("share", [0.05, 0.3, 0.5, 0.9])
def test_zeros_fall_between_refunds_and_purchases(share):
    rng = np.random.default_rng(0)
    arms, zeros = [np.sort(rng.normal(1, 2, size)) for size in (40, 0, 0, 25)], [10.0, 5, 0, 0]
    arm = np.repeat(np.arange(4), [len(values) for values in arms])
    found = arm_quantiles(arm, np.concatenate(arms), np.array(zeros), share).mean
    whole = [np.append(values, np.zeros(int(n))) for values, n in zip(arms, zeros, strict=True)]
    expected = [np.quantile(values, share) if len(values) else np.nan for values in whole]
    assert found == pytest.approx(expected, nan_ok=True)


def test_the_variance_is_the_asymptotic_one():
    values = stats.norm.ppf((np.arange(10_000) + 0.5) / 10_000)
    found = arm_quantiles(np.zeros(10_000, int), values, np.zeros(1), 0.5)
    assert found.variance == pytest.approx(np.pi / 2 / 10_000, rel=0.01)
