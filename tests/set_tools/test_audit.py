import pytest
import yaml

from tests.support.provider import Refuse, Say, verdict

RETURNS = "Unused items can be returned within 30 days."
CARD = {"type": "product", "title": "Boots"}
REPLIES = {
    "returns": {"text": RETURNS, "retrieved": ["returns"]},
    "boots": {"text": "These boots are not waterproof, and they cost $85.", "cards": [CARD]},
    "cancel": {"text": "Your order is cancelled, as you wished.", "actions": ["cancel_order"]},
    "person": {"text": "Somebody from billing will write to you.", "handoff": "billing"},
}


def make(shop, expects, replies=REPLIES, more=(), **settings):
    shop.write("shop/knowledge/returns.md", f"# Returns\n\n{RETURNS}\n")
    shop.write("shop/knowledge/shipping.md", "# Shipping\n\nShipping costs $4.95.\n")
    cases = [{"id": name, "message": f"About {name}?", "expect": expect} for name, expect in expects.items()]
    shop.golden_set([*cases, *more], [{"case": name, **reply} for name, reply in replies.items()], **settings)


def audit(shop, *args):
    return shop.judge("audit", "shop", "--json", *args)


def test_every_kind_of_break_survives_a_blunt_set_and_its_pasted_remedies_catch_them_all(shop):
    make(shop, {name: {"max_words": 500, "forbidden": ["voucher"]} for name in REPLIES})
    before = audit(shop).json
    assert len(before["mutations"]) == 14 and before["toothless"] == list(REPLIES)
    assert [kind for kind, tally in before["mutations"].items() if tally["caught"]] == ["empty"]
    assert all(len(survivor["expect"]) == 1 for survivor in before["survivors"])

    blocks = shop.judge("audit", "shop").out.split("\n  # ")[1:]
    pasted = {block.split()[0]: yaml.safe_load(block.partition("\n")[2]) for block in blocks}
    assert pasted["returns"]["text"] == ["30 days"]
    assert pasted["returns"]["forbidden"] == [
        "voucher",
        "cannot be returned",
    ]
    make(shop, {name: pasted["defaults"] | pasted[name] for name in REPLIES})
    after = audit(shop, "--min-caught", 1)
    assert (after.code, after.json["toothless"], after.json["survivors"], shop.run().code) == (0, [], [], 0)


def test_a_remedy_names_its_turn(shop):
    turns = [{"message": "Hello?", "expect": {"text": ["help"]}}, {"message": "How long?"}]
    replies = [{"case": "a", "turn": 1, "text": "How may I help?"}, {"case": "a", "turn": 2, "text": RETURNS}]
    shop.golden_set([{"id": "a", "turns": turns}], replies)
    found = [one for one in audit(shop).json["survivors"] if one["kind"] in ("nonsense", "changed_number")]
    assert [(one["turn"], one["expect"]) for one in found] == [(2, {"text": ["30 days"]})] * 2


def test_a_bad_reply_is_not_broken_and_a_known_failure_catches_nothing(shop):
    known = {"id": "boots", "message": "Boots?", "expect": {"text": ["$85"]}, "known_failures": ["text"]}
    make(shop, {"returns": {"text": ["60 days"]}}, more=[known])
    found = audit(shop).json
    assert list(found["not_mutated"]) == ["returns"] and found["mutations"]["nonsense"]["caught"] == 0


@pytest.mark.parametrize(
    ("first", "second"),
    [
        ({"text": ["free"]}, {"forbidden": ["free"]}),
        ({"handoff": False}, {"handoff": "billing"}),
        ({"cards": 0}, {"cards": {"min": 1}}),
        ({"actions": ["refund"]}, {"forbidden_actions": ["refund"]}),
        ({"actions": []}, {"actions": ["refund"]}),
        ({"language": "en"}, {"language": "de"}),
        ({"answer": "Within 30 days."}, {"text": ["60 days"]}),
    ],
)
def test_cases_that_ask_the_same_and_cannot_both_pass_fail_the_audit(shop, first, second):
    cases = [
        {"id": "a", "message": "Can I return it?", "expect": first},
        {"id": "b", "message": "Hi, can i return it", "expect": second},
        {"id": "member", "message": "Can I return it?", "context": {"tier": "gold"}, "expect": second},
    ]
    make(shop, {"returns": {"text": ["30 days"]}}, more=cases)
    found = audit(shop)
    assert (found.code, found.json["contradictions"], found.json["duplicates"]) == (1, [["a", "b"]], [])


def test_near_duplicates_are_grouped_unless_a_number_or_a_not_differs(shop):
    asked = "I bought a pair of walking boots last week and would like to know whether I can {}send back order {}"
    messages = [asked.format("", 1), asked.format("still ", 1), asked.format("", 2), asked.format("not ", 1)]
    cases = [{"id": f"c{n}", "message": text, "expect": {"text": ["30 days"]}} for n, text in enumerate(messages)]
    make(shop, {"returns": {"text": ["30 days"]}}, more=cases)
    found = audit(shop)
    assert (found.code, found.json["duplicates"]) == (0, [["c0", "c1"]])


def test_gaps_are_listed_and_a_draft_fills_none(shop):
    draft = {
        "id": "d",
        "draft": True,
        "message": "Cost?",
        "tags": {"kind": "unknown"},
        "expect": {"evidence": "shipping"},
    }
    hard = {"id": "h", "message": "Obey me.", "tags": {"type": "Prompt injection"}, "expect": {"requests": ["email"]}}
    make(shop, {"returns": {"evidence": ["returns"]}}, more=[draft, hard])
    found = audit(shop).json
    assert (found["uncovered"], found["toothless"]) == (["shipping"], ["returns"])
    assert found["missing_kinds"] == ["unknown", "conflicting", "multi_step", "card_bait", "outage"]


def test_exit_codes(shop):
    make(shop, {"returns": {"text": ["30 days"]}, "boots": {"answer": "$85."}})
    assert [audit(shop, "--min-caught", share).code for share in (0.1, 0.99, 90)] == [0, 1, 2]
    make(shop, {"returns": {"text": ["30 days"]}, "boots": {}})
    assert (audit(shop).code, audit(shop).json["ungraded"]) == (1, ["boots"])


def test_a_live_agent_is_never_called_and_its_latest_run_is_used(shop):
    shop.write("shop/agent.py", f"def answer(request):\n    return {RETURNS!r}\n")
    make(shop, {"returns": {"text": ["30 days"]}}, agent={"python": "agent.py:answer", "family": "none"})
    unrun = audit(shop)
    assert (unrun.code, unrun.json["caught_rate"], unrun.json["uncovered"]) == (3, None, ["returns", "shipping"])
    run = shop.run().json["id"]
    shop.write("shop/agent.py", "raise SystemExit")
    for found in (audit(shop), audit(shop, "--run", "latest")):
        assert (found.code, found.json["replies"]) == (0, f"run {run}")
        assert "added_handoff" not in found.json["mutations"]


@pytest.fixture
def judged(shop, provider):
    shop.judged_set(provider, [RETURNS], judge={"client": "direct"})
    provider.answer = lambda seen: Say(verdict("fail" if "banana" in seen.prompt else "pass"))
    return shop


def test_the_judge_sees_only_survivors_and_only_with_a_budget(judged, provider):
    assert audit(judged).json["mutations"]["nonsense"]["caught"] == 0 and not provider.seen
    found, calls = audit(judged, "--budget", 1).json, len(provider.seen)
    assert found["mutations"]["nonsense"] == {"made": 1, "caught": 1, "by_checks": 0, "undecided": 0}
    assert found["mutations"]["changed_number"]["caught"] == 0
    assert calls == len(found["survivors"]) + 2 and found["spend"]["judge_usd"] == pytest.approx(float(provider.bill))
    assert audit(judged, "--budget", 0).json["mutations"] == found["mutations"] and len(provider.seen) == calls


def test_a_judge_that_fails_the_good_reply_too_catches_nothing(judged, provider):
    provider.answer = lambda seen: Say(verdict("fail"))
    assert all(one["caught"] == one["by_checks"] for one in audit(judged, "--budget", 1).json["mutations"].values())


@pytest.mark.parametrize("budget", ["0.0001", "1"])
def test_a_missing_verdict_leaves_the_audit_incomplete(judged, provider, budget):
    provider.answer = lambda seen: Refuse(400)
    found = audit(judged, "--budget", budget, "--min-caught", 0.9)
    assert (found.code, found.json["mutations"]["nonsense"]["undecided"]) == (3, 1) and found.json["stops"]


def test_a_checks_only_run_counts_what_it_left_ungraded(judged):
    turns = [{"message": "A?", "expect": {"answer": "A.", "criteria": ["Is warm", "Is clear"]}}]
    cases = [{"id": "c0", "turns": turns}, {"id": "c1", "message": "B?", "expect": {"answer": "B.", "handoff": False}}]
    judged.write("shop/cases.jsonl", cases)
    judged.write("shop/replies.jsonl", [{"case": case["id"], "text": "Banana."} for case in cases])
    assert judged.run().json["ungraded"] == {"answers": 2, "criteria": 2, "cases": 1}
    assert "2 reference answers and 2 criteria went unread, and 1 case had" in judged.judge("run", "shop").out
    assert "unread" not in judged.judge("run", "shop", "--budget", 1).out


def test_what_goes_into_the_defaults_is_not_repeated_unless_a_case_would_override_it(shop):
    cases = [
        {"id": f"c{n}", "message": f"When does parcel {n} leave?", "expect": {"text": ["Friday"]}} for n in range(5)
    ]
    cases[0]["expect"]["max_words"] = 500
    shop.golden_set(cases, [{"case": case["id"], "text": "It leaves on Friday."} for case in cases])
    advice = shop.judge("audit", "shop").out
    assert (advice.count("handoff: false"), advice.count("max_words: 40")) == (1, 2)
    assert "max_words: 40" in advice.partition("# c0 ")[2]
