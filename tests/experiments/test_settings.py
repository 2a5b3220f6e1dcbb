import pytest
from pydantic import TypeAdapter, ValidationError

from liftline.experiments.settings import Experiment
from liftline.metrics.kinds import AnyMetric

PAIR = {"variants": ["A", "B"]}
GRID = {"factors": {"x": ["a", "b"], "y": ["c", "d"]}}


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({}, "exactly one of"),
        (PAIR | GRID, "exactly one of"),
        ({"variants": ["A"]}, "2 to 1,000"),
        ({"variants": [str(n) for n in range(1001)]}, "2 to 1,000"),
        ({"variants": ["A", "B", "A"]}, "'A' is listed 2 times"),
        ({"variants": [{"A": {}}, "B"]}, "plain names"),
        ({"variants": {"A": {"weight": 0}, "B": {"weight": 0}}}, "above zero"),
        (PAIR | {"control": "a"}, "'a' is not a declared variant; the nearest is 'A'"),
        (PAIR | {"end": "2026-02-28"}, "before start"),
        (PAIR | {"splits": {"2026-03-05": {"C": 1}}}, "'C' is not a declared variant"),
        (PAIR | {"splits": {"2026-03-05": {"A": 0}}}, "above zero"),
        (PAIR | {"segments": ["device", "Device"]}, "listed 2 times"),
        (PAIR | {"guardrails": ["conversion"]}, "primary metric"),
        (PAIR | {"guardrails": {"revenue": {"margin": "10"}}}, "write 10% if that is meant"),
        (PAIR | {"decision": {"min_lift": "2"}}, "write 2% if"),
        (PAIR | {"decision": {"target_lift": "-5%"}}, "greater than 0"),
        (PAIR | {"outcome": "B"}, "with keys such as .*day"),
        (PAIR | {"prior": {"low": 0.1}}, "both low and high"),
        (PAIR | {"prior": {"low": 0.1, "high": 0.2, "alpha": 2}}, "not both"),
        ({"factors": {"x": ["a/b", "c"]}}, "holds '/'"),
        ({"factors": {"x": ["a"]}}, "at least two"),
        ({"factors": {str(n): list("0123456789") for n in range(8)}}, "the limit is"),
        (GRID | {"control": "b/d"}, "first level"),
        (GRID | {"splits": {"2026-03-05": {"c/a": 1}}}, "such as 'a/c'"),
    ],
)
def test_a_bad_experiment_names_its_fault(settings, message):
    with pytest.raises(ValidationError, match=message):
        Experiment.model_validate({"start": "2026-03-01", **settings})


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"cap": 5}, "'cap' needs kind count or sum"),
        ({"kind": "ratio", "numerator": {}}, "denominator"),
        ({"kind": "retention"}, "after_days"),
        ({"kind": "sum", "cap": 5, "cap_quantile": 0.9}, "not both"),
        ({"after_days": 3, "within_days": 2}, "nothing could count"),
    ],
)
def test_a_bad_metric_names_its_fault(settings, message):
    with pytest.raises(ValidationError, match=message):
        TypeAdapter(AnyMetric).validate_python(settings)


def test_a_relative_change_may_be_a_percentage():
    rule = Experiment(start="2026-03-01", decision={"min_lift": "150%"}, **PAIR).decision
    assert rule.min_lift == 1.5


def test_a_cost_makes_profit_the_primary_metric():
    variants = {"A": {}, "B": {"cost_per_user": "3"}}
    assert Experiment(start="2026-03-01", variants=variants).primary_metric == "profit"
