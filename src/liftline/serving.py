"""Which variant a user gets, by an allocation file. Sites import this, so it imports little."""

import hashlib
import math
import re
from collections.abc import Mapping
from itertools import count
from typing import Any

Document = dict[str, Any]

_HALF_A_CHARACTER = re.compile(r"[\ud800-\udfff]")


def choose(
    document: Mapping[str, Any], user_id: str | int, version: int | str | None = None
) -> tuple[str, int]:
    """A user's variant, and the version to remember for them and to pass in when they return.

    The version may be text, as a cookie gives it. Without one that the file has, as few users
    change variant as the change of shares allows for. `choose.js` must give the same answers.
    """
    user, split = _spelt(user_id), _split_for(document, version)

    def uniform(*parts: str) -> float:
        text = "\n".join([document["experiment"], user, *parts])
        digest = hashlib.sha256(text.encode())
        return (int(digest.hexdigest()[:12], 16) + 0.5) / 16**12

    shares: dict[str, float] = split["shares"]
    variant = min(shares, key=lambda name: -math.log(uniform(name)) / shares[name])
    if variant == split.get("any"):
        attempts = (
            {
                factor["name"]: max(
                    factor["levels"], key=lambda level: uniform(factor["name"], level, str(attempt))
                )
                for factor in split["factors"]
            }
            for attempt in count()
        )
        levels = next(
            a for a in attempts if not any(p.items() <= a.items() for p in split["forbidden"])
        )
        variant = "/".join(levels.values())
    return variant, split["version"]


def _spelt(user_id: object) -> str:
    """As JavaScript hashes it. pandas makes 7.0 of 7, and NaN of an id that is absent."""
    if isinstance(user_id, float) and user_id.is_integer() and abs(user_id) < 2**53:
        return str(int(user_id))
    if user_id is None or isinstance(user_id, float | bool):
        raise TypeError(f"The user id must be text or an exact whole number, not {user_id}")
    return _HALF_A_CHARACTER.sub("\ufffd", str(user_id))


def _split_for(document: Mapping[str, Any], version: int | str | None) -> Document:
    """An outcome holds for returning users too, and only while it is the newest split."""
    splits: dict[int, Document] = {split["version"]: split for split in document["splits"]}
    current = splits[document["version"]]
    try:
        stored = splits[int(version or 0)]
    except (KeyError, ValueError):
        return current
    return current if stored.get("everyone") or current.get("everyone") else stored
