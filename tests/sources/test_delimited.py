import bz2
import csv
import gzip
import io
import lzma
import zipfile

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from liftline.common.errors import InputError

HEADER = "timestamp,user_id,revenue\n"
CLEAN = HEADER + "2026-03-01 10:00:00,Zoë,19.99\n2026-03-02 11:00:00,007,5\n"


def rows(first, last, tail=""):
    return "".join(f"2026-03-01 10:00:00,u{n},{n}{tail}\n" for n in range(first, last))


def zipped(data):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        archive.writestr("report.csv", data)
    return buffer.getvalue()


SAVED_AS = {
    "semicolons": CLEAN.replace(",", ";"),
    "tabs": CLEAN.replace(",", "\t"),
    "bars": CLEAN.replace(",", "|"),
    "padding": CLEAN.replace(",", " , "),
    "wide padding": CLEAN.replace("007", "\u3000007\u00a0"),
    "loose accents": CLEAN.replace("ë", "e\u0308"),
    "crlf": CLEAN.replace("\n", "\r\n"),
    "cr": CLEAN.replace("\n", "\r"),
    "mixed line ends": CLEAN.replace("\n", "\r\n", 2),
    "no last line end": CLEAN.rstrip(),
    "bom": CLEAN.encode("utf-8-sig"),
    "utf-16": CLEAN.encode("utf-16"),
    "header in words": CLEAN.replace(HEADER, " Timestamp ,User ID,REVENUE\n"),
    "titles": 'sep=,\nOrders, by timestamp\n"March 1, 2026"\n\n' + CLEAN,
    "empty rows": CLEAN.replace("99\n", "99\n\n  \n,,\n") + "\n\n",
    "total": CLEAN + "Total,,24.99\n",
    "trailing separator": CLEAN.replace("\n", ",\n"),
    "gzip": gzip.compress(CLEAN.encode()),
    "bzip2": bz2.compress(CLEAN.encode()),
    "xz": lzma.compress(CLEAN.encode()),
    "zip": zipped(CLEAN),
}


@pytest.mark.parametrize("form", SAVED_AS)
def test_files_as_people_save_them_give_the_clean_result(read, form):
    log = read(SAVED_AS[form])
    assert (log.user_id, log.revenue) == (["Zoë", "007"], [19.99, 5])
    assert log.utc == ["2026-03-01 10:00:00", "2026-03-02 11:00:00"]


def test_lines_stay_true_past_titles_blanks_and_wrapped_fields(read):
    log = read(
        'Report\n\ntimestamp,user_id,note\n2026-03-01,a,"x\n\ny"\n\nsoon,b,\n2026-03-01,c,\n',
        max_bad_rows=0.5,
    )
    assert (log.line, log.note, list(log.rejected)) == ([4, 9], ["x\n\ny", None], [8])


def test_a_blank_line_in_a_regular_file_shifts_no_line(read):
    assert read(HEADER + rows(0, 100) + "\n" + rows(100, 102)).line[-3:] == [101, 103, 104]


def test_a_column_that_appears_later_loses_no_row_silently(read):
    text = HEADER + rows(0, 100) + rows(100, 1000, ",new")
    with pytest.raises(InputError, match=r"line 102: 4 fields .*ragged.* 900 of 1,000"):
        read(text)
    assert read(text, ragged=True).revenue == list(range(1000))


def test_a_repeated_header_is_counted_and_its_order_is_followed(read):
    log = read(CLEAN + "\ufeff" + HEADER + "timestamp,revenue,user_id\n2026-03-03,8,9\n")
    assert (log.user_id[-1], log.revenue[-1], log.filtered) == ("9", 8, 2)


def test_stray_quotes_cost_only_their_own_lines(read):
    text = HEADER + '2026-03-01,"a,1\n' + rows(0, 300) + '2026-03-01,b",1\n' + '2026-03-01,"c,1\n'
    log = read(text)
    assert (len(log.line), list(log.rejected)) == (301, [2, 304])


def test_a_last_line_cut_short_is_rejected(read):
    assert list(read(HEADER + rows(0, 200) + "2026-03-01 10:00:00,u2").rejected) == [202]


def test_the_share_of_bad_rows_decides_on_refusal(read, tmp_path):
    assert len(read(HEADER + rows(0, 99) + "junk\n").rejected) == 1
    with pytest.raises(InputError, match=r"log\.csv, line 100: .* 1 of 99 .*max_bad_rows"):
        read(HEADER + rows(0, 98) + "junk\n")
    assert [path.name for path in (tmp_path / "out").iterdir()] == ["0.parquet"]


def test_a_file_without_a_header_takes_names(read):
    log = read("2026-03-01\tu\t3\n", names=["timestamp", "user_id", "revenue"])
    assert (log.line, log.revenue) == ([1], [3])


def test_a_header_alone_gives_no_rows(read):
    assert read(HEADER).user_id == []


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (gzip.compress((HEADER + rows(0, 999)).encode())[:-40], "cut short"),
        (CLEAN.encode("cp1252"), "line 2: not utf-8 .*`encoding`"),
        ((HEADER + rows(0, 999)).encode() + b"2026-03-01,\xff,1\n", "line 1001: not utf-8"),
        (CLEAN.replace("ë", "e").encode("utf-16-le"), "encoding: utf-16-le"),
        (b"", "is empty"),
        (b"PAR1" + bytes(40), "cannot be read"),
        (CLEAN.replace("user_id", "uid"), "line 1: no column 'user_id'.* uid.*`columns"),
        (CLEAN.replace("revenue", "USER_ID"), "two columns are called 'user_id'"),
        (CLEAN + "x" * 3_000_000, "line 4: over the limit of 2,000,000 bytes"),
        (HEADER.strip() + ",x" * 2_000, "2,003 columns are over the limit"),
    ],
    ids=range(10),
)
def test_a_refusal_names_its_cause(read, content, message):
    with pytest.raises(InputError, match=rf"^log\.csv.*{message}"):
        read(content)


@settings(
    max_examples=25,
    derandomize=True,
    database=None,
    deadline=None,
    suppress_health_check=[HealthCheck.function_scoped_fixture],
)
@given(
    notes=st.lists(st.text('ab,;"\n\t é', max_size=6), max_size=6),
    separator=st.sampled_from(",;\t"),
    ending=st.sampled_from(["\n", "\r\n"]),
)
def test_whatever_a_csv_writer_writes_is_read_back(read, notes, separator, ending):
    text, lines = io.StringIO(), []
    writer = csv.writer(text, delimiter=separator, lineterminator=ending)
    writer.writerow(["timestamp", "note", "user_id"])
    for note in notes:
        lines.append(text.getvalue().count("\n") + 1)
        writer.writerow(["2026-03-01", note, "u"])
    log = read(text.getvalue())
    assert (log.line, log.note) == (lines, [note.strip() or None for note in notes])
