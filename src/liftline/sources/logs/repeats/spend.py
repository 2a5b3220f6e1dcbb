"""Spend has no ids. A date and channel that a later export also holds is replaced."""

import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from datetime import date
from pathlib import PurePosixPath

from liftline.common.sql import Connection, literal
from liftline.sources.logs.repeats.origins import Origin

Costs = Mapping[date, float]
Feed = tuple[int, str]
"""A block's files whose paths name one platform, or none."""

_RESTATED_SHARE = 0.1
"""A platform restates a day's cost by less than this."""

FATES = f"""
    with cells as (
        select day, channel, export, min(_split_by) as split_by, list(distinct _detail) as details,
            sum(cost) as cost
        from candidates group by day, channel, export
    ),
    replaced as (
        select old.day, old.channel, old.export, bool_and(
            abs(old.cost - new.cost) > {_RESTATED_SHARE} * greatest(abs(old.cost), abs(new.cost))
        ) as is_far
        from cells as old join cells as new using (day, channel)
        where new.export > old.export
            -- Files for different ad groups, say, are parts of a whole.
            and (old.split_by = new.split_by and not list_has_any(old.details, new.details))
                is not true
        group by all
    ),
    counted as (from candidates anti join replaced using (day, channel, export)),
    tracked as (from counted where revenue is not null and _revenue_is_blank is not true)
    select _file, _line, day, if(is_far, 'overruled', 'repeat') as fate, false as is_void
    from candidates join replaced using (day, channel, export)
    union all
    select _file, _line, day, 'kept', true
    from counted anti join tracked using (channel) where _revenue_is_blank
"""
"""Of the rows that are replaced, and of those whose channel's revenue is blank throughout."""


def untracked_rows(judged: str) -> str:
    return f"select _file, _line, true as _is_untracked from {judged} where fate = 'kept'"


def channels_apart(
    db: Connection, rows: str, origins: Sequence[Origin]
) -> dict[int, dict[str, str]]:
    """For each log, new names for the channels that it shares with another platform."""
    feeds = {_feed(origin): origin for origin in origins}
    if len(feeds) < 2:
        return {}
    feed_of = {origin.export: _feed(origin) for origin in origins}
    costs: dict[str, dict[Feed, dict[date, float]]] = defaultdict(lambda: defaultdict(dict))
    for export, channel, day, cost in db.execute(
        f"select export, channel, day, sum(cost) from ({rows}) group by all order by all"
    ).fetchall():
        costs[channel][feed_of[export]][day] = cost
    names: dict[Feed, dict[str, str]] = defaultdict(dict)
    for channel, by_feed in sorted(costs.items()):
        platforms = _platforms(feeds, by_feed)
        labels = _labels([feeds[max(platform, key=_is_named)] for platform in platforms])
        for platform, label in zip(platforms, labels, strict=True) if platforms[1:] else ():
            for feed in platform:
                names[feed][channel] = f"{channel} ({label})"
    return {origin.log.id: names[_feed(origin)] for origin in origins if names[_feed(origin)]}


def _feed(origin: Origin) -> Feed:
    return origin.block, origin.platform


def _is_named(feed: Feed) -> bool:
    return bool(feed[1])


def _platforms(feeds: Mapping[Feed, Origin], costs: Mapping[Feed, Costs]) -> list[list[Feed]]:
    """The feeds that have a channel, grouped by the platform that they report on."""

    def are_one(one: Feed, other: Feed) -> bool:
        first, second = feeds[one].source, feeds[other].source
        if first.platform or second.platform:
            return first.platform == second.platform
        if first.preset and second.preset and first.preset != second.preset:
            return False
        if _is_named(one) and _is_named(other) and feeds[one].platform != feeds[other].platform:
            return False
        if feeds[one].block == feeds[other].block:
            return True
        pairs = [
            (cost, costs[other][day]) for day, cost in costs[one].items() if day in costs[other]
        ]
        far = [abs(a - b) > _RESTATED_SHARE * max(abs(a), abs(b)) for a, b in pairs if a or b]
        return sum(far) <= len(far) / 2

    platforms: list[list[Feed]] = []
    for feed in sorted(costs):
        home = next((known for known in platforms if all(are_one(f, feed) for f in known)), None)
        if home is None:
            platforms.append([feed])
        else:
            home.append(feed)
    return platforms


def _labels(origins: Sequence[Origin]) -> list[str]:
    """The first of the presets, the paths and the blocks' numbers that tells them all apart."""
    sources = [origin.source for origin in origins]
    paths = [_last_fixed_name(source.path) for source in sources]
    for labels in (
        [s.platform or s.preset or path for s, path in zip(sources, paths, strict=True)],
        [s.platform or path for s, path in zip(sources, paths, strict=True)],
        [o.source.platform or o.platform or p for o, p in zip(origins, paths, strict=True)],
    ):
        if all(labels) and len(set(labels)) == len(labels):
            return labels
    return [
        origin.source.platform or f"block {origin.block + 1} {origin.platform}".strip()
        for origin in origins
    ]


def _last_fixed_name(path: str) -> str:
    """`google`, for `spend/google/*.csv` or `spend/google_{date}.csv`. Never a URL's login."""
    fixed = re.split(r"[*?[{]", re.sub(r".*://[^/]*", "", path))[0]
    return PurePosixPath(fixed).stem.strip("_-. ")


def renamed(rows: str, channels: Mapping[int, Mapping[str, str]]) -> str:
    if not channels:
        return rows
    logs = defaultdict(list)
    for log_id, names in channels.items():
        for pair in names.items():
            logs[pair].append(log_id)
    cases = " ".join(
        f"when channel = {literal(old)} and _file in {ids} then {literal(new)}"
        for (old, new), ids in logs.items()
    )
    return f"select * replace (case {cases} else channel end as channel) from ({rows})"
