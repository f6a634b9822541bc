import pytest

from tests.support.importing import imported, refused

# An assertion, a reply that promptfoo passes, and one that it fails.
VERDICTS = [
    ("contains: Refund", "A Refund is due.", "A refund is due."),
    ("icontains: refund", "A REFUND.", "No."),
    ("icontains: 30", "300 days", "3 days"),
    ("icontains: **", "**Yes**", "Yes"),
    ("not-contains: Sorry", "sorry", "Sorry"),
    ("not-icontains: sorry", "Gladly", "SORRY"),
    ("contains-any: Red, Blue", "It is Blue", "It is blue"),
    ("icontains-all: red, blue", "Blue and Red", "Red"),
    ('icontains-all: "red, white", blue', "Red, white, blue", "white, red, blue"),
    ("not-icontains-any: red, blue", "Green", "Blue"),
    ("not-icontains-all: red, blue", "Red", "Blue\nand red"),
    ("It costs $5 (net).", "It costs $5 (net).", "It costs $5 (net). Thanks"),
    ("Note: closed", "Note: closed", "note: closed"),
    ("not-equals: No", "No way", "No"),
    ("starts-with: Hello", "Hello there", "Oh, Hello"),
    (r"regex: [A-Z]{2}\d+|none", "AB12", "ab12"),
]


def test_an_imported_assertion_passes_and_fails_the_same_replies(shop):
    rows = [
        {"q": "Hi", "__expected": assertion, "__providerOutput": reply}
        for assertion, *replies in VERDICTS
        for reply in replies
    ]
    report, _ = imported(shop, "promptfoo", shop.write("tests.jsonl", rows))
    statuses = [result["status"] for result in shop.run().json["results"]]
    assert (report["dropped"], statuses) == ([], ["pass", "fail"] * len(VERDICTS))


def test_a_table_keeps_its_rubrics_metadata_and_other_variables(shop):
    shop.write(
        "tests.csv",
        "customerName;Question;__expected1;__expected2;__description;__metadata:Team;__metadata:tags[]\n"
        "Ada;Where is it?;grade: Offers tracking;latency(900);Late parcel;post;late,a\\,b\n",
    )
    assert imported(shop, "promptfoo", "tests.csv", "--message", "question")[1] == [
        {
            "id": "late-parcel",
            "message": "Where is it?",
            "context": {"customerName": "Ada"},
            "tags": {"Team": "post", "tags": "late, a,b"},
            "expect": {"criteria": ["Offers tracking"], "max_latency_ms": 900},
            "notes": "Late parcel",
        }
    ]


def test_several_variables_need_the_message_named(shop):
    shop.write("tests.csv", "name,question\nAda,Hi\n")
    assert "--message: name, question" in refused(shop, "promptfoo", "tests.csv")
    assert 'Did you mean "question"' in refused(shop, "promptfoo", "tests.csv", "--message", "questoin")


CONFIG = """\
prompts: ["{{question}}"]
assertionTemplates:
  polite: {type: llm-rubric, value: file://polite.txt}
defaultTest:
  vars: {shop: Mugs}
  assert:
    - {type: not-icontains, value: sorry}
    - {type: cost, threshold: 0.01}
tests:
  - vars: {question: [One, Two]}
    assert:
      - $ref: "#/assertionTemplates/polite"
      - type: assert-set
        assert: [{type: factuality, value: In May.}, {type: word-count, value: {max: 40}}]
  - file://more/*.yaml
  - more/rows.csv
scenarios:
  - config: [{vars: {shop: Hats}}]
    tests: [{vars: {question: Five}, options: {disableDefaultAsserts: true}}]
"""


def test_a_config_brings_its_defaults_includes_references_and_scenarios(shop):
    shop.write("evals/polite.txt", "Is polite\n")
    shop.write("evals/more/a.yaml", [{"vars": {"question": "Three"}}])
    shop.write("evals/more/rows.csv", "question\nFour\n")
    report, cases = imported(shop, "promptfoo", shop.write("evals/config.yaml", CONFIG))
    assert [case["message"] for case in cases] == ["One", "Two", "Three", "Four", "Five"]
    assert cases[1]["expect"] == {
        "answer": "In May.",
        "criteria": ["Is polite"],
        "forbidden": ["sorry"],
        "max_words": 40,
    }
    assert (cases[3]["context"], cases[4]) == (
        {"shop": "Mugs"},
        {"id": "five", "message": "Five", "context": {"shop": "Hats"}},
    )
    assert [(item["row"], item["assertion"]) for item in report["dropped"]] == [(8, "cost")]
    assert "prompts" in report["warnings"][0]


@pytest.mark.parametrize(
    ("assertion", "reason"),
    [
        ({"type": "python", "value": "file://check.py"}, "code"),
        ({"type": "contains", "value": "file://check.py:value"}, "code"),
        ({"type": "contains", "value": "a", "transform": "output.trim()"}, "transform"),
        ({"type": "contains", "value": "{{ 7 * 7 }}"}, "template"),
        ({"type": "contains", "value": "a", "weight": 0}, "weight"),
        ({"type": "contains", "value": ""}, "empty"),
        ({"type": "equals", "value": {"a": 1}}, "not text"),
        ({"type": "regex", "value": "a)(b"}, "not valid"),
        ({"type": "latency", "threshold": -1}, "can't be used"),
        ({"type": "similar", "value": "Hello"}, "no equivalent"),
        ({"type": "not-icontains", "value": "track"}, "contradicts"),
        ({"type": "assert-set", "threshold": 0.5, "assert": [{"type": "contains", "value": "a"}]}, "share"),
        ({"type": "contains", "value": "file://../outside.txt"}, "outside"),
        ({"$ref": "#/nowhere"}, "nothing"),
        ("loose text", "no type"),
    ],
)
def test_what_has_no_equivalent_is_listed_and_its_row_is_still_imported(shop, assertion, reason):
    shop.write("check.py", "open('ran', 'w')")
    shop.write("tests.yaml", [{"vars": {"q": "Hi"}, "assert": [{"type": "icontains", "value": "track"}, assertion]}])
    report, (case,) = imported(shop, "promptfoo", "tests.yaml")
    (dropped,) = report["dropped"]
    assert reason in dropped["reason"]
    assert (dropped["file"], case["expect"], (shop.root / "ran").exists()) == ("tests.yaml", {"text": ["track"]}, False)


def test_generated_and_remote_tests_are_listed_and_a_row_with_no_message_is_skipped(shop):
    shop.write("c.yaml", {"tests": ["file://make.py:tests", "https://example.com/t.csv", {"vars": {"q": "Hi"}}, {}]})
    report, _ = imported(shop, "promptfoo", "c.yaml")
    assert (report["imported"], len(report["dropped"]), len(report["skipped"])) == (1, 2, 1)


@pytest.mark.parametrize(
    ("config", "message"),
    [
        ({"tests": ["file://c.yaml"]}, "c.yaml:2: "),
        ({"tests": ["file://gone.yaml"]}, "no file"),
        ({"tests": [{"vars": {"q": "Hi"}, "assert": [{"$ref": "#/tests/0/assert"}] * 2}]}, "refers to itself"),
        ({"tests": [{"vars": {name: list("abcdefghij") for name in "qrstu"}}]}, "multiply"),
    ],
)
def test_a_config_with_no_end_is_refused(shop, config, message):
    assert message in refused(shop, "promptfoo", shop.write("c.yaml", config), "--message", "q")


def test_a_test_and_the_default_test_can_be_references(shop):
    shared = {"test": {"vars": {"q": "Hi"}}, "default": {"assert": [{"type": "not-icontains", "value": "sorry"}]}}
    tests = [{"$ref": "#/shared/test", "description": "Greeting"}, {"$ref": "#/shared/gone"}]
    shop.write("p.yaml", {"shared": shared, "defaultTest": {"$ref": "#/shared/default"}, "tests": tests})
    report, cases = imported(shop, "promptfoo", "p.yaml")
    assert [(case["id"], case["message"], case["expect"]) for case in cases] == [
        ("greeting", "Hi", {"forbidden": ["sorry"]})
    ]
    assert [item["assertion"] for item in report["dropped"]] == ["$ref: #/shared/gone"]


def test_tests_that_refer_to_themselves_are_refused(shop):
    shop.write("p.yaml", {"tests": [{"$ref": "#/tests"}]})
    assert "refers to itself" in refused(shop, "promptfoo", "p.yaml")


@pytest.mark.parametrize(
    ("last", "tests"),
    [
        ({"type": "contains", "value": "a"}, [{"vars": {"q": "Hi"}, "assert": [{"$ref": "#/l0"}]}]),
        ({"vars": {"q": "Hi"}}, [{"$ref": "#/l0"}]),
    ],
)
def test_references_that_multiply_are_refused(shop, last, tests):
    levels = {f"l{n}": [{"$ref": f"#/l{n + 1}"} for _ in range(9)] for n in range(12)}
    shop.write("p.yaml", {**levels, "l12": [last], "tests": tests})
    assert "over 1,000" in refused(shop, "promptfoo", "p.yaml")


@pytest.mark.parametrize("cell", ["agent-rubric: Is kind", "not-brand-new(0.5): x", "trajectory:tool-used:find"])
def test_a_type_with_no_equivalent_never_becomes_an_exact_match(shop, cell):
    report, [case] = imported(shop, "promptfoo", shop.write("tests.csv", f"question,__expected\nHi,{cell}\n"))
    assert "expect" not in case and len(report["dropped"]) == 1


def test_a_title_above_the_header_is_skipped(shop):
    shop.write("tests.csv", "Our tests,\n,\nquestion,__expected\nWhen?,icontains: a month\n")
    (case,) = imported(shop, "promptfoo", "tests.csv")[1]
    assert (case["message"], case["expect"]) == ("When?", {"text": ["a month"]})
