"""How tomorrow's traffic is split, and where the splits really served are logged."""

from liftline.settings.base import Settings


class Traffic(Settings):
    served: str | None = None
