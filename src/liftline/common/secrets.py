"""Keeps secrets, and where need be the values in users' files, out of names and messages."""

import re
from collections.abc import Collection, Iterable
from urllib.parse import quote, unquote

# A password that was pasted in may hold `/` or `@`. What follows `host:` as digits is a port.
_LOGIN = re.compile(
    r"(?:(?<=://)|(?<=[ps]:/)(?!/))"  # A slash may have been lost, as `Path` loses it.
    r"(?:[^/\s:@\[]*:(?!\d+/)(?:(?!://)\S)*|[^/\s]*)@"
)
# In any other scheme, `?` alone is a wildcard.
_QUERY = re.compile(
    r"""(https?://[^\s?]*|://[^\s?]*(?=\?[\w.-]+=))\?\S*?(?=[:;,.'")]*(?:\s|$))""", re.IGNORECASE
)
QUOTED = re.compile(r"""(?<!\w)(['"])(?P<value>.*?)\1(?!\w)""")
VARIABLE = re.compile(r"\$\{(\w+)\}")
"""In a setting, it stands for a value from the environment."""
_HEADER = re.compile(r"(?<=the file has )[^;\n]*")
_SHORTEST_SECRET = 5
_HIDDEN = "***"


def without_credentials(text: str) -> str:
    """Drops the user, the password and the query, which may be a signature, from each URL."""
    return _QUERY.sub(r"\1", _LOGIN.sub("", text))


def url_secrets(url: str) -> list[str]:
    """The password, or the token that stands for a user, and the query's values."""
    logins = [login[:-1].split(":", 1)[-1] for login in _LOGIN.findall(url)]
    return logins + re.findall(r"[?&][\w.-]+=([^&#]+)", _LOGIN.sub("", url))


def without_secrets(text: str, secrets: Iterable[str]) -> str:
    """For another library's message, which may quote a secret alone and in any spelling."""
    spellings = {form for one in secrets for form in (one, unquote(one), quote(one, safe=""))}
    text = without_credentials(text)
    for secret in sorted(spellings, key=len, reverse=True):
        if len(secret) >= _SHORTEST_SECRET:
            text = text.replace(secret, _HIDDEN)
    return text


def without_values(message: str, names: Collection[str] = ()) -> str:
    """Hides all that a message quotes from a file, except these names. Any of it may be an id."""
    message = _HEADER.sub("…", message)
    return QUOTED.sub(lambda quoted: quoted[0] if quoted["value"] in names else "'…'", message)
