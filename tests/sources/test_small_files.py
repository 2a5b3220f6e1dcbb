"""Small files are read together, and each comes out as it would alone."""

import pandas as pd

from liftline.sources.logs import parsing
from tests.sources.cleaned import Logs

HEADER = "timestamp,user_id,anonymous_id,revenue,currency\n"


def test_small_files_come_out_as_they_would_alone(tmp_path, monkeypatch):
    def orders(day, clock="10:30"):
        return "".join(f"2026-03-0{day} {clock},u{n % 2},d{n},{n},EUR\n" for n in range(5))

    files = {f"orders/{day}.csv": HEADER + orders(day) for day in (1, 2, 7, 8, 9)} | {
        "orders/3.csv": HEADER,
        "orders/4.csv": HEADER + orders(4, "00:00"),
        "orders/5.csv": HEADER + "2026-02-01 10:00,early,,1,\n" + orders(5).rstrip(),
        "orders/6.csv": HEADER + orders(6) + orders(7),
    }
    settings = "sources: {conversions: {path: orders}}"
    alone, parse_alone = [], parsing._parse_alone
    monkeypatch.setattr(
        parsing, "_parse_alone", lambda db, t: alone.append(t.file.name) or parse_alone(db, t)
    )
    together = Logs(tmp_path / "together", settings, files)
    assert alone == ["orders/3.csv", "orders/4.csv"]
    monkeypatch.setattr(parsing, "_FILES_A_BATCH", 1)
    apart = Logs(tmp_path / "apart", settings, files)
    pd.testing.assert_frame_equal(together.rows["conversions"], apart.rows["conversions"])
    assert (together.versions, together.files) == (apart.versions, apart.files)
