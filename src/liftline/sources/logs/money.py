"""Puts a log's amounts into one currency.

Logs are stored as their files have them, so a new rate or another `currency` reads no file again.
"""

from collections.abc import Iterator, Sequence
from datetime import date
from functools import cached_property

from liftline.common.fingerprint import fingerprint
from liftline.common.sql import Connection, identifier, literal
from liftline.sources.currencies import code_of
from liftline.sources.quotes import misquoted, reverses_worth
from liftline.store.manifest import CurrencySeen, StoredLog


def currencies_seen(
    db: Connection, scan: str, columns: Sequence[str], amounts: Sequence[str]
) -> list[tuple[int, CurrencySeen]]:
    """Each with its log."""
    written = "coalesce(currency, '')" if "currency" in columns else "''"
    target = "if(_converted is null, null, _converted_to)" if "_converted" in columns else "null"
    is_money = " or ".join(f"{identifier(name)} <> 0" for name in amounts)
    rows = db.execute(
        f"select _file, min(day), {written}, {target} from {scan} where {is_money} "
        "group by 1, 3, 4 order by all"
    ).fetchall()
    return [(log_id, CurrencySeen(*seen)) for log_id, *seen in rows]


def misquoted_logs(db: Connection, rates: str, ours: str) -> dict[int, str]:
    """For each log with a rate that cannot be right, its line and the cause."""
    quotes = db.execute(
        f"""
        select _file, min(_line) as line, currency, rate from ({rates})
        group by all order by line desc
        """
    ).fetchall()
    return {
        log_id: f"line {line}: the rate of {currency} is {rate:g}, {cause}"
        for log_id, line, currency, rate in quotes
        if (cause := misquoted(currency, rate, ours))
    }


class Money:
    """`rates` is SQL for `day`, `currency` and `rate`, and `rate_logs` are what it reads."""

    def __init__(
        self,
        stated: str | None,
        logs: Sequence[StoredLog],
        rates: str,
        rate_logs: Sequence[StoredLog],
    ) -> None:
        self._stated = stated
        self._rates = f"(select day, upper(currency) as currency, rate from ({rates}))"
        self._rate_logs = rate_logs
        self._seen = [seen for log in logs for seen in log.contents.currencies or ()]
        self._codes = {
            written: code_of(written, stated)
            for written in sorted({seen.written for seen in self._seen} - {""})
        }

    @cached_property
    def currency(self) -> str | None:
        """Ours. Unless it is stated: the log's only one, the export's own, or else the first."""
        days = [(seen.first_day, self._codes[seen.written]) for seen in self._seen if seen.written]
        first = min(days)[1] if days else None
        exports = min((seen.converted_to for seen in self._seen if seen.converted_to), default=None)
        is_single = len(set(self._codes.values())) == 1
        return self._stated or (first if is_single else exports or first)

    @cached_property
    def converts(self) -> bool:
        return any(
            self._codes[seen.written] != self.currency
            if seen.written
            else seen.converted_to and seen.converted_to == self.currency
            for seen in self._seen
        )

    @property
    def code(self) -> str:
        """SQL for the code of a row's currency, however it is written."""
        codes = {self.currency: self.currency} | self._codes
        cases = " ".join(f"when {literal(a)} then {literal(b)}" for a, b in codes.items())
        return f"case currency {cases} end"

    def version(self, day: date) -> str:
        """Changes when the day's amounts may have, though its rows have not."""
        if not self.converts:
            return ""
        rates = [
            [rows.digest for since, rows in log.contents.days.items() if since <= day]
            for log in self._rate_logs
        ]
        return fingerprint(self.currency, [digests for digests in rates if digests])

    def converted(self, rows: str, amounts: Sequence[str]) -> str:
        """Adds `_unconverted`: the currency of a row whose amounts have become NULL."""
        if not self.converts:
            return f"select *, null::varchar as _unconverted from ({rows})"
        ours, names = literal(self.currency), list(map(identifier, amounts))
        is_money = " or ".join(f"{name} <> 0" for name in names)
        values = ", ".join(f"{name} * _rate as {name}" for name in names)
        return f"""
            select * exclude (_code, _rate) replace ({values}),
                if(_rate is null, _code, null) as _unconverted
            from (
                select money.*, case
                    when _code = {ours} or ({is_money}) is not true then 1
                    when _converted_to = {ours} and _converted is not null
                        then abs(_converted / revenue)
                    when _code is null then 1
                    else coalesce(own.rate, abs(_converted / revenue) * exports.rate)
                end as _rate
                from (select *, {self.code} as _code from ({rows})) as money
                asof left join {self._rates} as own
                    on money._code = own.currency and money.day >= own.day
                asof left join {self._rates} as exports
                    on money._converted_to = exports.currency and money.day >= exports.day
            )"""

    def notes(self, db: Connection, rows: str, amounts: Sequence[str]) -> Iterator[str]:
        """Why some amounts of these rows are NULL, or not in the currency that one might expect."""
        if not self.converts:
            return
        yield from self._unlikely_rates(db)
        lacking = []
        # A refund may convert as its order did, which only the rows can tell.
        if self._may_lack_a_rate():
            found = db.execute(
                f"select _unconverted, min(day) from ({self.converted(rows, amounts)}) "
                "where _unconverted is not null group by all order by all"
            )
            lacking = [f"{code} from {day}" for code, day in found.fetchall()]
        if lacking and self._stated:
            yield (
                f"no exchange rate turns {', '.join(lacking)} into {self.currency}, so results "
                "that need those amounts are NULL. Add the rates to sources.exchange_rates."
            )
        elif lacking:
            yield (
                f"amounts are in {self.currency} and also in {', '.join(lacking)}, so results that "
                "need the latter are NULL. Set `currency` and sources.exchange_rates. If they are "
                f"""already converted, say so: `computed: {{currency: "'{self.currency}'"}}`."""
            )
        elif not self._stated and set(self._codes.values()) != {self.currency}:
            yield (
                f"amounts are taken in {self.currency}, as the export has converted them. "
                "Set `currency` to confirm that, or to choose another."
            )

    def _unlikely_rates(self, db: Connection) -> Iterator[str]:
        """Those in use that may be upside down. Markets move, so only the analyst can say."""
        if not (self._stated and self._rate_logs):
            return
        first_days: dict[str, date] = {}
        for day, written, _ in sorted(self._seen, key=lambda seen: seen.first_day):
            first_days.setdefault(self._codes.get(written, ""), day)
        quotes = db.execute(
            f"select *, lead(day) over (partition by currency order by day) from {self._rates} "
            "order by day, currency"
        )
        for day, code, rate, until in quotes.fetchall():
            is_used = first_days.get(code, date.max) < (until or date.max)
            if is_used and reverses_worth(code, rate, self._stated):
                del first_days[code]
                yield (
                    f"the rate of {code} from {day} is {rate:g}, which is probably upside down: a "
                    f"rate is {self._stated} per {code}, so it would be {1 / rate:.4g}. It is used "
                    'as written. To invert all rates, add `computed: {rate: "1 / rate::double"}`.'
                )

    def _may_lack_a_rate(self) -> bool:
        since: dict[str | None, date] = {self.currency: date.min}
        for log in self._rate_logs:
            for first_day, written, _ in log.contents.currencies or ():
                since[written.upper()] = min(first_day, since.get(written.upper(), date.max))
        return any(
            all(first_day < since.get(way, date.max) for way in (self._codes[written], target))
            for first_day, written, target in self._seen
            if written
        )
