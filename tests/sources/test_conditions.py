import re

import pytest

from liftline.common.conditions import parse_condition
from liftline.common.sql import connect, identifier
from liftline.sources.reading.conditions import Condition

PEOPLE = """
    from (values
        ('ann', 'pro', '9', '10', '2026-01-05', 'TRUE'),
        ('bob', 'free', '10', '9', '2026/1/20 8:30', 'no'),
        ('cy', 'Pro', '$1,200', '12,5', '3 Feb 2026', '1'),
        ('dee', null, null, null, null, null),
        ('eve', '', 'many', 'n/a', '03/04/2026', 'maybe')
    ) as people (name, plan, seats, "used seats", joined, is_staff)
"""


@pytest.mark.parametrize(
    ("text", "names"),
    [
        ("plan = 'pro'", "ann"),
        ("plan <> 'pro'", "bob cy"),
        ("plan is distinct from 'pro'", "bob cy dee eve"),
        ("plan = ''", "dee eve"),
        ("plan is null", "dee eve"),
        ("lower(plan) in ('pro', 'team') -- paying", "ann cy"),
        ("plan like 'f%' or seats = 9", "ann bob"),
        ("seats > 9", "bob cy"),
        ("seats >= '10'", "bob cy"),
        ("seats between 9.5 and 100", "bob"),
        ("seats::int in (9, 10)", "ann bob"),
        ("coalesce(seats, 0) < 10", "ann dee eve"),
        ('"used seats" > seats', "ann"),
        ('round("used seats" / seats, 1) = 0.9', "bob"),
        ("joined < '2026-01-21'", "ann bob"),
        ("joined > date '2026-02-01' - interval 20 day", "bob cy"),
        ("month(joined) = 2", "cy"),
        ("date_diff('day', joined, date '2026-01-25') > 10", "ann"),
        ("is_staff", "ann cy"),
        ("is_staff = 'yes'", "ann cy"),
        ("is_staff <> 'yes'", "bob eve"),
        ("not is_staff", "bob dee eve"),
        ("is_staff = 'true'", "ann cy"),
        ("case when is_staff then seats else 0 end > 0", "ann cy"),
        ("name::int = 1 or false", ""),
    ],
)
def test_attributes_compare_as_what_the_condition_takes_them_for(text, names):
    query = f"select name, {Condition(text).sql(identifier)} {PEOPLE}"
    answers = dict(connect().execute(query).fetchall())
    assert None not in answers.values()
    assert [name for name in answers if answers[name]] == names.split()


def test_values_that_cannot_be_read_are_named():
    condition = Condition(
        "seats > \"used seats\" and joined > '2026-01-01' and is_staff and plan = ''"
    )
    found = {
        mention.name: connect().execute(f"select max({sql}) {PEOPLE}").fetchall()[0][0]
        for mention, sql in condition.unreadable(identifier).items()
    }
    assert found == {
        "seats": "many",
        "used seats": None,
        "joined": "03/04/2026",
        "is_staff": "maybe",
    }


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("plan = ", "syntax error"),
        ("true) or (true", "syntax error"),
        ("plan = 'pro', 1", ""),
        ("true; select 1", ""),
        ("seats + 1", "gives DOUBLE"),
        ("plan in (select 'pro')", "own row"),
        ("random() < 0.5", "own row"),
        ("max(seats) > 1", "own row"),
        ("joined > current_date - 7", "from day to day"),
        ("joined > now()", "from day to day"),
        ("account = 1234567890123456789", "in quotes"),
        ("lowr(plan) = 'pro'", "lowr"),
    ],
)
def test_what_is_not_a_condition_on_one_row_is_refused(text, cause):
    with pytest.raises(ValueError, match=f"is not one SQL condition: .*{re.escape(cause)}"):
        parse_condition(text)
