"""Short digests that tell whether something must be computed again."""

import hashlib
from functools import cache
from pathlib import Path


def fingerprint(*parts: object) -> str:
    """The parts must have a `repr` that is the same in every process: no sets."""
    return hashlib.blake2b(repr(parts).encode(), digest_size=10).hexdigest()


@cache
def code_fingerprint(*folders: Path) -> str:
    """Changes with the code in the folders, so that an upgrade restates what it affects."""
    files = [
        path
        for folder in folders
        for path in sorted(folder.rglob("*"))
        if path.suffix in (".py", ".sql", ".yaml", ".html")
    ]
    return fingerprint(*(path.read_bytes() for path in files))
