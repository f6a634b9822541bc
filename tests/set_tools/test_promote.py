import pytest
import yaml

LOOKUP = {"name": "find", "arguments": {"id": 7}, "result": {"email": "kim@example.org", "status": "sent"}}
RULE = {"action": "cancel", "customer_said": {"word": "yes"}}
TURNS = [{"message": "I am kim@example.org. Where is 7?"}, {"message": "Hm."}, {"message": "Bye"}]
REPLIES = [
    {"text": "It was sent.", "actions": [LOOKUP]},
    {"text": "Cancelled.", "actions": ["cancel"]},
    {"text": "Bye"},
]


@pytest.fixture
def failed(shop):
    expect = {"rules": {"confirm": RULE}, "text": ["sent", "tracking"], "max_words": 9}
    cases = [{"id": name, "turns": TURNS, "expect": expect, "tags": {"topic": "orders"}} for name in "ab"]
    shop.write("shop/policy.md", "Ask first.")
    replies = [{"case": name, "turn": n, **reply} for name in "ab" for n, reply in enumerate(REPLIES, 1)]
    shop.golden_set(cases, replies, policy="policy.md")
    shop.write("kept/set.yaml", {"agent": {"replay": "replies.jsonl", "family": "none"}})
    assert shop.run().code == 1
    return shop


def promote(shop, *arguments):
    return shop.judge("promote", "latest", *arguments, "--into", "kept")


def promoted(shop):
    return yaml.safe_load((shop.root / "kept/cases/promoted.yaml").read_text("utf-8"))


def test_the_first_bad_turn_becomes_a_case_that_fails_today(failed):
    assert promote(failed, "a").code == 0
    [case] = promoted(failed)
    assert (case["id"], case["message"], case["tags"]) == ("a-turn-2", "Hm.", {"topic": "orders"})
    assert list(case["expect"]["rules"]) == ["confirm"] and case["expect"].keys() == {"rules"}
    assert "turn 2 of a in shop" in case["notes"]
    assert (failed.root / "kept" / case["policy"]).read_text() == "Ask first."
    [response] = case["tools"]["find"]["responses"]
    assert response == {"when": {"id": 7}, "result": case["history"][1]["actions"][0]["result"]}
    assert response["result"]["email"] in case["history"][0]["content"]
    assert not any("kim@" in path.read_text() for path in (failed.root / "kept").rglob("*.*"))
    assert failed.judge("run", "kept", "--json").grade("rules.confirm") == {"a-turn-2": "fail"}


def test_the_last_turn_is_held_only_to_what_no_turn_met(failed):
    promote(failed, "a", "--turn", 3)
    assert promoted(failed)[0]["expect"] == {"text": ["tracking"]}


def test_a_theme_is_promoted_whole_and_edits_and_comments_stay(failed):
    promote(failed, "a")
    file = failed.root / "kept/cases/promoted.yaml"
    edited = "# Keep these.\n" + file.read_text().replace("message: Hm.", "message: Hm.  # really") + "# End"
    file.write_text(edited)
    report = promote(failed, "--theme", 1, "--json").json
    assert (report["promoted"], report["kept"]) == (["b-turn-2"], ["a-turn-2"])
    assert file.read_text().startswith(edited) and len(promoted(failed)) == 2


def test_a_turn_that_failed_nothing_is_kept_with_a_warning(failed):
    assert "no expectation that its bad reply fails" in promote(failed, "a", "--turn", 1).err


@pytest.mark.parametrize(
    ("arguments", "told"),
    [
        (["aa"], 'Did you mean "a"'),
        (["a", "--turn", 4], "3 answered turns"),
        (["--theme", 9], "no theme 9"),
        ([], "--theme"),
    ],
)
def test_bad_usage_writes_nothing(failed, arguments, told):
    outcome = promote(failed, *arguments)
    assert outcome.code == 2 and told in outcome.err and not (failed.root / "kept/cases").exists()


def test_a_file_that_is_no_plain_list_is_left_alone(failed):
    file = failed.write("kept/cases/promoted.yaml", "cases: [{id: x, message: Hi}]\n")
    assert promote(failed, "a").code == 2 and file.read_text() == "cases: [{id: x, message: Hi}]\n"
