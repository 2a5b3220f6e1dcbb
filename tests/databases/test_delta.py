"""A Delta table is read at its current version."""

import json
import struct
import zlib

import pandas as pd
import pytest
from deltalake import DeltaTable, write_deltalake

from liftline.project.loading import load_project
from liftline.project.watch import input_signature
from liftline.sources.reading import read_table
from liftline.sources.settings import FileFormat
from tests.databases.sites import Reading, log, table_site
from tests.pipeline.sites import day


def clicks_site(root, rows, **options):
    for _, held in rows.groupby(pd.to_datetime(rows["timestamp"]).dt.date):
        write_deltalake(root / "lake/clicks", held.reset_index(drop=True), mode="append", **options)
    site = table_site(root, {"clicks": {"path": "lake/clicks/"}}, timezone="Asia/Tokyo")
    return site, DeltaTable(root / "lake/clicks")


@pytest.mark.parametrize(
    ("times", "options"),
    [
        ("instants", {"partition_by": "variant"}),
        ("clocks", {"configuration": {"delta.columnMapping.mode": "name"}}),
        ("text", {}),
    ],
)
def test_deletes_count_but_not_compaction_or_retention(tmp_path, times, options):
    rows = log("clicks", days=4).drop(columns="updated_at")
    clock = rows["timestamp"]
    written = {"instants": clock.dt.tz_localize("Asia/Tokyo"), "text": clock.astype(str)}
    rows = rows.assign(timestamp=written.get(times, clock), number=clock.dt.day)
    site, table = clicks_site(tmp_path, rows, **options)
    first, signature = Reading(site, 4), input_signature(load_project(site.root))
    assert first.problems == []
    assert first.rows[["user_id", "variant"]].equals(rows[["user_id", "variant"]])

    table.delete("number = 3 and variant = 'B'")
    assert input_signature(load_project(site.root)) != signature
    second = Reading(site, 4)
    assert second.changed_since(first) == [3]
    assert len(second.rows) == len(rows.query("number != 3 or variant != 'B'"))

    if times != "clocks":  # The writer cannot compact a table whose columns are mapped.
        table.optimize.compact()
    table.delete("number = 1")
    table.vacuum(0, dry_run=False, enforce_retention_duration=False)
    third = Reading(site, 4)
    assert (third.versions, third.gone) == (second.versions, [f"lake/clicks/{day(1)}"])

    (tmp_path / "lake").rename(tmp_path / "unmounted")
    during = Reading(site, 4)
    assert (len(during.problems), during.versions) == (1, second.versions)


def delete_by_vector(folder, row):
    """Commits what Spark would: the same file again, with a bitmap of its deleted rows."""
    log_folder = folder / "_delta_log"
    actions = map(json.loads, (log_folder / f"{0:020}.json").read_text().splitlines())
    added = next(action["add"] for action in actions if "add" in action)
    bitmap = struct.pack("<IIHHIH", 12346, 1, 0, 0, 16, row)
    data = struct.pack("<IQI", 1681511377, 1, 0) + bitmap
    vector = folder / "deleted.bin"
    vector.write_bytes(
        b"\1" + struct.pack(">I", len(data)) + data + struct.pack(">I", zlib.crc32(data))
    )
    place = {"storageType": "p", "pathOrInlineDv": vector.as_uri(), "offset": 1}
    added["deletionVector"] = place | {"sizeInBytes": len(data), "cardinality": 1}
    commit = [{"remove": {"path": added["path"], "dataChange": True}}, {"add": added}]
    version = len(list(log_folder.glob("*.json")))
    (log_folder / f"{version:020}.json").write_text("\n".join(map(json.dumps, commit)))


def test_a_deletion_vector_hides_its_rows(tmp_path):
    rows = log("clicks", days=2)
    site, _ = clicks_site(tmp_path, rows, configuration={"delta.enableDeletionVectors": "true"})
    before = Reading(site, 2)
    delete_by_vector(tmp_path / "lake/clicks", row=5)
    after = Reading(site, 2)
    assert (after.problems, after.changed_since(before)) == ([], [1])
    assert after.rows["user_id"].tolist() == rows.drop(5)["user_id"].tolist()


def test_a_studys_file_may_be_a_delta_table(tmp_path):
    write_deltalake(tmp_path / "sales", pd.DataFrame({"y": [1, 2, 3]}))
    DeltaTable(tmp_path / "sales").delete("y = 2")
    assert read_table(tmp_path, FileFormat(path="sales"), {"y": "number"})["y"].tolist() == [1, 3]


def test_a_damaged_table_is_an_error(tmp_path):
    site, _ = clicks_site(tmp_path, log("clicks", days=2))
    next((tmp_path / "lake/clicks").glob("*.parquet")).unlink()
    [problem] = Reading(site, 2).problems
    assert problem.startswith("lake/clicks: cannot be read: ")
