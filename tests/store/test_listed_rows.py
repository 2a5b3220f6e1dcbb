from datetime import date

import pytest

from liftline.common.sql import connect
from liftline.store.relation import listed_rows


@pytest.mark.parametrize("count", [0, 3, 300])
def test_few_or_many_rows_come_back_as_they_were_listed(count):
    names = ["", "a|b", "it's", "}~\x7f", "日本, "]
    rows = [(names[n % 5], date.max, n % 2 == 0, n) for n in range(count)]
    types = {"name": "VARCHAR", "day": "DATE", "flag": "BOOLEAN", "number": "INTEGER"}

    assert connect().execute(listed_rows(types, rows)).fetchall() == rows
