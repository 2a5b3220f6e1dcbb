"""The store's state. It is replaced in one step, so one commit covers every table."""

from collections.abc import Collection, Iterator
from datetime import date
from secrets import token_hex
from typing import NamedTuple

from pydantic import BaseModel, Field

from liftline.sources.reading import attribute_column
from liftline.store.day_figures import DayFigures
from liftline.store.erasure import Erased
from liftline.store.partitions import ModelState, SumsState

FORMAT = 2


class DayRows(NamedTuple):
    rows: int
    digest: str


class CurrencySeen(NamedTuple):
    first_day: date
    written: str
    converted_to: str | None
    """The currency in which the export also gives these amounts."""


class Contents(BaseModel):
    """What a stored log holds, so that runs can be planned without opening it."""

    columns: list[str]
    days: dict[date, DayRows]
    experiments: list[str]
    has_event_ids: bool
    has_refunds: bool = False
    currencies: list[CurrencySeen] | None = None
    """None in a log of format 1, until it is described again."""
    devices: dict[str, list[str]] = {}
    """Digests of the anonymous ids of the few user ids that have the most."""
    crowded_clicks: dict[str, int] = {}
    """The clicks of the few user ids that may each be a crowd."""

    @property
    def is_of_format_1(self) -> bool:
        return self.currencies is None

    @property
    def suspects(self) -> set[str]:
        return {*self.devices, *self.crowded_clicks}


class StoredLog(BaseModel):
    """One file's content, parsed once under one source's settings."""

    id: int
    file: str
    contents: Contents
    rows_read: int
    rows_filtered: int
    rows_rejected: int
    rows_undated: int = 0
    """Of the filtered rows, those whose date is a placeholder, such as 1970-01-01."""
    rows_anonymous: dict[date, int] = {}
    """Of the filtered conversions, those whose only id is a placeholder, by day."""
    rejections_file: str | None
    has_variant_column: bool
    has_experiment_column: bool = True
    erased_logins: dict[str, int] = {}
    """Hashes of devices that its erased rows named, and when first, until they are dealt with."""

    @property
    def rows(self) -> int:
        return self.rows_read - self.rows_filtered - self.rows_rejected

    def has_column(self, name: str) -> bool:
        return attribute_column(name) in self.contents.columns

    def names_variants(self, factors: Collection[str]) -> bool:
        """Whether its clicks can say what was seen in an experiment with these factors, if any."""
        return self.has_variant_column or (bool(factors) and all(map(self.has_column, factors)))


class TrackedFile(BaseModel):
    """One of the users' files, as last seen."""

    name: str
    stamp: str
    content_hash: str
    promised_day: date | None
    block: int
    log: str | None
    """The key of its last good version."""
    refusal: str | None = None
    gone: bool = False
    """It has vanished, and its rows are kept."""
    path: str = ""
    """Its block's `path`, which finds the block again when the list of blocks changes."""
    settings: str = ""
    """A fingerprint of the settings that `log` was read under. Empty stands for any."""


class Duplicates(BaseModel):
    file: str | None = None
    """Every row that may repeat another, and its fate."""
    ranking: list[int] = []
    """The logs that `file` covers, from the first path to the last."""
    id_hashes: dict[str, str] = {}
    """By a large log's file, one of the hashes of its row ids."""
    lost: dict[int, dict[date, DayRows]] = {}
    rules: str = ""
    """A fingerprint of the code that wrote `file`."""
    basis: str = ""
    """A fingerprint of all else that decided which rows lost."""
    items: dict[int, int] = {}
    """How many of each log's lost rows were added to their order's amount."""
    overruled: dict[int, int] = {}
    """How many gave another amount than the row that was kept."""
    unpaid: dict[int, int] = {}
    """How many were of an order whose payment failed."""
    nobodys: dict[int, dict[date, int]] = {}
    """How many of each log's rows have a placeholder for their only id."""
    has_amended: bool = False
    """Whether a row that is kept takes its amount from others."""
    channels: dict[int, dict[str, str]] = {}
    """Each log's new names for the channels that another platform has too."""
    notes: list[str] = []
    """What users should know of rows that differed from the one that was kept."""
    doubt: str | None = None
    """What only a setting can settle."""


class UserHistory(BaseModel):
    file: str | None = None
    """The rows of a users table's exports that said something new."""
    exports: list[str] = []
    """A fingerprint of each file that it covers, in order."""
    series: list[list[str]] = []
    """The attributes of each table that was exported."""
    days: dict[date, DayRows] = {}
    era: str = ""
    """New whenever anyone's rows may have changed."""
    changed_ids: dict[str, int] = {}
    """For each update since, a file of the ids whose rows changed, and their number."""
    notes: list[str] = []
    doubts: dict[str, str] = {}
    """By file, what only a setting can settle."""


class Arrivals(BaseModel):
    """What runs have seen of rows that reach the log late."""

    rows: dict[date, int] = {}
    """The latest days' rows, at the first run for the last of them."""
    late_by: dict[date, int] = {}
    """For a run that found rows in days already seen, how many days late they were at least."""


class SourceState(BaseModel):
    files: dict[str, TrackedFile] = {}
    logs: dict[str, StoredLog] = {}
    duplicates: Duplicates = Field(default_factory=Duplicates)
    history: UserHistory = Field(default_factory=UserHistory)
    reprocessed: dict[date, int] = {}
    """How often each day was backfilled. It is part of the day's version."""
    is_unreachable: bool = False
    """Files that it had could not be listed, so the results that need it stay as they were."""
    arrivals: Arrivals = Field(default_factory=Arrivals)

    def sorted_files(self) -> list[TrackedFile]:
        """Of several paths that hold one content, the last is its owner."""
        return sorted(self.files.values(), key=lambda file: (file.name, file.block))

    def live_logs(self) -> dict[str, StoredLog]:
        """The logs in use, in the order of the last path that holds each."""
        live: dict[str, StoredLog] = {}
        for tracked in self.sorted_files():
            if tracked.log is not None:
                live.pop(tracked.log, None)
                live[tracked.log] = self.logs[tracked.log]
        return live

    def viewed_files(self) -> Iterator[str]:
        """What the warehouse's view of this source reads."""
        yield from (log.file for log in self.logs.values())
        yield from filter(None, (self.duplicates.file, self.history.file))


class Computed(NamedTuple):
    settings: str
    through: date
    is_settled: bool = False
    """Later days have no rows of their own: they repeat those of `through`."""


class AnalysisState(BaseModel):
    tables: dict[str, str] = {}
    subjects: dict[str, Computed | None] = {}
    """Every subject with rows. None marks the last good rows of one that has failed."""
    log_versions: dict[date, str] = {}
    """The logs that the subjects' results were computed from."""
    set_aside: list[str] = []
    """Settled subjects whose rows are in files of their own, so that a run need not copy them."""

    @property
    def settled(self) -> dict[str, date]:
        """Each settled subject's last day with rows of its own."""
        subjects = self.subjects.items()
        return {name: done.through for name, done in subjects if done and done.is_settled}


class Change(NamedTuple):
    """A cause of restatement whose effect has not been published yet."""

    text: str
    first_day: date = date.min
    last_day: date = date.max
    source: str | None = None
    """The log that it is in; None if it may be in any."""
    experiments: tuple[str, ...] = ()
    """Those that a file of clicks names."""
    stored: tuple[str | None, str | None] = (None, None)
    """The file's parsed rows before and after, which the store may since have dropped."""
    awaited_by: tuple[str, ...] = ()
    """Once it is published: the settings files of the subjects that failed to take it in."""

    def overlaps(self, first: date, last: date | None) -> bool:
        return first <= self.last_day and self.first_day <= (last or date.max)


class Archive(NamedTuple):
    """A database of these settled subjects' results, up to a day."""

    file: str
    through: date
    subjects: list[str]


class Publication(BaseModel):
    version: str = ""
    reported: str = ""
    """The version that the reports were last written from."""
    inputs: str = ""
    """The signature of the project's files when the publishing run began."""
    results: dict[str, dict[str, str]] = {}
    """Each analysis's tables, which a subject that fails falls back to."""
    settled: dict[str, dict[str, date]] = {}
    """Each analysis's settled subjects, whose last rows in those tables were repeated."""
    through: date = date.min
    """The day up to which they were."""
    settings: dict[str, str] = {}
    """A fingerprint of each settings file, and of each file that a subject names."""
    viewed_until: dict[str, float | None] = {}
    """Files that warehouses have views of, and when the last such warehouse was replaced."""
    archive: Archive | None = None
    """Whatever changes one of its rows drops it."""


class Manifest(BaseModel):
    format: int = FORMAT
    through: date | None = None
    """The latest day that any run has asked for."""
    last_log_id: int = 0
    sources: dict[str, SourceState] = {}
    models: dict[str, ModelState] = {}
    sums: SumsState = Field(default_factory=SumsState)
    day_figures: dict[str, dict[date, DayFigures]] = {}
    analyses: dict[str, AnalysisState] = {}
    changes: list[Change] = []
    decision_log: str | None = None
    published: Publication = Field(default_factory=Publication)
    salt: str = Field(default_factory=token_hex)
    erased: list[str] = []
    """Salted hashes of the ids that must never be stored again."""
    erased_spellings: list[str] = []
    is_erasing: bool = False
    """Superseded files may hold an erased id, so they get no grace."""

    @property
    def erased_ids(self) -> Erased:
        return Erased(self.salt, self.erased, self.erased_spellings)

    def stored_files(self) -> set[str]:
        archive = self.published.archive
        files = {self.decision_log, archive.file if archive else None}
        for source in self.sources.values():
            files.update(source.viewed_files(), source.history.changed_ids)
            files.update(source.duplicates.id_hashes.values())
            files.update(log.rejections_file for log in source.logs.values())
        for model in self.models.values():
            files.update(model.files())
        files.update(sums.file for sums in self.sums.experiments.values())
        for analysis in self.analyses.values():
            files.update(analysis.tables.values())
        for tables in self.published.results.values():
            files.update(tables.values())
        return {file for file in files if file is not None}
