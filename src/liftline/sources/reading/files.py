"""A file on this machine or a remote one, and its bytes."""

import hashlib
import os
import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from datetime import date
from pathlib import Path
from typing import Any

from liftline.common.errors import InputError
from liftline.common.secrets import VARIABLE, url_secrets, without_secrets

CHUNK_BYTES = 1 << 20

_SWITCHES = {"true": True, "false": False}


@dataclass(frozen=True)
class LogFile:
    name: str
    """The path relative to the project where possible, or the URL without credentials."""
    url: str = field(repr=False)
    """What fsspec opens."""
    size: int
    stamp: str
    """Changes whenever the content may have. Empty where the store tells nothing of changes."""
    promised_day: date | None = None
    """The day that `{date}` stands for in this file's path."""
    storage_options: Mapping[str, Any] = field(default_factory=dict, repr=False, compare=False)
    """As in the settings: secrets are looked up only when the file is opened."""
    digest: str = ""
    """Of its rows, if it is an extract of one day of a table."""
    is_delta_table: bool = False
    """Whether it is the folder of one, and not a file."""


def is_remote(url: str) -> bool:
    return "://" in url


def filesystem(url: str, options: Mapping[str, Any]) -> tuple[Any, str]:
    """The fsspec file system of a URL, and the path within it."""
    from fsspec.core import url_to_fs

    system, path = url_to_fs(url, **resolved_options(options))
    system.invalidate_cache()
    return system, path


def resolved_options(options: Mapping[str, Any]) -> dict[str, Any]:
    return {key: _resolved(value) for key, value in options.items()}


def _resolved(value: Any) -> Any:
    """Settings arrive as text, but fsspec wants switches and numbers, and the secrets filled in."""
    if isinstance(value, dict):
        return resolved_options(value)
    if not isinstance(value, str):
        return value
    if re.fullmatch(r"[1-9]\d{0,4}", value):
        return int(value)
    return _SWITCHES.get(value.lower(), VARIABLE.sub(_secret, value))


def _secret(variable: re.Match[str]) -> str:
    if variable[1] not in os.environ:
        raise ValueError(f"storage_options needs the environment variable {variable[1]}")
    return os.environ[variable[1]]


def secrets_of(url: str, options: Mapping[str, Any]) -> list[str]:
    """All that the way to a file holds which may be a secret."""
    found = url_secrets(url)
    for value in options.values():
        if isinstance(value, Mapping):
            found += secrets_of("", value)
        elif isinstance(value, str):
            found += [value, *(os.environ.get(name, "") for name in VARIABLE.findall(value))]
    return found


@contextmanager
def reaching(
    path: str, action: str = "read", options: Mapping[str, Any] | None = None
) -> Iterator[None]:
    """Turns a failure to reach a file into a refusal. Each fsspec backend has its own errors."""
    try:
        yield
    except (InputError, MemoryError):
        raise
    except Exception as error:
        cause = getattr(error, "strerror", None) or f"{type(error).__name__}: {error}"
        cause = without_secrets(cause, secrets_of(path, options or {}))
        # The backend's own error would take its secrets into a traceback.
        raise InputError(f"{path}: cannot be {action}: {cause}") from None


def chunks(file: LogFile) -> Iterator[bytes]:
    with reaching(file.url if is_remote(file.url) else file.name, "read", file.storage_options):
        if is_remote(file.url):
            system, path = filesystem(file.url, file.storage_options)
            stream = system.open(path, "rb")
        else:
            stream = Path(file.url).open("rb")  # noqa: SIM115
        with stream:
            while chunk := stream.read(CHUNK_BYTES):
                yield chunk


def content_hash(file: LogFile) -> str:
    digest = hashlib.sha256()
    for chunk in chunks(file):
        digest.update(chunk)
    return digest.hexdigest()
