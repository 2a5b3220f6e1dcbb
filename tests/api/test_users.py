import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
import tea_tasting as tt

import liftline
from benchmarks.python_api import METRICS, simulate
from liftline import Mean, Rate, Ratio
from tests.support import public_data


@pytest.fixture(scope="module")
def users():
    frame, rng = simulate(20_000), np.random.default_rng(1)
    return frame.assign(
        past_revenue=frame["revenue"] + rng.exponential(3, len(frame)),
        past_orders=frame["orders"] + rng.poisson(0.1, len(frame)),
        past_sessions=frame["sessions"] + rng.poisson(1, len(frame)),
    )


@pytest.mark.parametrize(
    ("ours", "theirs"),
    [
        (Rate("converted"), tt.Mean("converted")),
        (Mean("revenue"), tt.Mean("revenue")),
        (Mean("revenue", "past_revenue"), tt.Mean("revenue", "past_revenue")),
        (Rate("converted", "past_orders"), tt.Mean("converted", "past_orders")),
        (Ratio("orders", "sessions"), tt.RatioOfMeans("orders", "sessions")),
        (
            Ratio("orders", "sessions", ("past_orders", "past_sessions")),
            tt.RatioOfMeans("orders", "sessions", "past_orders", "past_sessions"),
        ),
    ],
)
def test_agrees_with_tea_tasting(users, ours, theirs):
    expected = tt.Experiment(m=theirs).analyze(users)["m"]
    result = liftline.analyze(users, {"m": ours})["m"]
    figures = result.comparisons["1"]
    assert result.arms["0"].estimate == pytest.approx(expected.control, rel=1e-3)
    assert (figures.diff_low, figures.diff_high) == pytest.approx(
        (expected.effect_size_ci_lower, expected.effect_size_ci_upper), abs=0.01 * figures.diff_se
    )


def test_a_frame_an_arrow_table_and_a_parquet_path_agree(users, tmp_path):
    users.to_parquet(path := tmp_path / "it's.parquet")
    results = [
        liftline.analyze(data, METRICS) for data in (users, pa.table(users), path, str(path))
    ]
    errors = [[metric.comparisons["1"].diff_se for metric in r.values()] for r in results]
    assert errors[1:] == [pytest.approx(errors[0], rel=1e-9)] * 3


def test_a_column_of_flags_gives_what_its_counts_give():
    frame = pd.DataFrame({"variant": list("AB") * 16, 'b"uy': [True] * 12 + [False, True] * 10})
    result = liftline.analyze(frame, 'b"uy', prior=(3, 25))['b"uy']
    assert result.comparisons == liftline.compare((6, 16), (16, 16), prior=(3, 25)).comparisons


def test_a_large_offset_costs_no_precision(users):
    shifted = users.assign(revenue=users["revenue"] + 1e9)
    plain, large = (liftline.analyze(d, "revenue")["revenue"] for d in (users, shifted))
    assert large.comparisons["1"].diff_se == pytest.approx(plain.comparisons["1"].diff_se, rel=1e-6)


def test_the_control_is_the_one_named_so_unless_chosen():
    frame = pd.DataFrame({"variant": ["blue", "control", None] * 2, "x": [1.5, 2, 3, 4, 5, None]})
    assert list(liftline.analyze(frame, "x")["x"].arms) == ["control", "blue"]
    assert liftline.analyze(frame, "x", control="blue")["x"].control == "blue"


@pytest.mark.parametrize(
    ("variants", "metric", "reason"),
    [
        ("AAAB", Mean("x"), "fewer than two"),
        ("AAAB", Rate("zero"), "fewer than two"),
        ("AABB", Mean("zero", "zero"), "does not vary"),
        ("AABB", Ratio("x", "zero"), "denominator"),
    ],
)
def test_too_little_data_is_a_result(variants, metric, reason):
    frame = pd.DataFrame({"variant": list(variants), "x": [1, 2, 3, 5], "zero": 0})
    result = liftline.analyze(frame, {"m": metric})["m"]
    assert result.comparisons["B"].p_value is None
    assert reason in str(result)


@pytest.mark.parametrize(
    ("values", "metric", "message"),
    [
        ([1, 2], Mean("spendd"), "nearest is 'spend'"),
        ([1, None], Mean("spend"), "missing"),
        ([1, np.inf], Mean("spend"), "infinite|cannot be used"),
        (["1", "much"], Mean("spend"), "much"),
        ([0, 2], Rate("spend"), "other than 0 and 1"),
        ([], Mean("spend"), "no user"),
    ],
)
def test_bad_data_is_refused_with_its_cause(values, metric, message):
    frame = pd.DataFrame({"variant": "A", "spend": values})
    with pytest.raises(liftline.LiftlineError, match=message):
        liftline.analyze(frame, {"m": metric})


def test_a_missing_file_is_named(tmp_path):
    with pytest.raises(liftline.LiftlineError, match="absent"):
        liftline.analyze(tmp_path / "absent.parquet", "x")


def test_cookie_cats():
    frame = pd.read_csv(public_data("cookie_cats/cookie_cats.csv"))
    result = liftline.analyze(frame, "retention_7", variant="version")["retention_7"]
    assert [arm.estimate for arm in result.arms.values()] == pytest.approx(
        [0.19020, 0.18200], abs=1e-5
    )
    assert result.comparisons["gate_40"].p_value == pytest.approx(0.00155, abs=1e-5)


def test_hillstrom():
    frame = pd.read_csv(public_data("hillstrom/hillstrom.csv"))
    results = liftline.analyze(frame, ["visit", "spend"], variant="treatment", control="No E-Mail")
    diffs = [c.diff for result in results.values() for c in result.comparisons.values()]
    assert diffs == pytest.approx([0.07659, 0.04523, 0.770, 0.424], rel=1e-3)
