"""How a metric's values, and changes in them, are written."""

from typing import NamedTuple

from liftline.common import wording as say
from liftline.report.rows import SubjectRows


class Scales(NamedTuple):
    level: say.Scale
    change: say.Scale

    def change_in(self, metric: str) -> str:
        return f"Change in {metric}" + " (points)" * (self.change is say.POINTS)


def scales(published: SubjectRows, metric: str) -> Scales:
    own = published["standings"].where(metric=metric)
    measured_in = own[0].measured_in if own else "share"
    if measured_in == "share":
        return Scales(say.RATE, say.POINTS)
    currency = published["decision"][0].currency if measured_in == "money" else None
    return Scales(say.money_scale(currency), say.gain_scale(currency))
