import numpy as np
import pandas as pd
import pytest

from tests.support import assert_same_tables, public_data

SETTINGS = "kind: table, treatment: arm, control: none, outcome: y, covariates: [age, region]"


def units(arms, size=900):
    """Older users are treated more; 'zz' is the only region in which an arm does twice as much."""
    rng = np.random.default_rng(0)
    age, region = rng.uniform(20, 60, size), rng.choice(["NA", "zz", None], size)
    arm = np.where(rng.random(size) < age / 70, rng.choice(list(arms), size), "none")
    effect = pd.Series(arm).map(arms).fillna(0) * np.where(region == "zz", 2, 0.5)
    y = age / 10 + effect + rng.normal(size=size)
    age = np.where(rng.random(size) < 0.03, np.nan, age)
    return pd.DataFrame({"arm": arm, "y": y, "age": age, "region": region})


def test_each_arm_is_compared_with_the_control_even_one_that_sorts_before_it(site):
    site.study(SETTINGS, units({"banner": 3, "email": -2}))

    verdicts = site.rows("select arm, verdict, estimate from study_verdicts order by arm")
    assert verdicts == [
        ("banner", "effect", pytest.approx(3, abs=0.5)),
        ("email", "effect", pytest.approx(-2, abs=0.5)),
    ]
    learned = site.sql("from causal_estimates where method = 'x_learner' order by arm")
    assert list(learned.estimate) == pytest.approx([3, -2], abs=0.5)
    best = site.rows(
        "select level, stands_out from study_segments where arm = 'banner' order by estimate desc"
    )
    assert best[0] == ("zz", True)


def test_an_arm_that_barely_shows_is_no_effect_among_several(site):
    noise = np.tile([-1.0, 1.0], 100)
    means = {"none": 0, "lucky": 0.215, "plain": 0, "real": 1}
    rows = pd.concat(pd.DataFrame({"arm": arm, "y": noise + mean}) for arm, mean in means.items())
    site.study("kind: table, treatment: arm, control: none, outcome: y", rows)

    assert site.rows("select arm, verdict, ci_low > 0 from study_verdicts order by arm") == [
        ("lucky", "no_evidence", True),
        ("plain", "no_evidence", False),
        ("real", "effect", True),
    ]


def test_a_study_can_be_run_again_with_another_number_of_arms(site):
    site.study(SETTINGS, units({"a": 1, "b": 2}, 300))
    site.study(SETTINGS, units({"a": 1}, 300))

    assert site.rows("select distinct arm from causal_estimates") == [("a",)]


def test_the_order_of_rows_changes_nothing(site):
    rows = units({"a": 1}, 300).reset_index(names="who")
    site.study(SETTINGS + ", id: who", rows)
    before = site.tables()

    site.study(SETTINGS + ", id: who", rows.sample(frac=1, random_state=0))

    assert_same_tables(site.tables(), before)


def test_a_covariate_with_a_level_for_each_unit_does_no_harm(site):
    rows = units({"a": 1}, 400).assign(region=[f"r{n}" for n in range(400)])
    assert site.study(SETTINGS, rows).verdict == "effect"


def test_gaps_in_outcomes_are_left_out_and_many_earlier_periods_are_pooled(site):
    rng = np.random.default_rng(0)
    treated = np.arange(600) < 150
    values = rng.normal(treated, 1)[:, None] + rng.normal(size=(600, 31))
    values[:, -1] += 2 * treated
    values[rng.random(values.shape) < 0.05] = np.nan
    rows = pd.DataFrame(values).add_prefix("p").assign(t=treated)
    earlier = ", ".join(rows.columns[:30])

    verdict = site.study(
        f"kind: table, treatment: t, outcome: p30, pre_outcomes: [{earlier}]", rows
    )

    assert (verdict.verdict, verdict.method) == ("effect", "did")
    assert verdict.ci_low < 2 < verdict.ci_high
    assert f"{rows.p30.isna().sum()} of 600 rows" in verdict.reason


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ("arm,y\nA,1\nB,2\n", "never has the `control` value 'none'; it has 'A', 'B'"),
        ("arm,y\nnone,1\n", "no unit is treated"),
        ("arm,y\nnone,1\nB,lots\n", "data.csv, line 3"),
        ("arm,y\n", "it has no values"),
        ("arm,y\n" + "".join(f"{n},1\n" for n in range(30)), "has 30 values"),
    ],
)
def test_a_bad_file_names_its_fault(site, rows, message):
    [problem] = site.attempt("kind: table, treatment: arm, control: none, outcome: y", rows)
    assert message in problem


def test_lalonde_comes_near_the_experiment_and_shows_its_failed_placebo(site):
    trial = pd.read_csv(public_data("lalonde/nsw_dw.csv"))
    rows = pd.concat(
        [trial[trial.treat == 1], pd.read_csv(public_data("lalonde/cps_controls.csv"))]
    )

    verdict = site.study(
        "kind: table, treatment: treat, control: '0', outcome: re78, pre_outcomes: [re74, re75], "
        "covariates: [age, education, black, hispanic, married, nodegree]",
        rows,
    )

    assert verdict.method == "doubly_robust"
    assert verdict.estimate == pytest.approx(1794, abs=700)
    assert "placebo test" in verdict.reason
    assert site.rows(
        "select status from study_placebos where method = 'doubly_robust' "
        "and placebo = 'last_window'"
    ) == [("fail",)]


def test_hillstroms_effects_and_its_segment_are_found(site):
    site.study(
        "kind: table, treatment: treatment, control: No E-Mail, outcome: visit, "
        "covariates: [recency, history, mens, womens, newbie, channel]",
        public_data("hillstrom/hillstrom.csv").read_bytes(),
    )

    assert site.rows("select verdict, estimate from study_verdicts order by arm") == [
        ("effect", pytest.approx(0.07659, abs=0.002)),
        ("effect", pytest.approx(0.04523, abs=0.002)),
    ]
    womens = "arm = 'Womens E-Mail'"
    assert site.rows(
        f"select estimate, stands_out from study_segments where {womens} and segment = 'womens' "
        "order by level"
    ) == [(pytest.approx(0.0111, abs=0.003), True), (pytest.approx(0.0731, abs=0.003), True)]
    assert site.rows(f"select distinct differences_real from study_uplift where {womens}") == [
        (True,)
    ]
