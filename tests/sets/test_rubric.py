import pytest

from judge.core.errors import InputError
from judge.sets.project import bundled, find_project
from judge.sets.rubric import find_rubric, load_rubric, load_set_and_rubric

TONE = "dimensions:\n  tone:\n    question: Is it kind?\n"


def test_the_projects_rubric_comes_before_the_built_in_one(shop):
    project = find_project(shop.root)
    assert find_rubric("support", shop.root / "shop", project) == bundled("rubrics/support.yaml")
    own = shop.write("rubrics/support.yml", TONE)
    assert find_rubric("support", shop.root / "shop", project) == own
    with pytest.raises(InputError, match='Did you mean "support"'):
        find_rubric("suport", shop.root / "shop", project)


def test_a_rubric_needs_no_name_and_no_anchors_to_load(shop):
    rubric = load_rubric(shop.write("manners.yaml", TONE))
    assert (rubric.name, list(rubric.dimensions)) == ("manners", ["tone"])


def test_a_faulty_anchor_is_named_with_its_line(shop):
    with pytest.raises(InputError, match=r'yaml:5: dimensions.tone.anchors item 1 needs the key "why"'):
        load_rubric(shop.write("manners.yaml", TONE + "    anchors:\n      - {verdict: pass, reply: Hi}\n"))


def test_grade_names_must_be_checks_criteria_or_dimensions(shop):
    shop.write("shop/tone.yaml", TONE)
    names = "[tone, tone@2, criteria.1, max_words, tonne]"
    shop.write("shop/cases.yaml", f"- id: a\n  message: Hi\n  known_failures: {names}\n  expect: {{severe: answer}}\n")
    shop.golden_set(replies=[], rubric="tone.yaml", gate={"grades": {"brevity": 0.5}})
    with pytest.raises(InputError) as caught:
        load_set_and_rubric(shop.root / "shop", find_project(shop.root))
    found = [(problem.message.split('"')[1], problem.place.line) for problem in caught.value.problems]
    assert found == [("brevity", 7), ("tonne", 3), ("answer", 4)]
