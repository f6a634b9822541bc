import json
import subprocess

import pytest
from jsonschema import Draft202012Validator

from judge.cli.schema import SchemaName, json_schema
from judge.core.errors import InputError
from judge.core.rubric import Anchor
from judge.labels.rubric_edit import add_anchor
from judge.rubric_tools.revisions import load_earlier
from judge.sets.project import find_project
from judge.sets.rubric import load_rubric
from tests.support.shop import REPOSITORY, dimension

SUPPORT = load_rubric(REPOSITORY / "rubrics/support.yaml").dimensions
CURT = {"verdict": "fail", "reply": "No.", "why": "Curt."}


@pytest.fixture
def load(shop, monkeypatch):
    monkeypatch.chdir(shop.root)
    shop.write(
        "rubrics/base.yaml", {"version": 3, "dimensions": {"kind": dimension("kind"), "brief": dimension("brief")}}
    )
    return lambda content, name="mine.yaml": load_rubric(shop.write(name, content), find_project())


def test_names_and_paths_are_inherited_in_order_and_null_drops(shop, load):
    shop.write("team/shared/more.json", json.dumps({"dimensions": {"kind": dimension("warm")}}))
    own = {"brevity": None, "brief": None, "calm": dimension("calm")}
    rubric = load({"extends": ["support", "base", "shared/more.json"], "dimensions": own}, "team/mine.yaml")
    assert list(rubric.dimensions) == ["grounding", "correct_answer", "language", "card_suitability", "kind", "calm"]
    assert (rubric.name, rubric.version, rubric.dimensions["kind"].question) == ("mine", "", "Is it warm?")
    assert rubric.dimensions["grounding"].digest() == SUPPORT["grounding"].digest()


def test_an_entry_amends_unless_it_has_a_question_of_its_own(load):
    amended = {"guidance": "Be strict.", "ignores": [], "anchors": [CURT]}
    rubric = load({"extends": "support", "dimensions": {"grounding": amended, "brevity": {"question": "Short?"}}})
    grounding, base = rubric.dimensions["grounding"], SUPPORT["grounding"]
    assert (grounding.question, grounding.needs) == (base.question, base.needs)
    assert (grounding.guidance, grounding.ignores) == ("Be strict.", ())
    assert grounding.anchors == (*base.anchors, Anchor(**CURT))
    assert rubric.dimensions["brevity"].to_json() == {"question": "Short?"}


def test_a_projects_support_extends_the_built_in_one_and_others_extend_the_projects(load):
    load({"extends": "support", "dimensions": {"brevity": None}}, "rubrics/support.yaml")
    assert set(load("extends: support").dimensions) == SUPPORT.keys() - {"brevity"}


@pytest.mark.parametrize(
    ("text", "other", "message"),
    [
        ("extends: mine.yaml", "", "mine.yaml:1: this makes a circle: mine.yaml extends mine.yaml."),
        (
            "extends: b.yaml",
            "\nextends: mine.yaml",
            "b.yaml:2: this makes a circle: mine.yaml extends b.yaml extends mine",
        ),
        ("extends:\n  - base\n  - suport", "", 'mine.yaml:3: there is no rubric named "suport"'),
        ("extends: c.yaml", "", "starts from this rubric's folder"),
        ("extends: {name: base}", "", 'mine.yaml:1: "extends" takes'),
        (
            "extends: b.yaml",
            "dimensions:\n  a:\n    question: A?\n    scale: 7",
            "b.yaml:4: dimensions.a.scale must be",
        ),
        (
            "extends: base\ndimensions:\n  knd:",
            "",
            'mine.yaml:3: no dimension "knd" is inherited. Did you mean "kind"?',
        ),
        ("extends: base\ndimensions:\n  tone: {needs: reply}", "", 'A new dimension needs a "question"'),
        ("extends: base\ndimensions:\n  kind:\n    scale: 1-5", "", "mine.yaml:4: the inherited anchors do not fit"),
        (
            "extends: base\ndimensions:\n  kind:\n    anchors:\n      - {verdict: pass, reply: Hi}",
            "",
            ":5: dimensions.kind.anchors item 1",
        ),
        ("extends: base\ndimensions: {kind: null, brief: null}", "", "mine.yaml:2: dimensions must not be empty"),
        ("extends: base\ndimensions: [kind]", "", "mine.yaml:2: dimensions must be a mapping"),
    ],
)
def test_a_problem_is_placed_in_the_file_that_has_it(shop, load, text, other, message):
    shop.write("b.yaml", other)
    with pytest.raises(InputError) as caught:
        load(text)
    assert message in str(caught.value) and len(caught.value.problems) == 1


def test_check_places_each_anchor_in_its_own_file(shop, load):
    load({"extends": "base", "dimensions": {"kind": {"anchors": dimension("kind")["anchors"][:1]}}})
    (problem,) = shop.judge("rubric", "check", "mine.yaml", "--json").json["problems"]
    assert (problem["file"], problem["line"]) == ("mine.yaml", 5)
    assert "anchor 7 of kind duplicates anchor 1 (rubrics/base.yaml:6)" in problem["message"]


def test_a_base_is_held_against_the_holdout_of_a_set_that_extends_it(shop, load):
    load("extends: base")
    shop.golden_set([{"id": "secret", "message": "Can you help?", "holdout": True}], [], rubric="../mine.yaml")
    assert 'holdout case "secret"' in shop.judge("rubric", "check", "base").err


@pytest.mark.parametrize(
    "text",
    [
        "extends: base",
        "extends: base  # ours\r\ndimensions:\r\n    brief: null\r\nversion: 2\r\n",
        "extends: base\ndimensions:\n  kind:\n    guidance: Be strict.\n",
        "extends: base\ndimensions: {}\n",
        "extends: base\ndimensions:\n",
        '{"extends": ["base"]}',
    ],
)
def test_an_anchor_for_an_inherited_dimension_goes_into_the_sets_own_rubric(shop, load, text):
    before, base = load(text).dimensions["kind"].anchors, (shop.root / "rubrics/base.yaml").read_bytes()
    path = add_anchor("mine.yaml", shop.root, find_project(), "kind", Anchor(**CURT))
    assert load_rubric(path, find_project()).dimensions["kind"].anchors == (*before, Anchor(**CURT))
    assert path.name == "mine.yaml" and (shop.root / "rubrics/base.yaml").read_bytes() == base


def test_a_revision_has_the_rubrics_that_it_extended_then(shop, load):
    then = load({"extends": ["base", "support"]})
    git = ["git", "-c", "user.name=a", "-c", "user.email=a@example.com", "-c", "commit.gpgsign=false"]
    for args in (["init"], ["add", "."], ["commit", "--message", "Start"]):
        subprocess.run([*git, *args], cwd=shop.root, check=True, capture_output=True)
    shop.write("rubrics/base.yaml", {"dimensions": {"kind": dimension("warm")}})
    shop.write("rubrics/support.yaml", {"dimensions": {"calm": dimension("calm")}})
    for reference in ("HEAD", "HEAD:mine.yaml"):
        assert load_earlier(reference, shop.root / "mine.yaml", find_project()) == then


def test_a_run_stores_the_rubric_written_out(shop, provider, load):
    load("extends: base")
    shop.judged_set(provider, 1, judge={"client": "direct"}, rubric="../mine.yaml")
    assert shop.run("--budget", 1).grade("brief") == {"c0": "pass"}
    stored = json.loads(next(shop.root.glob(".judge/runs/*/inputs/rubric.json")).read_text())
    assert "extends" not in stored and len(stored["dimensions"]["kind"]["anchors"]) == 6


def test_the_editors_schema_takes_partial_dimensions_only_beside_extends():
    is_valid = Draft202012Validator(json_schema(SchemaName.RUBRIC)).is_valid
    for partial in ({}, {"dimensions": {"brevity": None}}, {"dimensions": {"grounding": {"anchors": [CURT]}}}):
        assert is_valid(partial | {"extends": "support"}) and not is_valid(partial)
