"""A `connection` setting: where it leads, and what in it must never be shown."""

import os
import re
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from urllib.parse import quote, unquote

from liftline.common.errors import InputError
from liftline.common.secrets import VARIABLE, url_secrets, without_secrets

# SQLAlchemy's URLs name a Python driver after the `+`.
_URL = re.compile(r"([a-z][a-z0-9_]*)(?:\+\w+)?://(.*)", re.IGNORECASE | re.DOTALL)
_PORT = r"(?:\d+|\$\{\w+\})(?:[,/][^@]*)?\?"
"""Before options, which may hold an `@` too."""
# A password that was pasted in may hold `/` or `@`.
_LOGIN = re.compile(rf"([^:/?\[]*):(?!{_PORT})(.*?)@(?=[^@?]*(?:\?\w+=.*)?$)", re.DOTALL)
_PASSWORD_VARIABLE = re.compile(r"(?<=:)\$\{(\w+)\}(?=@)|(?<=[?&]password=)\$\{(\w+)\}")
_SYNONYMS = {"postgres": "postgresql", "sqlite3": "sqlite"}
_FILE_SCHEMES = ("sqlite", "duckdb")


@dataclass(frozen=True)
class Address:
    name: str
    """As the settings have it, less any credentials."""
    scheme: str
    url: str = field(repr=False)
    root: Path
    """The project's folder."""
    file: Path | None
    """For a database that is one file on this machine."""
    secrets: tuple[str, ...] = field(repr=False)

    @classmethod
    def of(cls, root: Path, connection: str) -> "Address":
        name = shown(connection)
        variables = VARIABLE.findall(connection)
        if unset := [variable for variable in variables if not os.environ.get(variable)]:
            raise InputError(f"{name}: the environment variable {unset[0]} is not set")
        filled = _PASSWORD_VARIABLE.sub(lambda v: _encoded(os.environ[v[1] or v[2]]), connection)
        filled = VARIABLE.sub(lambda variable: os.environ[variable[1]], filled)
        if not (parts := _URL.fullmatch(filled.strip())):
            raise InputError(
                f"{name}: not a URL such as postgresql://host/shop, sqlite:///shop.db "
                "or duckdb:///dbt.duckdb"
            )
        scheme, rest = _SYNONYMS.get(parts[1].lower(), parts[1].lower()), parts[2]
        if scheme in _FILE_SCHEMES:
            path = Path(rest.removeprefix("/").partition("?")[0]).expanduser()
            return cls(name, scheme, "", root, root.absolute() / path, ())
        secrets = [os.environ[variable] for variable in variables]
        if login := _LOGIN.match(rest):
            user, password = map(_encoded, login.groups())
            rest = f"{user}:{password}@{rest[login.end() :]}"
            secrets.append(f'"{unquote(user)}"')
        url = f"{scheme}://{rest}"
        return cls(name, scheme, url, root, None, (*secrets, *url_secrets(url)))

    @property
    def place(self) -> str:
        """Tells one database from another."""
        return self.file.name if self.file else shown(self.url)

    def file_stamps(self) -> list[tuple[int, int]]:
        """Change whenever a database that is a file may have. Readers leave an empty log behind."""
        stamps = []
        for ending in ("", "-wal", ".wal") if self.file else ():
            with suppress(OSError):
                status = Path(f"{self.file}{ending}").stat()
                stamps += [(status.st_size, status.st_mtime_ns)] if status.st_size else []
        return stamps

    def hiding_secrets(self, message: str) -> str:
        return without_secrets(message, self.secrets)


def _encoded(part: str) -> str:
    """A user or a password, for a URL. A `%` is an escape only if an encoder could write it."""
    decoded = unquote(part)
    escapes = {escape.upper() for escape in re.findall("%.?.?", part)}
    is_encoded = not re.search(r"[@/?#\s]", part) and "\ufffd" not in decoded
    # Encoders differ only in how much punctuation they escape.
    is_encoded &= all(re.fullmatch("%[0-9A-F]{2}", e) and not unquote(e).isalnum() for e in escapes)
    return quote(decoded if is_encoded else part, safe="")


def shown(connection: str) -> str:
    """Text that is no URL may be a password, or hold one in any form."""
    if VARIABLE.fullmatch(connection):
        return connection
    if not (parts := _URL.fullmatch(connection.strip())):
        return "connection"
    login = _LOGIN.match(parts[2])
    place = re.split(r"[?;]\w+=", parts[2][login.end() if login else 0 :])[0]
    return f"{parts[1]}://{place if place.startswith('/') else place.rpartition('@')[2]}"
