from datetime import date, datetime

import pytest
from openpyxl import Workbook

from liftline.common.errors import InputError

HEADER = "date,channel,cost,revenue\n"
GOOGLE = """Campaign performance
"April 6, 2026 - April 7, 2026"
Day,Campaign,Clicks,Cost,Conv. value
2026-04-06,Total Wine,"1,204","8,000","30,000.00"
2026-04-07,Shoes,311,"1,500", --
Total: Filtered campaigns, --,"1,515","9,500","30,000.00"
2026-04-07,Total: Account,311,"1,500", --
"""
YAHOO = """日,キャンペーン名,コスト,コンバージョンの価値
2026/4/6,髙島屋㈱②,8000,30000
2026/4/7,靴,1500,0
--,合計,9500,30000
"""
NAVER = """보고서(2026.04.06.~2026.04.07.)
일별\t캠페인\t총비용(VAT포함,원)\t전환매출액(원)
2026.04.06.\t와인\t8,000\t30,000
2026.04.07.\t신발\t1,500\t0
"""
META = """\
Reporting starts,Reporting ends,Campaign name,Amount spent (JPY),Purchases conversion value
2026-04-06,2026-04-07,,9500,30000
2026-04-06,2026-04-06,Wine,8000,30000
2026-04-07,2026-04-07,Shoes,1500,
"""
REPORTS = {
    "google_ads": (GOOGLE, "utf-8", 2, "Day|Campaign|Cost|Conv. value"),
    "yahoo_japan": (YAHOO, "cp932", 1, "日|キャンペーン名|コスト|コンバージョンの価値"),
    "naver": (NAVER, "utf-16", 0, "일별|캠페인|총비용(VAT포함,원)|전환매출액(원)"),
    "meta_ads": (
        META,
        "utf-8",
        1,
        "Reporting starts|Campaign name|Amount spent (JPY)|Purchases conversion value",
    ),
}


@pytest.mark.parametrize("by_preset", [True, False])
@pytest.mark.parametrize("preset", REPORTS)
def test_ad_reports_are_read_without_their_totals(read, preset, by_preset):
    text, encoding, totals, names = REPORTS[preset]
    columns = dict(zip(("date", "channel", "cost", "revenue"), names.split("|"), strict=True))
    keys = {"preset": preset} if by_preset else {"columns": columns, "encoding": encoding}
    spend = read(text.encode(encoding), "spend", **keys)
    assert (spend.cost, spend.revenue, spend.filtered) == ([8000, 1500], [30000, 0], totals)
    assert spend.day == [date(2026, 4, 6), date(2026, 4, 7)]


@pytest.mark.parametrize("encoding", ["utf-8", "shift_jis"])
def test_cp932_needs_its_name(read, encoding):
    with pytest.raises(InputError, match="`encoding: cp932`"):
        read(YAHOO.encode("cp932"), "spend", preset="yahoo_japan", encoding=encoding)


def test_a_constant_channel_does_not_hide_an_unnamed_total(read):
    columns = {"date": "Reporting starts", "cost": "Amount spent (JPY)"}
    keys = {"preset": "meta_ads", "columns": columns, "computed": {"channel": "'meta'"}}
    assert read(META, "spend", **keys).cost == [8000, 1500]


def test_an_unnamed_row_that_is_no_total_is_rejected(read):
    with pytest.raises(InputError, match="line 3: channel is empty"):
        read(HEADER + "2026-04-06,a,5,9\n2026-04-06,,3,9\n", "spend")


def test_a_lone_channel_may_be_called_total(read):
    assert read(HEADER + "2026-04-06,total,5,9\n", "spend").cost == [5]


def test_markets_add_up_to_revenue(read):
    text = "date,channel,cost,revenue_jp,Revenue_KR,jitter\n2026-04-06,a,5,7,2,-0.1\n"
    spend = read(text, "spend")
    assert spend.names[3:-2] == ["channel", "cost", "revenue", "revenue_jp", "revenue_kr", "jitter"]
    assert (spend.revenue, spend.jitter) == ([9], [-0.1])


def test_a_midnight_names_its_own_day(read):
    text = HEADER + "2026-04-06T00:00:00Z,a,1,1\n2026-04-06T04:00:00Z,b,1,1\n"
    assert read(text, "spend", zone="America/New_York").day == [date(2026, 4, 6)] * 2


def test_a_workbook_is_read_from_the_sheet_that_fits(read, tmp_path):
    book = Workbook()
    book.active.append(["Notes"])
    sheet = book.create_sheet("April")
    rows = [
        ["Spend"],
        [],
        HEADER.strip().split(","),
        [datetime.fromisoformat("2026-04-06"), 12, 1.5],
    ]
    for row in [*rows, ["Total", None, 1.5]]:
        sheet.append(row)
    book.save(path := tmp_path / "spend.xlsx")
    spend = read(path, "spend")
    assert (spend.line, spend.channel, spend.cost, spend.filtered) == ([4], ["12"], [1.5], 1)
    book.copy_worksheet(sheet)
    book.save(path)
    with pytest.raises(InputError, match="`sheet`"):
        read(path, "spend")
    assert read(path, "spend", sheet="April").cost == [1.5]


@pytest.mark.parametrize(("preset", "currency"), [("yahoo_japan", "JPY"), ("naver", "KRW")])
def test_a_platforms_utf8_download_is_read_too(read, preset, currency):
    spend = read(REPORTS[preset][0], "spend", preset=preset)
    assert (spend.cost, spend.currency) == ([8000, 1500], [currency] * 2)


def test_revenue_that_is_not_given_is_unknown_and_not_zero(read):
    rows = "".join(f"2026-04-06,a,5,{revenue}\n" for revenue in ("n/a", "--", ""))
    assert read(HEADER + rows, "spend").revenue == [None, 0, 0]
    assert read("date,channel,cost\n2026-04-06,a,5\n", "spend").revenue == [None]
