"""Per-click importance weights and the conversion model that is trained with them."""

from liftline.settings.base import Settings


class Fsiw(Settings):
    window_days: int = 7
