import gzip
import json
from datetime import date, datetime
from decimal import Decimal

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from liftline.common.errors import InputError

EVENT = '{"timestamp": "2026-03-01T00:00:00Z", "user_id": %s}\n'


def test_json_numbers_stay_as_written(read):
    ids = ["12345678901234567890123", "1234567.8901234567", "1.10", "1.1", "7"]
    assert read("".join(EVENT % text for text in ids)).user_id == ids


def test_json_keys_are_found_on_any_line_and_broken_lines_are_rejected(read):
    late = EVENT % '"z", "Revenue": 5, "cart": {"size": 2}, "tags": [1]'
    text = EVENT % '"a"' * 30_000 + "\n[1]\n" + late + '{"timestamp": "2026-'
    log = read(text, columns={"size": "cart.size"})
    assert (log.line[-1], log.revenue[-1], log.size[-1]) == (30_003, 5, "2")
    assert (list(log.rejected), log.names[-2:]) == ([30_002, 30_004], ["currency", "size"])


def test_a_nested_json_key_is_found_on_any_line(read):
    early, late = EVENT % '"a", "cart": null', EVENT % '"z", "cart": {"sum": {"net": 1.50}}'
    log = read(early * 300 + " \n" + late, columns={"revenue": "cart.sum.net"})
    assert (log.line[-1], log.revenue[-1], log.rejected) == (302, 1.5, {})


def test_a_json_line_with_a_control_character_costs_only_itself(read):
    log = read("\ufeff" + EVENT % '"a"' * 200 + '{"x\x01y"}\r\n' + EVENT % '"z"')
    assert (len(log.line), list(log.rejected)) == (201, [201])


def test_json_lines_may_have_a_byte_order_mark_and_windows_line_ends(read):
    assert read("\ufeff" + (EVENT % '"a"' + "\n").replace("\n", "\r\n") * 2).line == [1, 3]


def test_json_keys_that_differ_in_case_are_one_column(read):
    assert read(EVENT % '"a", "revenue": 1' + EVENT % '"b", "Revenue": 2').revenue == [1, 2]


def test_a_json_day_without_the_events_needs_none_of_their_keys(read):
    keys = {"columns": {"revenue": "cart.total"}, "where": "kind = 'order'"}
    assert read(EVENT % '"a", "kind": "page"', **keys).filtered == 1
    assert read("", name="log.jsonl", **keys).line == []
    with pytest.raises(InputError, match=r"no column 'cart\.total'"):
        read(EVENT % '"a", "kind": "order"', **keys)


@pytest.mark.parametrize("depth", [40, 100_000])
def test_deep_json_is_refused(read, depth):
    with pytest.raises(InputError, match="line 1: nested deeper than"):
        read(EVENT % f'"a", "x": {"[" * depth}{"]" * depth}')


def test_a_json_document_is_told_apart(read):
    with pytest.raises(InputError, match="JSON Lines"):
        read(json.dumps([{"a": 1}], indent=1))


@pytest.mark.parametrize(
    ("moment", "utc", "is_date"),
    [
        ("timestamptz '2026-03-01 08:30:00+09'", "2026-02-28 23:30:00", False),
        ("timestamp_ns '2026-03-01 08:30:00'", "2026-02-28 23:30:00", False),
        ("1772321400000", "2026-02-28 23:30:00", False),
        ("date '2026-03-01'", "2026-02-28 15:00:00", True),
    ],
)
def test_typed_parquet(read, db, tmp_path, moment, utc, is_date):
    path = tmp_path / "day=1" / "log[1].parquet"
    path.parent.mkdir()
    db.execute(
        f"""copy (select {moment} as "Timestamp", 18446744073709551615::ubigint as user_id,
        12::double as conversion_id, 1.234 as revenue, [1] as tags, true as new) to '{path}'"""
    )
    log = read(path, zone="Asia/Tokyo", decimal="comma")
    assert (log.utc, log._date_only, log.line) == ([utc], [is_date], [1])
    assert (log.user_id, log.conversion_id) == (["18446744073709551615"], ["12"])
    assert (log.revenue, log.names[-3:], log.new) == (
        [1.234],
        ["currency", "new", "source_day"],
        ["true"],
    )


def test_parquet_as_spark_and_warehouses_write_it(read, tmp_path):
    columns = {
        "timestamp": pa.array([datetime.fromisoformat("2026-03-01 20:00")], pa.timestamp("ns")),
        "user_id": pa.array([Decimal(120)], pa.decimal128(38, 9)),
        "event": pa.array(["購入".encode()]),
    }
    path = tmp_path / "spark.parquet"
    pq.write_table(pa.table(columns), path, use_deprecated_int96_timestamps=True)
    log = read(path, zone="Asia/Tokyo")
    assert (log.utc, log.user_id, log.event) == (["2026-03-01 20:00:00"], ["120"], ["購入"])
    assert read(path, timezone="Asia/Tokyo").utc == ["2026-03-01 11:00:00"]


def test_hive_folders_are_columns_unless_the_file_has_them(read, tmp_path):
    folder = "event=sign%20up/user_id=x/plan=__HIVE_DEFAULT_PARTITION__/dt=2026-03-02"
    (tmp_path / folder).mkdir(parents=True)
    log = read("timestamp,user_id\n2026-03-01,u\n", name=f"{folder}/a.csv")
    assert (log.event, log.user_id, log.plan) == (["sign up"], ["u"], [None])
    assert read("channel,cost\na,1\n", "spend", name=f"{folder}/b.csv").day == [date(2026, 3, 2)]


def test_zstd_is_read_unless_it_is_cut_short(read):
    rows = "".join(f"2026-03-01,{n**3}\n" for n in range(2_000))
    packed = pa.compress(f"timestamp,user_id\n{rows}".encode(), "zstd", asbytes=True)
    assert len(read(packed).line) == 2_000
    with pytest.raises(InputError, match="cut short"):
        read(packed[:-50])


@pytest.mark.parametrize("kind", ["clicks", "spend"])
def test_an_empty_part_is_no_fault_but_an_empty_day_is(read, kind):
    assert read(gzip.compress(b""), kind, name="part-00003-ab.csv.gz").line == []
    with pytest.raises(InputError, match="is empty"):
        read(b"", kind, name="2026-03-01.csv")


def test_a_row_of_units_is_left_out_but_a_damaged_first_row_is_not(read):
    rows = "2026-03-01,a,5\n"
    assert read(f"date,channel,cost\n,,(JPY)\n{rows}", "spend").cost == [5]
    assert read(f"timestamp,user_id,revenue\nUTC+9,text,USD\n{rows}").filtered == 1
    with pytest.raises(InputError, match="line 2: timestamp 'soon'"):
        read(f"timestamp,user_id,revenue\nsoon,u,\n{rows}")


@pytest.mark.parametrize(
    ("times", "zone", "dates"),
    [
        (["00:00:00"], "Asia/Tokyo", 1),
        (["00:00:00Z"] * 5, "America/New_York", 5),
        (["00:00:00.000"] * 5 + ["10:00:00"] * 5, "UTC", 5),
        ([f"{hour:02}:00:00" for hour in range(24)] * 5, "UTC", 0),
    ],
)
def test_midnights_are_dates_where_there_are_too_many_to_be_times(read, times, zone, dates):
    text = "timestamp,user_id\n" + "".join(f"2026-03-01 {time},u\n" for time in times)
    log = read(text, zone=zone, start=date(2026, 3, 1))
    assert (sum(log._date_only), log.day) == (dates, [date(2026, 3, 1)] * len(times))


def test_every_missing_column_is_named_at_once(read):
    with pytest.raises(InputError, match="no column 'at', nor 'who'"):
        read("time,user\n2026-03-01,u\n", columns={"timestamp": "at", "user_id": "who"})
