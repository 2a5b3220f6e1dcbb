"""A period of ad spend to plan."""

from datetime import date

from liftline.settings.base import Subject


class Budget(Subject):
    start: date
    end: date
