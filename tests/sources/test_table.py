import pandas as pd
import pytest

from liftline.common.errors import InputError
from liftline.sources.reading import read_table
from liftline.sources.settings import FileFormat


@pytest.fixture
def table(tmp_path):
    def table(text, columns, form=None, **options):
        (tmp_path / "units.csv").write_text(text, encoding="utf-8")
        return read_table(tmp_path, FileFormat(path="units.csv", **form or {}), columns, **options)

    return table


def test_columns_take_the_callers_names_and_types(table):
    text = (
        "Survey\n\nARM; Spend ;Age;Zip;Won\nNA;1.234,5;NA;007;true\n0;2;31;x1;FALSE\nTotal;9;;;\n"
    )
    columns = {"arm": "text", "SPEND": "number", "age": "auto", "zip": "auto", "none": "text"}
    rows = table(text, columns | {"won": "auto"}, nullable=["age"], optional=["none"])
    expected = pd.DataFrame(
        {
            "arm": ["NA", "0"],
            "SPEND": [1234.5, 2],
            "age": [None, 31.0],
            "zip": ["007", "x1"],
            "won": [1.0, 0.0],
        },
        index=pd.Index([4, 5], name="line"),
    )
    pd.testing.assert_frame_equal(rows, expected)


def test_a_period_is_its_first_day(table):
    spellings = {
        "1975-01-01": ["1975", "1975.0", "1975年", "1975Q1", "1975-01-01T00:00:00+09:00"],
        "2020-04-01": ["2020-04", "2020/4", "202004", "Apr 2020", "04/2020", "2020M04", "Q2 2020"],
    }
    days = {text: day for day, texts in spellings.items() for text in texts}
    rows = table("when\n" + "\n".join(days), {"when": "date"})
    assert dict(zip(days, rows["when"].astype(str), strict=True)) == days


def test_spaces_separate_as_r_writes_them(table):
    assert (
        table('"Date" "Net sales"\n"2011-01-02" 9.5\n', {"net sales": "number"}).iloc[0, 0] == 9.5
    )


def test_computed_and_where_apply(table):
    form = {"computed": {"Total": "a::int + b::int"}, "where": "a <> '1'"}
    assert table("a,b\n1,x\n2,3\n", {"total": "number"}, form)["total"].to_dict() == {3: 5}


@pytest.mark.parametrize(
    ("row", "message"),
    [
        ("2020-01-02,many", "line 3: y 'many' is not a number"),
        ("2020-01-02,", "line 3: y is empty"),
        ("2020-01-02,inf", "line 3: y 'inf' is not a number"),
        ("01/02/2020,1", "line 3: day '01/02/2020' .*date_format"),
        ("2020.1,1", "line 3: day '2020.1' is not a date"),
        ("2020-01-02,1,234", "line 3: 3 fields"),
    ],
)
def test_a_bad_value_is_named_with_its_line(table, row, message):
    with pytest.raises(InputError, match=rf"^units\.csv, {message}"):
        table(f"day,y\n2020-01-01,1\n{row}\n", {"day": "date", "y": "number"})


def test_a_row_of_units_is_left_out(tmp_path):
    (tmp_path / "t.csv").write_text("week,sales\nyyyy-mm-dd,1000 JPY\n2026-03-02,5\n")
    frame = read_table(tmp_path, FileFormat(path="t.csv"), {"week": "date", "sales": "number"})
    assert frame["sales"].tolist() == [5]
