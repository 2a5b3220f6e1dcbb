"""Finds the user ids that stand for "not logged in", whatever they are called.

No person has dozens of anonymous ids, or clicks like a crowd. A file tells of its few suspects,
and all files of all sources together decide, so a small file is read like the large ones.
"""

import hashlib
import re
from collections import Counter, defaultdict
from collections.abc import Sequence

from liftline.common.sql import Connection, identifier, literals
from liftline.sources.logs.stored import event_logs
from liftline.sources.schema import EVENT_KINDS, KINDS, NO_USER, SourceKind
from liftline.store.manifest import Manifest

_CROWD = 30
"""So many devices, or so many clicks in the files where the id stands out."""
_SUSPECTS_A_FILE = 5
_TIMES_AS_BUSY = 10
_SAMPLED_CLICKS = 50_000
_MEANS_NOBODY = (
    r"(?i)[\W_]*(guest|visitor|anon(ym(ous|e)?)?|unknown|unidentified|unauthenticated|default"
    r"|no(ne|body|t.?(logged|signed).?in|t.?set|t.?available|.?user|.?id)|(logged|signed).?out"
    r"|null|nil|undefined|missing|empty|blank|placeholder|redacted|false|gast|invitado|ゲスト|비회원)"
    r"(.?(user|customer|visitor|id))?[\W_]*"
)
_SPELT_LIKE_NOBODY = "|".join(
    [
        r"(?i)-1|[0-]+|[f-]{8,}|9{4,}|[\W_]+",
        # What a blank becomes in a log whose ids are hashed.
        *(hashlib.new(name).hexdigest() for name in ("md5", "sha1", "sha256")),
    ]
)
"""Any of these may be a real id, so the spelling alone decides nothing."""
_DEVICE = re.compile(r"(^|_)(device|browser|os|platform|user_agent|ip|country)(_|$)")


def suspects_devices(db: Connection, scan: str) -> list[tuple[int, str, list[str]]]:
    """Each with its log, and digests of its anonymous ids."""
    linked = f"(select _file, user_id, anonymous_id from {scan} where anonymous_id is not null)"
    return db.execute(
        f"""
        with several as (
            select _file, user_id from {linked}
            group by all having min(anonymous_id) < max(anonymous_id)
        ),
        devices as (
            select distinct _file, user_id, left(md5(anonymous_id), 6) as digest
            from {linked} semi join several using (_file, user_id)
        )
        select _file, user_id, min(digest, {_CROWD}) from devices group by _file, user_id
        qualify row_number() over (partition by _file order by count(*) desc, user_id)
            <= {_SUSPECTS_A_FILE}
        order by all
        """
    ).fetchall()


def suspects_clicks(
    db: Connection, scan: str, columns: Sequence[str], rows: int
) -> list[tuple[int, str, int]]:
    """The ids that say that they are nobody's, or are far busier than the rest and like a crowd.

    Each comes with its log and its clicks. A bot is as busy, but it keeps its variant and its
    device, and the check `outliers` names it.
    """
    stride = rows // _SAMPLED_CLICKS + 1
    device = ", ".join(["''", *map(identifier, filter(_DEVICE.search, columns))])
    return db.execute(
        f"""
        with sample as materialized (
            select _file, user_id, experiment, variant, concat({device}) as device from {scan}
            where anonymous_id is null and hash(_line) % {stride} = 0
        ),
        counted as materialized (
            select _file, user_id, count(*) as clicks from sample group by all
        ),
        sixth as (
            select _file, max(clicks, {_SUSPECTS_A_FILE + 1})[-1] as least from counted group by all
        )
        select _file, user_id, clicks * {stride}
        from counted join sixth using (_file) join sample using (_file, user_id)
        where clicks >= {_TIMES_AS_BUSY} * least
        group by _file, user_id, clicks, experiment
        having min(variant) < max(variant) or min(device) < max(device)
            or regexp_full_match(user_id, '{_SPELT_LIKE_NOBODY}')
        union
        select _file, user_id, clicks * {stride} from counted
        where regexp_full_match(user_id, '{_MEANS_NOBODY}')
        order by all
        """
    ).fetchall()


def placeholder_ids(manifest: Manifest) -> list[str]:
    devices: dict[str, set[str]] = defaultdict(set)
    clicks = Counter[str]()
    for log in event_logs(manifest):
        clicks.update(log.contents.crowded_clicks)
        for user_id, digests in log.contents.devices.items():
            devices[user_id].update(digests)
    sizes = clicks | Counter({user_id: len(seen) for user_id, seen in devices.items()})
    return sorted(user_id for user_id, size in sizes.items() if size >= _CROWD)


def nobodys_ids(manifest: Manifest, kind: SourceKind) -> list[str]:
    """The placeholders that this kind's stored rows may have."""
    known = placeholder_ids(manifest) if kind in EVENT_KINDS else []
    return [NO_USER, *known] if KINDS[kind].holds_orders else known


def may_mean_nobody(column: str) -> str:
    """SQL for an id that is spelt like a placeholder."""
    spellings = (_MEANS_NOBODY, _SPELT_LIKE_NOBODY)
    return " or ".join(f"regexp_full_match({column}, '{each}')" for each in spellings)


def is_nobodys(placeholders: list[str]) -> str:
    """SQL for a row that has a placeholder, and no other id."""
    return f"(user_id in {literals(placeholders)} and anonymous_id is null)"


def without_placeholders(rows: str, placeholders: list[str]) -> str:
    """The anonymous id stands in for a placeholder, as for a blank. Without one, the row goes."""
    if not placeholders:
        return rows
    is_placeholder = f"user_id in {literals(placeholders)}"
    return f"""select * replace (
        if({is_placeholder}, anonymous_id, user_id) as user_id,
        if({is_placeholder}, null, anonymous_id) as anonymous_id
    ) from ({rows}) where not {is_nobodys(placeholders)}"""
