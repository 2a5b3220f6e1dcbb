"""Effects measured without randomisation."""

from liftline.settings.base import Subject


class Study(Subject):
    kind: str


def parse_study(block: object) -> Study:
    return Study.model_validate(block)
