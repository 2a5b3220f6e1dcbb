"""Do conversions arrive on some weekdays and not on others, as in a weekly batch?"""

from math import prod

import numpy as np
from scipy.special import xlogy

from liftline.stats.arrays import Bools, Floats, Ints, divide, sum_by
from liftline.stats.calendar import WEEK
from liftline.stats.lag_weights import day_chunks, old_enough
from liftline.stats.triangle import Triangle

_RATIO = 1.35
"""A weekday is unusual with this many times the arrivals expected, or as many times fewer."""
_ERRORS = 4
_WEEKDAYS = np.arange(WEEK)[:, None]


def arrives_weekly(triangle: Triangle, as_of: Ints, variants: int) -> Bools:
    """For each day, which must be in order: whether, after a week, a weekday is clearly unusual.

    The triangle counts converters. Its arms come in blocks of `variants`, each led by its control.
    The controls are judged together, and so are the rest.
    """
    is_control = np.arange(triangle.arms) % variants == 0
    sides = np.stack([is_control, ~is_control])
    parts = [
        np.einsum("sa,kawd->kswd", sides, _by_weekday(triangle, days))
        for days in day_chunks(triangle, as_of)
    ]
    seen, expected = np.concatenate(parts, axis=-1)
    ratio = divide(seen, expected, 1)
    deviance = 2 * (xlogy(seen, ratio) - seen + expected)
    unusual = (deviance > _ERRORS**2) & ((ratio > _RATIO) | (ratio < 1 / _RATIO))
    found: Bools = unusual.any(axis=(0, 1)) & (as_of >= triangle.days[0] + WEEK)
    return found


def _by_weekday(triangle: Triangle, as_of: Ints) -> Floats:
    """Seen and expected × arms × weekdays × `as_of` days: arrivals after the click's own day.

    Expected is what they would be if a lag brought as many whichever weekday it fell on.
    """
    cells, days, lags = triangle.cells, triangle.days, np.arange(triangle.window + 1)
    shape = (triangle.arms, len(lags), WEEK)
    slot = np.ravel_multi_index((cells.arm, cells.lag, (cells.day + cells.lag) % WEEK), shape)
    amounts = cells.seen(as_of) * triangle.sums[:, :1]
    seen = sum_by(slot, amounts, prod(shape)).reshape(*shape, len(as_of))

    users = triangle.users(as_of)
    by_click_weekday = np.stack(
        [
            old_enough(users[:, own], days[own], as_of, len(lags))
            for own in days % WEEK == _WEEKDAYS
        ],
        axis=2,
    )
    exposed = by_click_weekday[:, lags[:, None], (_WEEKDAYS.T - lags[:, None]) % WEEK]
    rate = divide(seen.sum(axis=2), exposed.sum(axis=2), 0)
    later: Floats = np.stack([seen, exposed * rate[:, :, None]])[:, :, 1:].sum(axis=2)
    return later
