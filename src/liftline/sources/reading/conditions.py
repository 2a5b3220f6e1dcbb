"""The SQL for a user's condition over attributes, whose text is read as people write it."""

from collections.abc import Callable
from dataclasses import dataclass

from liftline.common.conditions import Mention, ReadAs, parse_condition
from liftline.common.sql import literals, with_value
from liftline.sources.reading import moments, numbers

Column = Callable[[str], str]
"""From an attribute's name as the user typed it, the SQL for its value."""

_YES = ("true", "t", "yes", "y", "1", "1.0", "on")
_NO = ("false", "f", "no", "n", "0", "0.0", "off")


@dataclass(frozen=True)
class Condition:
    text: str

    @property
    def names(self) -> list[str]:
        """The attributes that it uses."""
        return list(dict.fromkeys(name for name, _ in parse_condition(self.text).mentions))

    def sql(self, column: Column) -> str:
        """Never NULL: what a blank leaves undecided is not true. A blank flag is a no."""

        def value(mention: Mention) -> str:
            read = _READERS[mention.read_as](_as_text(column(mention.name)))
            return f"coalesce({read}, false)" if mention.read_as is ReadAs.FLAG else read

        return f"coalesce(try({parse_condition(self.text).sql(value)}), false)"

    def unreadable(self, column: Column) -> dict[Mention, str]:
        """SQL for an attribute's text where it is not what the condition needs; else NULL."""
        found = {}
        for mention in parse_condition(self.text).mentions:
            if not mention.is_text:
                text = _as_text(column(mention.name))
                is_unread = f"{_READERS[mention.read_as](text)} is null"
                found[mention] = f"if({is_unread} and not {numbers.is_missing(text)}, {text}, null)"
        return found


def as_number(value: str) -> str:
    """With a decimal point or, where only that fits, as in `12,5`, a decimal comma."""
    text = _as_text(value)
    spelled = f"coalesce({numbers.number('digits', 'point')}, {numbers.number('digits', 'comma')})"
    spelled = with_value(numbers.bare_digits(text), "digits", spelled)
    return f"coalesce({numbers.plain_number(text)}, {spelled})"


def _as_moment(text: str) -> str:
    """A date such as 03/04/2026, whose fields could stand in either order, is not read."""
    spelled = with_value(moments.parts(text), "found", moments.spelled_iso("found", None))
    return f"try_cast(coalesce({moments.plain_iso(text)}, {spelled}) as timestamp)"


def _as_flag(text: str) -> str:
    is_yes, is_no = (f"lower({text}) in {literals(words)}" for words in (_YES, _NO))
    return f"case when {is_yes} then true when {is_no} then false end"


def _as_yes_or_no(text: str) -> str:
    """So that `is_staff = 'yes'` holds for a database's boolean too."""
    return f"case {_as_flag(text)} when true then 'yes' when false then 'no' else {text} end"


def _as_text(value: str) -> str:
    return f"nullif(({value})::varchar, '')"


_READERS: dict[ReadAs, Callable[[str], str]] = {
    ReadAs.TEXT: str,
    ReadAs.TEXT_OR_EMPTY: "coalesce({}, '')".format,
    ReadAs.TEXT_OR_FLAG: _as_yes_or_no,
    ReadAs.NUMBER: as_number,
    ReadAs.MOMENT: _as_moment,
    ReadAs.ORDERED: lambda text: f"coalesce({as_number(text)}, epoch({_as_moment(text)}))",
    ReadAs.FLAG: _as_flag,
}
