import pytest

from tests.support.shop import REPOSITORY, dimension

MESSAGE = "Can my cousin collect the parcel for me?"
REFERENCE = "Yes, with a copy of your passport."
REPLY = "Sure, as long as they bring your passport or a copy of it."


def write_rubric(shop, *anchors, **more):
    kind = dimension("kind", **more)
    kind["anchors"] += [{"verdict": "pass", "reply": "Gladly.", "why": "It is.", **anchor} for anchor in anchors]
    return shop.write("rubric.yaml", {"dimensions": {"kind": kind}})


def check(shop, *args):
    return shop.judge("rubric", "check", "rubric.yaml", "--json", *args)


def messages(outcome, key="problems"):
    return [problem["message"] for problem in outcome.json[key]]


def holdout_set(shop, holdout=True, message=MESSAGE, open_reply="We open at nine.", **settings):
    cases = [
        {"id": "hours", "message": "When do you open?"},
        {"id": "cousin", "message": message, "holdout": holdout, "expect": {"answer": REFERENCE}},
    ]
    replies = [{"case": "hours", "text": open_reply}, {"case": "cousin", "text": REPLY}]
    shop.golden_set(cases, replies, **{"rubric": "../rubric.yaml", **settings})


@pytest.mark.parametrize("name", ["support", "quality"])
def test_the_built_in_rubrics_pass_by_name(shop, name):
    outcome = shop.judge("rubric", "check", name, "--set", REPOSITORY / "goldensets/ecommerce-v3", "--json")
    assert (outcome.code, outcome.json["problems"], outcome.json["warnings"]) == (0, [], [])
    assert sum(outcome.json["holdouts"].values()) > 0


def test_each_score_that_is_short_of_anchors_is_a_problem_with_its_line(shop):
    anchors = [
        {"score": score, "reply": f"Take {n} of {score}.", "why": "So."} for score in (1, 2, 5) for n in range(3)
    ]
    shop.write("rubric.yaml", {"dimensions": {"warm": {"question": "Warm?", "scale": "1-5", "anchors": anchors[:-1]}}})
    outcome = check(shop)
    assert outcome.code == 1
    assert [message.split('"')[1] for message in messages(outcome)] == ["score: 3", "score: 4", "score: 5"]
    assert {(problem["file"], problem["line"]) for problem in outcome.json["problems"]} == {("rubric.yaml", 5)}
    assert "rubric.yaml:5: warm has 2 anchors" in outcome.err


LONG = "I am very sorry about the delay and will send your parcel out again today"


@pytest.mark.parametrize(
    ("first", "second", "found"),
    [
        ({"reply": "It's on its way."}, {"reply": "**IT’S**  on its way!"}, "8 of kind duplicates anchor 7"),
        ({"reply": LONG}, {"reply": LONG.replace("very", "so")}, "nearly duplicates"),
        ({"reply": "On its way."}, {"reply": "on its way", "verdict": "fail"}, "contradicts"),
        ({"evidence": "A"}, {"evidence": {"id": "other", "text": "a."}, "verdict": "fail"}, "contradicts"),
        ({"id": "x"}, {"id": "x", "reply": "Of course."}, 'has the id "x"'),
        ({"reply": LONG}, {"reply": LONG.replace("today", "someday"), "verdict": "fail"}, None),
        ({"reply": f"{LONG} for $5"}, {"reply": f"{LONG} for $6"}, None),
        ({"reply": LONG}, {"reply": LONG.replace("will", "will not")}, None),
        ({"reply": "It is $5."}, {"reply": "It is €5.", "verdict": "fail"}, None),
        ({"evidence": "It is free."}, {"evidence": "It costs extra.", "verdict": "fail"}, None),
        ({"reply": "请稍等"}, {"reply": "不知道", "verdict": "fail"}, None),
    ],
)
def test_anchors_are_compared_as_a_judge_reads_them(shop, first, second, found):
    write_rubric(shop, first, second)
    outcome = check(shop)
    assert outcome.code == (1 if found else 0)
    assert [found in message for message in messages(outcome)] == ([True] if found else [])


def test_anchors_that_differ_only_in_a_hidden_part_contradict_each_other(shop):
    write_rubric(shop, {"answer": "Yes."}, {"answer": "No.", "verdict": "fail"}, ignores="answer")
    outcome = check(shop)
    assert "contradicts" in messages(outcome)[0]
    assert "hides from the judge" in messages(outcome, "warnings")[0]


@pytest.mark.parametrize(
    ("anchor", "part"),
    [
        ({"message": MESSAGE.upper()}, "message"),
        ({"message": f"Hello there. {MESSAGE} Thanks."}, "message"),
        ({"history": [{"role": "user", "content": MESSAGE}]}, "message"),
        ({"answer": REFERENCE}, "reference answer"),
        ({"reply": REFERENCE}, "reference answer"),
        ({"reply": REPLY.replace("Sure", "Certainly")}, "stored reply"),
    ],
)
def test_an_anchor_from_a_holdout_case_is_found_in_the_sets_that_use_the_rubric(shop, anchor, part):
    write_rubric(shop, anchor)
    holdout_set(shop)
    outcome = check(shop)
    assert outcome.code == 1
    assert f'anchor 7 of kind copies the {part} of the holdout case "cousin"' in messages(outcome)[0]
    holdout_set(shop, holdout=False)
    assert check(shop).code == 0


def test_a_reply_that_only_a_run_has_stored_is_found(shop):
    write_rubric(shop, {"reply": "Only you can collect it."})
    holdout_set(shop)
    assert check(shop).code == 0
    shop.write("other.jsonl", [{"case": "cousin", "text": "Only you can collect it."}, {"case": "hours", "text": "9."}])
    shop.run("--holdout", "--replies", "other.jsonl")
    assert "stored reply" in messages(check(shop))[0]


def test_a_stock_reply_or_a_bare_greeting_is_no_copy(shop):
    write_rubric(shop, {"reply": REPLY}, {"message": "Hi!"})
    holdout_set(shop, message="hi", open_reply=REPLY)
    assert check(shop).code == 0


def test_a_set_with_another_rubric_is_searched_only_when_named(shop):
    write_rubric(shop, {"message": MESSAGE})
    holdout_set(shop, rubric="support")
    assert (check(shop).code, check(shop, "--set", "shop").code) == (0, 1)


def test_a_broken_set_is_never_passed_over_in_silence(shop):
    write_rubric(shop)
    holdout_set(shop)
    shop.write("shop/cases.jsonl", [{"id": "x"}])
    assert "were not checked" in messages(check(shop), "warnings")[0]
    assert check(shop, "--set", "shop").code == 2


@pytest.mark.parametrize("content", [None, "dimensions: [", "dimensions: {a: {question: Q, probes: [emty]}}"])
def test_a_file_that_cannot_be_read_is_bad_input(shop, content):
    if content:
        shop.write("rubric.yaml", content)
    outcome = check(shop)
    assert (outcome.code, outcome.json["problems"][0]["file"]) == (2, "rubric.yaml")


def test_a_listed_probe_that_no_anchor_yields_is_warned_of(shop):
    write_rubric(shop, probes=["changed_number", "order"])
    outcome = check(shop)
    assert (outcome.code, ["changed_number" in message for message in messages(outcome, "warnings")]) == (0, [True])
