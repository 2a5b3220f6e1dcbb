import json

import jsonschema
import pytest
import yaml
from pydantic import Field

from liftline.common.errors import InputError
from liftline.common.settings import Settings
from liftline.common.yaml_file import read_settings
from liftline.experiments.settings import Experiment
from liftline.project.schema import json_schemas

START = "start: 2026-03-01\n"


def validate(name, text):
    document = json.loads(json.dumps(yaml.safe_load(START + text), default=str))
    jsonschema.validate(document, json_schemas()[name])


@pytest.mark.parametrize(
    ("name", "text"),
    [
        (
            "liftline",
            "sources: {clicks: {path: a}, spend: [{path: b}]}\nmetrics: {m: {event: buy}}",
        ),
        ("experiments", "variants: [A, B]\nguardrails: [refunds]\nchecks: {rollout: 2026-04-01}"),
        ("experiments", "variants: {A: , B: {weight: 2}}"),
        ("studies", "kind: campaign\nexposure: lp\nend: 2026-03-09\npre_days: 30"),
        ("budgets", "end: 2026-03-31\ntotal: 1000\nmax_change: null"),
    ],
)
def test_an_editor_accepts_each_shorthand_and_flags_an_unknown_key(name, text):
    validate(name, text)
    with pytest.raises(jsonschema.ValidationError):
        validate(name, text + "\nunknown: 1")


@pytest.mark.parametrize("lift", ["0.1", "10%", "2.5 %", "150%", "10", "-0.1", "-5%", "ten%"])
def test_an_editor_accepts_the_same_lifts_as_the_settings(tmp_path, lift):
    text = f"variants: [A, B]\ndecision: {{min_lift: {lift}}}"
    (tmp_path / "test.yaml").write_text(START + text)
    try:
        read_settings(tmp_path, "test.yaml", Experiment.model_validate)
    except InputError:
        with pytest.raises(jsonschema.ValidationError):
            validate("experiments", text)
    else:
        validate("experiments", text)


def test_a_key_is_described_by_its_docstring_even_if_it_is_inherited():
    class Parent(Settings):
        size: int = 1
        """How large."""
        plain: int = 1

    class Child(Parent):
        first_day: int = Field(1, alias="from")
        """When."""

    keys = Child.model_json_schema()["properties"]
    described = {key: value.get("description") for key, value in keys.items()}
    assert described == {"size": "How large.", "plain": None, "from": "When."}
