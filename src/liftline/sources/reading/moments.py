"""Dates and times as people write them, as SQL that respells text as ISO 8601.

DuckDB's own casts drop offsets, `PM` and unknown zones without a word, so they are only ever
given text that has been seen to be ISO.
"""

from collections.abc import Mapping
from typing import Literal

from liftline.common.sql import literal, literals, with_value

Order = Literal["day_first", "month_first"]

_OFFSET = r"[+-](?:0\d|1[0-4])(?::?[0-5]\d)?"
_ISO = rf"[12]\d{{3}}-\d\d-\d\d([ T]\d\d:\d\d(:\d\d(\.\d+)?)?(Z|{_OFFSET})?)?"
_EPOCH = r"([1-9]\d{8,9}|1\d{12}|1\d{15}|1\d{18})(\.\d+)?"
_SERIAL = r"[3-6]\d{4}(\.\d+)?"
"""Excel's days since 1899-12-30, from 1982 to 2091."""
_ZONES = {
    "Z": ("Z", "UTC", "GMT"),
    "+09": ("JST", "KST"),
    "+01": ("CET",),
    "+02": ("CEST",),
    "-04": ("EDT",),
    "-05": ("EST", "CDT"),
    "-06": ("MDT",),
    "-07": ("MST", "PDT"),
    "-08": ("PST",),
}
"""Abbreviations such as CST, IST and BST name several zones, so they are not read."""
_PARTS = (
    r"(?i)^(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*\.?,? )?(.+?)(?: ?\(.{1,3}\))?"
    r"(?:(?:T|,? +(?:at )?)(午前|午後|오전|오후)? ?(\d\d?):(\d\d)(?::(\d\d(?:[.,]\d+)?))?"
    r"(?:[ \x{202f}]?([ap])\.?m\.?)? ?(?:(?:GMT|UTC)?([+-]\d\d?(?::?\d\d)?)(?: \(.*\)| [A-Z]+)?"
    r"|([a-z][a-z_/]*))?)?$"
)
_PART_NAMES = ("date", "half", "hour", "minute", "second", "meridiem", "offset", "zone")
_NAMED_MONTHS = ("%d %b %Y", "%d %B %Y", "%b %d %Y", "%B %d %Y", "%Y %b %d")


def plain_iso(text: str) -> str:
    """ISO for the spellings that programs write: ISO itself, and time since the epoch."""
    return f"""case
        when regexp_full_match({text}, '{_ISO}') then {text}
        when regexp_full_match({text}, '{_EPOCH}') then {_from_epoch(text)}
        when regexp_full_match({text}, '{_ISO} UTC') then replace({text}, ' UTC', 'Z')
    end"""


def slashed_time(text: str) -> str:
    """The clock time in a text such as `2026/3/1 8:30`, as spreadsheets write whole columns."""
    return f"try_strptime({text}, ['%Y/%m/%d %H:%M', '%Y/%m/%d %H:%M:%S'])"


def _from_epoch(text: str) -> str:
    """The number of digits tells seconds, milliseconds, microseconds and nanoseconds apart."""
    whole = f"split_part({text}, '.', 1)"
    digits = f"rpad(replace({text}, '.', ''), if(length({whole}) = 9, 15, 16), '0')"
    return f"make_timestamp({digits}::bigint)::varchar || 'Z'"


def parts(text: str) -> str:
    """A struct of the date, clock and zone in the text."""
    compact = r"'^(\d{8})[T _]?(\d\d)(\d\d)(\d\d)(Z|[+-]\d+)?$', '\1 \2:\3:\4\5'"
    kanji = r"' ?(\d+)時(\d+)分(?:(\d+)秒)?$', ' \1:\2:0\3'"
    spaced = f"regexp_replace(regexp_replace({text}, {compact}), {kanji})"
    spaced = rf"regexp_replace({spaced}, ':0(\d\d)$', ':\1')"
    spaced = rf"regexp_replace({spaced}, '(:\d\d):0$', '\1')"
    return f"regexp_extract({spaced}, {literal(_PARTS)}, {literals(_PART_NAMES)})"


def is_ambiguous(text: str) -> str:
    """Whether the text has a date like 03/04/2026, whose fields could stand in several orders."""
    return rf"regexp_matches({text}, '^(\D+ )?\d\d?[/.-]\d\d?[/.-]\d\d')"


def leading_fields(text: str) -> str:
    """A struct of the numbers in a date such as 03/04/2026: `one`, `two` and `year`."""
    fields = r"^(?:\D+ )?(\d\d?)[/-](\d\d?)[/-](\d+)"
    found = f"regexp_extract({text}, '{fields}', ['one', 'two', 'year'])"
    return f"try_cast({found} as struct(one integer, two integer, year integer))"


def slashed_iso(text: str, order: Order | None) -> str:
    """ISO for the times that spreadsheets write. It is a short cut past `spelled_iso`."""
    clocks = ("%H:%M:%S", "%H:%M", "%I:%M:%S %p", "%I:%M %p")
    dates = {r"\d{4}/\d\d?/\d\d?": "%Y/%m/%d"}
    if order:
        dates[r"\d\d?/\d\d?/\d{4}"] = "%d/%m/%Y" if order == "day_first" else "%m/%d/%Y"
    spellings = {}
    for shape, day in dates.items():
        forms = literals(f"{day} {clock}" for clock in clocks)
        spellings[rf"{shape} \d\d?(:\d\d)+( [AP]M)?"] = f"try_strptime({text}, {forms})"
    return f"{_by_shape(text, spellings)}::varchar"


def spelled_iso(found: str, order: Order | None) -> str:
    """ISO for the other spellings, given their `parts`."""
    date = f"{found}.date"
    serial = f"timestamp '1899-12-30' + to_seconds(round({date}::double * 86400))"
    return f"""case
        when regexp_full_match({date}, '{_SERIAL}') and {found}.hour = ''
            then left(({serial})::varchar, if(contains({date}, '.'), 19, 10))
        when {found}.hour = '' then {_day(date, order)}
        else {_zoned(found, f"{_day(date, order)} || ' ' || {_clock(found)}")}
    end"""


def _day(date: str, order: Order | None) -> str:
    words = rf"regexp_replace({date}, '(\d)(?:st|nd|rd|th)\b|(?i)(sep)t\b', '\1\2', 'g')"
    words = f"trim(regexp_replace({words}, '[-/., 年月日년월일]+', ' ', 'g'))"
    formats = {
        r"\d{4}\D+\d\d?\D+\d\d?\D?": ["%Y %m %d"],
        r"(19|20)\d{6}": ["%Y%m%d"],
        r"\d\d?\. ?\d\d?\. ?\d{4}\.?": ["%m %d %Y" if order == "month_first" else "%d %m %Y"],
        r"\d\d?[- ][A-Za-z]{3}[- ]\d\d": ["%d %b %y"],
        r".*\d{4}.*[A-Za-z].*|.*[A-Za-z].*\d{4}": _NAMED_MONTHS,
    }
    if order:
        start = "%d %m" if order == "day_first" else "%m %d"
        formats[r"\d\d?[/-]\d\d?[/-]\d{4}"] = [f"{start} %Y"]
        formats[r"\d\d?[/.-]\d\d?[/.-]\d\d"] = [f"{start} %y"]
    spellings = {shape: f"try_strptime({words}, {literals(formats[shape])})" for shape in formats}
    return f"{_by_shape(date, spellings)}::date::varchar"


def _clock(found: str) -> str:
    half = f"lower({found}.meridiem || {found}.half)"
    written = f"{found}.hour::integer"
    hour = f"""case when {half} = '' then {written} when {written} <= 12
        then {written} % 12 + if({half} in ('p', '午後', '오후'), 12, 0) end"""
    second = f"coalesce(nullif(replace({found}.second, ',', '.'), ''), '00')"
    return f"lpad(({hour})::varchar, 2, '0') || ':' || {found}.minute || ':' || {second}"


def _zoned(found: str, local: str) -> str:
    offset = rf"""regexp_replace({found}."offset", '^([+-])(\d(:\d\d)?)$', '\10\2')"""
    known = " ".join(f"when '{name}' then '{zone}'" for zone in _ZONES for name in _ZONES[zone])
    named = f"try_cast({local} || ' ' || {found}.zone as timestamptz)::varchar"
    return f"""case when contains({found}.zone, '/') then {named}
        else {local} || case upper({found}.zone) when '' then {offset} {known} end end"""


def formatted_iso(text: str, form: str) -> str:
    """ISO for text in the user's own strptime format."""
    moment = f"try_strptime({text}, {literal(form)})"
    has_clock = any(code in form.replace("%-", "%") for code in ("%H", "%I", "%T", "%X", "%c"))
    return f"{moment}::varchar" if has_clock else f"{moment}::date::varchar"


def period_iso(text: str) -> str:
    """ISO for the first day of a year, a quarter or a month."""
    year = r"[12]\d{3}"
    january = f"make_date(regexp_extract({text}, '{year}')::integer, 1, 1)"
    quarter = f"regexp_extract({text}, '[Qq]([1-4])', 1)::integer"
    words = f"trim(regexp_replace({text}, '[-/., 年月년월]+', ' ', 'g'))"
    months = literals(["%Y %m", "%m %Y", "%Y%m", "%YM%m", "%b %Y", "%B %Y", "%Y %b"])
    spellings = {
        rf"{year}(\.0+|年|년)?": january,
        f"{year}[- ]?[Qq][1-4]|[Qq][1-4][- ]{year}": f"{january} + to_months(3 * {quarter} - 3)",
        # 2020.1 may be October that has been through a float, or a tenth of a year.
        rf"{year}(\.\d\d|[^.].*)|.*\D{year}": f"try_strptime({words}, {months})",
    }
    return f"{_by_shape(text, spellings)}::date::varchar"


def _by_shape(text: str, spellings: Mapping[str, str]) -> str:
    cases = (
        f"when regexp_full_match({text}, '{shape}') then {sql}" for shape, sql in spellings.items()
    )
    return f"(case {' '.join(cases)} end)"


def instant(iso: str, zone: str) -> str:
    """A clock time that occurs twice is the later; one that is skipped has the earlier offset."""
    local = f"try_cast({iso} as timestamp)"
    return f"""case
        when ends_with({iso}, 'Z') then make_timestamptz(epoch_us({local}))
        when strlen({iso}) > 16 and (contains({iso}, '+') or {iso} like '%:%-%')
            then try_cast({iso} as timestamptz)
        else {placed(local, zone)}
    end"""


def placed(clock_time: str, zone: str) -> str:
    if zone == "UTC":
        return f"make_timestamptz(epoch_us({clock_time}))"
    return f"timezone({literal(zone)}, {clock_time})"


def local_day(moment: str, zone: str) -> str:
    if zone == "UTC":
        return f"make_timestamp(epoch_us({moment}))::date"
    return f"timezone({literal(zone)}, {moment})::date"


def midnight_as_date(iso: str, clock_zone: str, dates_zone: str) -> str:
    """The bare date, for a time that is a midnight in `dates_zone`."""
    local = f"timezone({literal(dates_zone)}, {instant('time_', clock_zone)})"
    is_midnight = f"strlen(time_) > 10 and {local}::time = '00:00'"
    as_date = f"if({is_midnight}, {local}::date::varchar, time_)"
    return with_value(iso, "time_", as_date)
