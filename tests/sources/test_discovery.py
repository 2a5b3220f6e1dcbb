import os
from datetime import date

import fsspec
import pytest
from fsspec.implementations.memory import MemoryFileSystem

from liftline.common.errors import InputError
from liftline.sources.reading import content_hash, discover, locate
from liftline.sources.settings import Source


@pytest.fixture
def root(tmp_path):
    return tmp_path / "shop [2026]*"


def found(root, path, *names, **keys):
    for name in names:
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(name)
    return {file.name: file.promised_day for file in discover(root, Source(path=path, **keys))}


@pytest.mark.parametrize(
    ("path", "expected"),
    [
        ("logs/*.csv", ["logs/a.csv", "logs/b[1].csv"]),
        ("./logs/[a].csv", ["logs/a.csv"]),
        ("logs/b[1].csv", ["logs/b[1].csv"]),
        ("**/?.csv", ["logs/a.csv", "logs/old/c.csv"]),
        ("logs", ["logs/a.csv", "logs/b[1].csv", "logs/old/c.csv"]),
        ("logs/none.csv", []),
        ("*/none/*.csv", []),
    ],
)
def test_patterns_find_data_and_pass_over_litter(root, path, expected):
    litter = ["logs/.a.csv", "logs/~$a.csv", "logs/_SUCCESS", "logs/d.csv.tmp", ".liftline/e.csv"]
    names = ["logs/b[1].csv", "logs/a.csv", "logs/old/c.csv", *litter]
    assert list(found(root, path, *names)) == expected


@pytest.mark.parametrize(
    ("path", "name", "other"),
    [
        ("{date}.csv", "2026-03-01.csv", "2026-02-30.csv"),
        ("{date}/*_{date}*.csv", "2026-03-01/9_2026-03-01_1.csv", "2026-03-01/9_2026-03-02.csv"),
        ("{date:%Y/%m/%d}/*", "2026/03/01/a", "2026/03/a"),
        ("*{date:%Y%m%d}", "a20260301", "a2026030"),
        ("dt={date}", "dt=2026-03-01/part-0", "dt=2026-03-01/_SUCCESS"),
    ],
)
def test_a_date_in_the_path_is_the_promised_day(root, path, name, other):
    assert found(root, path, name, other) == {name: date(2026, 3, 1)}


def test_ga4s_daily_table_supersedes_the_intraday_one(root):
    kept = ["events_20260301_0.json", "events_intraday_20260302_0.json"]
    assert list(found(root, "events_*", *kept, "events_intraday_20260301_0.json")) == kept


def test_the_stamp_shows_a_change_that_keeps_size_and_mtime(tmp_path):
    path = tmp_path / "a.csv"
    path.write_text("1")
    before, status = locate(tmp_path, "a.csv"), path.stat()
    digest = content_hash(before)
    while path.stat().st_ctime_ns == status.st_ctime_ns:
        path.write_text("2")
    os.utime(path, ns=(status.st_atime_ns, status.st_mtime_ns))
    after = locate(tmp_path, str(path))
    assert after.name == "a.csv"
    assert after.stamp != before.stamp
    assert content_hash(after) != digest


@pytest.mark.parametrize("path", ["none/*.csv", "logs/none/{date}/*.csv", "unmounted/**"])
def test_an_absent_folder_is_an_error(root, path):
    found(root, "*", "logs/a.csv")
    (root / "unmounted").symlink_to(root / "nowhere")
    with pytest.raises(InputError, match="cannot be listed: there is no such folder"):
        found(root, path)


@pytest.mark.parametrize(
    ("path", "marker", "table"),
    [
        ("t/**/*.parquet", "t/_delta_log/0.json", "a Delta"),
        ("t/**/*.parquet", "t/.hoodie/hoodie.properties", "a Hudi"),
        ("t/data/dt=1/*.parquet", "t/metadata/v1.metadata.json", "an Iceberg"),
    ],
)
def test_a_table_that_keeps_its_old_rows_is_refused(root, path, marker, table):
    with pytest.raises(InputError, match=f"it is {table} table"):
        found(root, path, marker, "t/data/dt=1/0.parquet")


def test_an_absent_file_is_named(tmp_path):
    with pytest.raises(InputError, match=r"^a\.csv: no such file"):
        locate(tmp_path, "a.csv")


class Vault(MemoryFileSystem):
    """A remote store that wants a key."""

    protocol = "vault"

    @classmethod
    def _strip_protocol(cls, path):
        return super()._strip_protocol(path.removeprefix("vault://").rpartition("@")[2])

    def ls(self, path, detail=True, **options):
        if self.storage_options.get("key") != "sesame":
            raise PermissionError("access denied")
        return super().ls(path, detail, **options)


@pytest.fixture
def vault():
    fsspec.register_implementation("vault", Vault, clobber=True)
    Vault().pipe("/logs/2026-03-01.csv", b"timestamp,user_id\n2026-03-01,u\n")
    yield "vault://me:secret@logs/{date}.csv"
    MemoryFileSystem().rm("/logs", recursive=True)


def test_remote_files_are_read_with_secrets_from_the_environment(vault, read, root, monkeypatch):
    options = {"key": "${VAULT_KEY}"}
    with pytest.raises(InputError, match="environment variable VAULT_KEY"):
        found(root, vault, storage_options=options)
    monkeypatch.setenv("VAULT_KEY", "sesame")
    names = found(root, vault, storage_options=options)
    assert names == {"vault://logs/2026-03-01.csv": date(2026, 3, 1)}
    assert read(None, name=vault, storage_options=options).user_id == ["u"]


def test_a_listing_that_fails_is_not_taken_for_an_empty_one(vault, root):
    with pytest.raises(InputError, match=r"^vault://logs/.*cannot be listed.*access denied"):
        found(root, vault)


def test_an_outage_is_not_taken_for_an_absent_file(vault, root, monkeypatch):
    def info(self, path):
        raise FileNotFoundError(path) from ConnectionRefusedError("no answer")

    monkeypatch.setattr(Vault, "info", info)
    with pytest.raises(InputError, match="no answer"):
        found(root, "vault://logs/2026-03-01.csv")


def test_links_are_followed_but_not_round_in_circles(root):
    found(root, "*", "real/a.csv")
    (root / "logs").mkdir()
    for name, target in {"a.csv": "real/a.csv", "b.csv": "gone", "up": "."}.items():
        (root / "logs" / name).symlink_to(root / target)
    assert list(found(root, "logs/**/*.csv")) == ["logs/a.csv"]
    assert list(found(root, "logs/*/real/*.csv")) == ["logs/up/real/a.csv"]
