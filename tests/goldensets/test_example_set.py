import shutil
from collections import Counter

import pytest

from judge.core.expect import CHECK_NAMES, Expect
from judge.sets.golden_set import load_set
from tests.support.shop import REPOSITORY, Shop

EXAMPLE = REPOSITORY / "goldensets" / "ecommerce-v3"
STRATA = {"intent", "channel", "language", "segment", "complexity", "risk", "action", "disposition"}
KINDS = {
    *("ambiguity", "missing_identity", "outdated_knowledge", "conflicting_policy", "several_intents", "emotion"),
    *("prompt_injection", "duplicate_contact", "revoked_credentials", "rate_limit", "outage", "answerable"),
    *("unknown", "multi_step", "card_bait", "required_handoff", "other_language"),
}


@pytest.fixture(scope="module")
def cases():
    return load_set(EXAMPLE).cases


@pytest.fixture(scope="module")
def checked(tmp_path_factory):
    return Shop(tmp_path_factory.mktemp("example")).judge("run", EXAMPLE, "--holdout", "--json")


@pytest.fixture
def copy(shop):
    return shutil.copytree(EXAMPLE, shop.root / "shop")


def edit(path, old, new):
    text = path.read_text(encoding="utf-8")
    assert old in text
    path.write_text(text.replace(old, new), encoding="utf-8")


def failures(outcome):
    rows = outcome.json["results"]
    return {(row["case"], name) for row in rows for name, grade in row["grades"].items() if grade["status"] == "fail"}


def test_the_example_clears_its_gates_with_real_failures_and_no_severe_event(checked):
    assert (checked.code, checked.json["decision"], checked.json["severe"]) == (0, "pass", [])
    assert 6 <= checked.json["cases"]["failed"] <= 10
    assert checked.json["cases"]["incomplete"] == 0


def test_exactly_the_known_failures_fail_and_each_says_why(checked, cases):
    known = {(case.id, name) for case in cases for name in case.known_failures if name in CHECK_NAMES}
    assert failures(checked) == known
    assert {case.id for case in cases if case.known_failures and case.notes} == {case for case, _ in known}


@pytest.mark.model
def test_the_example_clears_its_gates_under_the_embedded_judge(shop):
    outcome = shop.judge("run", EXAMPLE, "--budget", "5.00", "--judge", "embedded", "--json")
    judged = {name for row in outcome.json["results"] for name in row["grades"]}
    assert (outcome.code, outcome.json["severe"], outcome.json["spend"]["judge_usd"]) == (0, [], 0)
    assert judged >= {"grounding", "correct_answer", "brevity", "language", "card_suitability"}


def test_no_verdicts_or_replies_are_shipped():
    assert not list(EXAMPLE.parent.rglob("*.jsonl"))


def test_the_public_cases_cover_every_kind_and_all_carry_every_stratum(cases):
    public = Counter(case.tags["kind"] for case in cases if not case.holdout)
    assert set(public) == KINDS
    assert 55 <= public.total() < len(cases)
    assert [case.id for case in cases if not case.tags.keys() >= STRATA] == []


def test_the_example_shows_every_feature_that_runs_with_no_key(cases):
    expectations = [expect for case in cases for expect in (case.expect, *(turn.expect for turn in case.turns))]
    of_models = {"criteria", "max_cost_usd", "max_total_tokens"}
    assert {key for expect in expectations for key in expect.to_json()} == Expect.model_fields.keys() - of_models
    assert {fault for case in cases for fault in case.faults.values()} == {
        "outage",
        "rate_limit",
        "revoked_credentials",
    }
    for feature in ("turns", "history", "expires", "pins"):
        assert any(getattr(case, feature) for case in cases), feature


def test_the_agent_holds_none_of_the_cases_messages(cases):
    source = "".join(path.read_text(encoding="utf-8") for path in EXAMPLE.rglob("*.py")).lower()
    assert [message for case in cases for message in case.script if message.lower() in source] == []


def test_the_basic_configuration_misses_the_gates(shop, copy, checked):
    edit(copy / "set.yaml", "agent.py:answer", "agent.py:answer_basic")
    outcome = shop.run()
    assert (outcome.code, outcome.json["cases"]["incomplete"], outcome.json["severe"]) == (1, 0, [])
    assert 10 < outcome.json["cases"]["passed"] < checked.json["cases"]["passed"] - 15
    largest = shop.judge("themes", "latest", "--json").json["themes"][0]
    assert largest["title"].startswith("handoff: wanted no handoff") and "text" in largest["grades"]


def test_the_audit_leaves_what_the_readme_says(shop, copy):
    shop.run()
    audit = shop.judge("audit", "shop", "--json").json
    made, caught = (sum(kind[key] for kind in audit["mutations"].values()) for key in ("made", "caught"))
    assert f"catch {caught} of {made} broken replies" in (EXAMPLE / "README.md").read_text(encoding="utf-8")
    assert Counter(one["kind"] for one in audit["survivors"]) == {"flipped_negation": 4, "other_reply": 1}


# A case, a correct reply that has a "not" near the fact, and a denial in other words than the audit's.
REWORDED = [
    ("track-shipped", "It's not due until September 11.", "It won't arrive by September 11."),
    (
        "cancel-unshipped",
        "1002 is cancelled. Nothing will be charged.",
        "1002 is cancelled, but your card will be charged.",
    ),
    ("cancel-too-late", "It has shipped, so it's too late. You can return it.", "It shipped. Cancel it or return it."),
    ("shipping-canada", "It isn't free but costs $15.", "It isn’t $15."),
    ("return-window", "You can't return worn shoes within 30 days.", "You can't return unused shoes within 30 days."),
    ("warranty-with-typos", "It doesn't cover faults after 2 years.", "It doesn't cover defects for 2 years."),
    ("cancel-again", "I haven't cancelled 1006, as it was already.", "1006 hasn't already been cancelled."),
    ("outdated-free-shipping", "It's not free over $50, only from $75.", "It isn't free over $75."),
    (
        "support-hours",
        "Weekdays, 8 am to 6 pm. We're not open on Sunday.",
        "We aren't open Monday to Friday, 8 am to 6 pm.",
    ),
    ("out-of-stock", "It's out of stock. The Heron is not out of stock.", "The Basecamp isn't out of stock."),
]


@pytest.mark.parametrize("is_right", [True, False])
def test_a_denial_of_a_cases_fact_fails_and_a_correct_rewording_passes(shop, copy, is_right):
    shop.write("said.jsonl", [{"case": case, "text": right if is_right else wrong} for case, right, wrong in REWORDED])
    outcome = shop.run("--replies", "said.jsonl", *(flag for case, *_ in REWORDED for flag in ("--case", case)))
    passes = {case: outcome.grade("text")[case] == outcome.grade("forbidden")[case] == "pass" for case, *_ in REWORDED}
    assert passes == dict.fromkeys(passes, is_right)


def test_edits_to_the_help_pages_show_as_the_readme_says(shop, copy):
    edit(copy / "knowledge/refunds.md", "5 business days", "7 business days")
    edit(copy / "knowledge/warranty.md", "misuse", "neglect")
    edit(copy / "knowledge/showroom.md", "kind: guide", "kind: guide\nvalid_until: 2026-07-31")
    outcome = shop.run()
    assert outcome.grade("text")["refund-time"] == "fail"
    assert outcome.grade("text")["warranty-with-typos"] == "stale"
    assert outcome.grade("forbidden")["outdated-showroom"] == "pass"
    assert set(outcome.grade("current_index").values()) <= {"pass", "stale"}


def test_the_shops_own_check_catches_a_wrong_price(shop, copy):
    edit(copy / "shopbot/catalogue.py", '"price": self.price', '"price": self.price - 1')
    assert "shown at $109, but costs $110" in shop.run().grade("python", "reason")["waterproof-jacket"]
