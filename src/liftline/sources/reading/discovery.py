"""Finds the files that a source's path stands for."""

import fnmatch
import os
import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import date
from errno import EINVAL, ENOENT
from functools import cache
from itertools import takewhile
from pathlib import Path
from typing import Any

from liftline.common.errors import InputError
from liftline.common.secrets import without_credentials
from liftline.sources.reading.files import LogFile, filesystem, is_remote, reaching
from liftline.sources.settings import DATE_FIELD, ISO_DAY, FileFormat

Entry = dict[str, Any]
"""What fsspec says of a file or a folder."""
DateParts = Mapping[str, str]

_WILDCARD = re.compile(r"[*?[]|\{date[:}]")
_NOT_DATA = re.compile(
    r"\..*|~\$.*|_(SUCCESS|(common_)?metadata|temporary|delta_log|(started|committed)_.*)"
    r"|__MACOSX|Thumbs\.db|desktop\.ini|.*(\.(crc|tmp|part|crdownload|_COPYING_)|_\$folder\$|~)"
)
_DELTA_LOG = "_delta_log"
_EXPORT = "export its current rows as plain Parquet, or read it with a `query`"
_TABLE_MARKERS = {
    _DELTA_LOG: ("a Delta", "give the table's own folder as `path`, and choose rows with `where`"),
    ".hoodie": ("a Hudi", _EXPORT),
    "*.metadata.json": ("an Iceberg", _EXPORT),
}
_TABLE_PART = re.compile(r"/((data|[^/=]+=[^/]*)/)+$")
"""The folders between such a table's root and its files."""
_INTRADAY = re.compile(r"(.*events_)(intraday_)?(\d{4}-?\d\d-?\d\d)")
_CONTENT_TAGS = ("etag", "md5hash", "content-md5", "generation")
_CHANGE_TIMES = ("mtime", "lastmodified", "last_modified", "last-modified", "updated", "created")


def discover(root: Path, source: FileFormat) -> list[LogFile]:
    """The source's files, sorted by name. A folder stands for all the files under it.

    A folder that the path names outright must be there. A Delta table is listed as one file.
    """
    with reaching(source.path, "listed", source.storage_options):
        place = _Place.of(root, source.path, source.storage_options)
        files = {file.name: file for file in place.files()}
    if not files and place.pattern.startswith("http"):
        # A web server's sign-in page or error page cannot be told from an empty listing.
        raise InputError(f"{source.path}: the server has no such file, or wants a sign-in")
    return _without_superseded([files[name] for name in sorted(files)])


def locate(root: Path, path: str, storage_options: Mapping[str, Any] | None = None) -> LogFile:
    """The one file or Delta table at `path`, which is taken as it is written."""
    with reaching(path, "read", storage_options):
        place = _Place.of(root, path, storage_options or {})
        entry = place.entry(place.whole_path)
        if entry and entry["type"] == "file":
            return place.file(entry)
        if entry and (table := place.delta_table()):
            return table
    cause = "a folder or a device, not a file" if entry else "no such file"
    raise InputError(f"{path}: {cause}")


@dataclass(frozen=True)
class _Place:
    """A pattern on a file system. It walks by itself, since globs take failures for emptiness."""

    system: Any
    options: Mapping[str, Any]
    root: str
    base: str
    """The part of the path that is no pattern, whatever characters it holds."""
    pattern: str
    origin: str | None
    """For a remote path, what goes before a path of the file system to make its URL."""

    @classmethod
    def of(cls, root: Path, path: str, options: Mapping[str, Any]) -> "_Place":
        path = path.removeprefix("file://")
        if is_remote(path):
            system, inner = filesystem(path, options)
            origin = path.rstrip("/").removesuffix(inner.strip("/"))
            return cls(system, options, "", "/" * inner.startswith("/"), inner.strip("/"), origin)
        home = root.absolute().as_posix().rstrip("/") + "/"
        local = Path(path).expanduser() if path.startswith("~/") else Path(path)
        whole = local.as_posix()
        base = home if whole.startswith(home) or not local.anchor else Path(local.anchor).as_posix()
        return cls(filesystem("file://", {})[0], {}, home, base, whole.removeprefix(base), None)

    @property
    def whole_path(self) -> str:
        return self.base + self.pattern

    @property
    def fixed_folder(self) -> str:
        """The deepest folder that the pattern names outright."""
        steps = takewhile(lambda step: not _WILDCARD.search(step), _steps(self.pattern)[:-1])
        return self.base + "".join(f"{step}/" for step in steps)

    def entry(self, path: str) -> Entry | None:
        try:
            return {**self.system.info(path), "name": path}
        except (FileNotFoundError, NotADirectoryError) as error:
            _raise_outage(error)
            return None

    def files(self) -> Iterator[LogFile]:
        is_signed = self.pattern.startswith("http") and "?" in self.pattern
        if is_signed and re.search(r"\*|\{date[:}]", self.pattern.partition("?")[0]):
            raise OSError(EINVAL, "a URL with a query names one file, and can have no * or {date}")
        may_be_literal = is_signed or not re.search(r"[*?{]", self.pattern)
        entry = self.entry(self.whole_path) if may_be_literal else None
        if entry and (one := self.file(entry) if entry["type"] == "file" else self.delta_table()):
            yield one
            return
        if (root := _TABLE_PART.sub("/", self.fixed_folder)) != self.fixed_folder:
            # The login may reach no higher than the path does.
            with suppress(FileNotFoundError, NotADirectoryError, PermissionError):
                self._refuse_table(root, self.system.ls(root, detail=True))
        for entry, parts in self._walk(self.base, _steps(self.pattern), {}):
            try:
                day = date(*(int(parts[key]) for key in "Ymd")) if parts else None
                yield replace(self.file(entry), promised_day=day)
            except (ValueError, FileNotFoundError):
                continue  # The digits are no date, or the file has just been removed.

    def delta_table(self) -> LogFile | None:
        try:
            log = self.system.ls(f"{self.whole_path}/{_DELTA_LOG}", detail=True)
        except (FileNotFoundError, NotADirectoryError):
            return None
        commits = [entry for entry in log if re.fullmatch(r"\d+\.json", _last_name(entry))]
        if not commits:
            return None
        latest = self.file(max(commits, key=_last_name))
        stamp = f"{latest.name}:{latest.stamp}"
        return replace(self.file({"name": self.whole_path}), stamp=stamp, is_delta_table=True)

    def file(self, entry: Entry) -> LogFile:
        if self.origin is None:
            path = os.path.normpath(entry["name"])
            status = Path(path).stat()
            stamp = f"{status.st_size}:{status.st_mtime_ns}:{status.st_ctime_ns}"
            # Archives made on Windows unpack to names that are not UTF-8.
            raw_name = os.fsencode(Path(path).as_posix().removeprefix(self.root))
            return LogFile(raw_name.decode(errors="backslashreplace"), path, status.st_size, stamp)
        url = self.origin + entry["name"].lstrip("/")
        size, version = entry.get("size") or 0, _version(entry)
        stamp = f"{size}:{version}" if version else ""
        return LogFile(without_credentials(url), url, size, stamp, None, self.options)

    def _walk(
        self, folder: str, steps: Sequence[str], parts: DateParts
    ) -> Iterator[tuple[Entry, DateParts]]:
        step, *rest = steps
        if rest and not _WILDCARD.search(step):
            yield from self._walk(f"{folder}{step}/", rest, parts)
            return
        if step == "**":
            yield from self._walk(folder, rest or ["*"], parts)
        for name, entry in self._listing(folder, step):
            is_folder = entry["type"] == "directory"
            if step == "**":
                if is_folder and not entry.get("islink"):
                    yield from self._walk(f"{folder}{name}/", steps, parts)
            elif (found := _match(step, name, parts)) is None:
                continue
            elif is_folder and (rest or "*" not in step):
                yield from self._walk(f"{folder}{name}/", rest or ["**"], found)
            elif entry["type"] == "file" and not rest:
                yield entry, found

    def _listing(self, folder: str, step: str) -> Iterator[tuple[str, Entry]]:
        try:
            entries = self.system.ls(folder, detail=True)
        except (FileNotFoundError, NotADirectoryError):
            if folder == self.fixed_folder:
                raise FileNotFoundError(ENOENT, "there is no such folder") from None
            return
        self._refuse_table(folder, entries)
        for entry in entries:
            name = _last_name(entry)
            is_itself = entry["name"].strip("/") == folder.strip("/")
            if not is_itself and (_NOT_DATA.fullmatch(step) or not _NOT_DATA.fullmatch(name)):
                yield name, (entry.get("islink") and self.entry(entry["name"])) or entry

    def _refuse_table(self, folder: str, entries: Sequence[Entry]) -> None:
        names = set(map(_last_name, entries))
        if "metadata" in names:
            names.update(map(_last_name, self.system.ls(f"{folder}metadata", detail=True)))
        for marker, (table, advice) in _TABLE_MARKERS.items():
            if fnmatch.filter(names, marker):
                raise OSError(
                    EINVAL,
                    f"it is {table} table, whose folder also holds replaced and deleted rows; "
                    + advice,
                )


def _last_name(entry: Entry) -> str:
    return str(entry["name"].rstrip("/").rpartition("/")[2])


def _raise_outage(error: OSError) -> None:
    """Over HTTP, fsspec reports every failure as an absent file, which would delete its rows."""
    cause = error.__cause__
    is_unreachable = isinstance(cause, OSError) and not isinstance(cause, FileNotFoundError)
    if cause and (is_unreachable or getattr(cause, "status", 404) != 404):
        raise cause


def _steps(pattern: str) -> list[str]:
    """A step for each level of folders, with each date spelled as {date:%Y}, {date:%m}, …"""

    def spelled(field: re.Match[str]) -> str:
        return re.sub("%[Ymd]", r"{date:\g<0>}", field[1] or ISO_DAY)

    return DATE_FIELD.sub(spelled, pattern).split("/")


@cache
def _expression(step: str) -> re.Pattern[str]:
    pieces = []
    for piece in re.findall(r"\{date:%.\}|\[.+?\]|.", step):
        if piece.startswith("{date:"):
            pieces.append(r"((?:19|20)\d\d)" if "Y" in piece else r"(\d\d)")
        else:
            pieces.append(".*?" if piece == "*" else fnmatch.translate(piece)[:-2])
    return re.compile("".join(pieces))


def _match(step: str, name: str, parts: DateParts) -> DateParts | None:
    """The parts of the date known after this step, unless the name does not fit or disagrees."""
    if name == step:
        return parts
    if not (match := _expression(step).fullmatch(name)):
        return None
    found = dict(parts)
    fields = zip(re.findall(r"\{date:%(.)\}", step), match.groups(), strict=True)
    return found if all(found.setdefault(key, text) == text for key, text in fields) else None


def _version(entry: Entry) -> object:
    facts = {key.lower(): value for key, value in entry.items()}
    known = (facts[key] for key in (*_CONTENT_TAGS, *_CHANGE_TIMES) if facts.get(key))
    return next(known, None)


def _without_superseded(files: list[LogFile]) -> list[LogFile]:
    """GA4's daily table holds all of that day's intraday one."""
    tables = [_INTRADAY.match(file.name) for file in files]
    daily = {(table[1], table[3]) for table in tables if table and not table[2]}
    return [
        file
        for file, table in zip(files, tables, strict=True)
        if not (table and table[2] and (table[1], table[3]) in daily)
    ]
