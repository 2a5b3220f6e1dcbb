"""A page's file name: plain ASCII, and distinct even where case is ignored."""

import re
from hashlib import blake2b

_LONGEST = 60


def page_file(kind: str, name: str) -> str:
    plain = re.sub(r"[^a-z0-9_-]+", "-", name.lower())[:_LONGEST]
    if plain == name:
        return f"{kind}-{name}.html"
    # No plain name holds a dot, so none can pass for one of these.
    digest = blake2b(name.encode(), digest_size=6).hexdigest()
    return f"{kind}-{plain.strip('-')}".rstrip("-") + f".{digest}.html"
