import json
import tomllib

import pytest
from jsonschema import Draft202012Validator

from judge.core.model import plain_data
from judge.formats.yaml_reader import read_yaml
from tests.support.shop import REPOSITORY


def faults(shop, name, data):
    return [error.message for error in Draft202012Validator(shop.judge("schema", name).json).iter_errors(data)]


def test_out_writes_a_valid_schema_for_each_kind_of_file(shop):
    files = shop.judge("schema", "--out", "schemas", "--json").json["files"]
    assert len(files) == 8
    for file in files:
        Draft202012Validator.check_schema(json.loads((shop.root / file).read_text(encoding="utf-8")))


@pytest.mark.parametrize(
    ("name", "pattern"),
    [("set", "goldensets/*/set.yaml"), ("cases", "goldensets/*/cases/*.yaml"), ("rubric", "rubrics/*.yaml")],
)
def test_the_example_files_fit_their_schemas(shop, name, pattern):
    found = {path: faults(shop, name, plain_data(read_yaml(path))) for path in REPOSITORY.glob(pattern)}
    assert found
    assert found == {path: [] for path in found}


def test_the_example_budgets_fit_their_schema(shop):
    assert faults(shop, "budgets", tomllib.loads((REPOSITORY / "budgets.toml").read_text(encoding="utf-8"))) == []


@pytest.mark.parametrize(
    ("name", "data", "fits"),
    [
        ("case", {"id": 7, "message": "Hi", "expect": {"text": 19.9, "cards": {"min": 1}}}, True),
        ("case", {"id": "a"}, False),
        ("case", {"id": "a", "message": "Hi", "expect": {"forbiden": []}}, False),
        ("set", {"agent": {"http": "${URL}", "timeout": "${T}"}}, True),
        ("set", {"agent": {"http": "${URL}", "timeout": "soon"}}, False),
        ("reply", {"text": "Hi", "handoff": True, "retrieved": ["returns"]}, True),
        ("reply", "Hi", True),
    ],
)
def test_a_schema_agrees_with_the_loader(shop, name, data, fits):
    assert (faults(shop, name, data) == []) is fits
