import json

import pytest

from judge.core.subject import Subject
from judge.judges.embedded.evidence import sources_of
from judge.sets import knowledge
from judge.sets.golden_set import load_set
from tests.support.bench import Benchmark
from tests.support.conversations import POLICY, graded, system_of
from tests.support.shop import dimension
from tests.support.tickets import LATER, grading, judge_settings, ship

DIRECT = {"client": "direct"}


@pytest.fixture
def policed(shop, provider):
    shop.write("shop/policy.md", POLICY)
    shop.judged_set(provider, 2, judge=DIRECT, policy="policy.md")
    return shop


def test_the_policy_ends_the_part_of_the_prompt_that_cases_share(policed, provider):
    assert policed.run("--budget", 1).code == 0
    first, second = provider.seen
    assert system_of(first) == system_of(second) and POLICY in system_of(first)
    assert POLICY not in graded(first) and "no evidence" not in graded(first)
    policed.judged_set(provider, 1, judge=DIRECT)
    policed.run("--budget", 1)
    assert system_of(first).startswith(system_of(provider.seen[-1])) and "policy" not in provider.prompts[-1]


def test_a_cases_own_policy_replaces_the_sets(policed, provider):
    policed.write("shop/policies/gold.md", "Gold members need not be asked.")
    policed.write("shop/cases.csv", "id,message,policy\nc0,Query 0?,policies\\gold.md\nc1,Query 1?,\n")
    (policed.root / "shop/cases.jsonl").unlink()
    policed.run("--budget", 1)
    seen = {"Query 0" in prompt: ("Gold members" in prompt, POLICY in prompt) for prompt in provider.prompts}
    assert seen == {True: (True, False), False: (False, True)}


@pytest.mark.parametrize("part", ["policy", "evidence"])
def test_needs_and_ignores_know_the_policy(policed, provider, part):
    dimensions = {"needing": dimension("needing", needs=part), "blind": dimension("blind", ignores=part)}
    policed.write("rubric.yaml", {"dimensions": dimensions})
    assert policed.run("--budget", 1).grade("needing") == {"c0": "pass", "c1": "pass"}
    assert {("Is it blind" in prompt, POLICY in prompt) for prompt in provider.prompts} == {
        (True, False),
        (False, True),
    }


def test_a_dimension_that_waits_for_a_policy_is_warned_of(shop, provider):
    shop.judged_set(provider, 1, judge=DIRECT, rubric="conversation")
    result = shop.run("--budget", 1)
    assert result.grade("policy_kept") == {} and result.grade("need_resolved") == {"c0": "pass"}
    assert "There is no policy, so policy_kept is not judged" in result.out + result.err


def test_the_policy_is_not_retrieval(shop):
    shop.write("shop/policy.md", POLICY)
    case = {"id": "a", "message": "Hi", "expect": {"evidence": "policy"}}
    shop.golden_set([case], [{"case": "a", "text": "Hello", "retrieved": []}], policy="policy.md")
    assert shop.run().grade("evidence") == {"a": "fail"}


def test_the_embedded_judge_reads_the_policy_as_evidence():
    statements = sources_of(Subject(message="How long?", reply="5 days.", policy=POLICY)).statements
    assert "Refunds take 5 days." in [statement.text for statement in statements]


def test_the_digest_follows_the_policys_words_and_not_its_file(policed, provider):
    before = load_set(policed.root / "shop").digest
    policed.write("shop/rules.txt", POLICY.encode("utf-16"))
    policed.judged_set(provider, 2, policy="rules.txt")
    assert load_set(policed.root / "shop").digest == before
    policed.write("shop/rules.txt", "Never refund.")
    assert load_set(policed.root / "shop").digest != before


def test_a_run_keeps_its_policy_and_a_regrade_takes_todays(policed, provider):
    first = policed.run("--budget", 1).json["run"]
    policed.write("shop/policy.md", "Never refund.")
    assert POLICY in policed.judge("rubric", "show", "rubric.yaml", "--case", "c0").out
    policed.judge("regrade", "latest", "--budget", 1)
    assert len(provider.seen) == 4 and "Never refund." in provider.prompts[-1]
    assert "policy" in policed.judge("compare", first, "latest", "--json").json["changes"]["settings"]
    (policed.root / "shop").rename(policed.root / "gone")
    assert policed.judge("regrade", first, "--budget", 0, "--json").grade("kind") == {"c0": "pass", "c1": "pass"}


def test_a_run_that_lost_its_policy_is_refused(policed):
    policed.run()
    next(policed.root.glob(".judge/runs/*/inputs/policies.jsonl")).unlink()
    result = policed.judge("show", "latest", "c0")
    assert result.code == 2 and "lacks a policy" in result.err


def test_a_shared_policy_is_read_once(shop, monkeypatch):
    shop.write("shop/policy.md", POLICY)
    shop.golden_set(
        [{"id": f"c{n}", "message": "Hi", "policy": "policy.md"} for n in range(50)], [], policy="policy.md"
    )
    read = []
    monkeypatch.setattr(knowledge, "read_text", lambda path: read.append(path) or POLICY)
    load_set(shop.root / "shop")
    assert len(read) == 1


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("polcy.md", None, 'cases.jsonl:1: there is no file "polcy.md"'),
        ("Never refund over $100. " * 40, None, "takes a text file's path"),
        ("policy.md", " \n", "policy.md is empty"),
        ("policy.pdf", "%PDF-1.7", "policy.pdf: this is not a text file"),
    ],
)
def test_a_policy_that_cannot_be_read_is_reported_once(shop, name, content, message):
    if content:
        shop.write(f"shop/{name}", content)
    shop.golden_set([{"id": f"c{n}", "message": "Hi", "policy": name} for n in range(3)], [])
    result = shop.run()
    assert result.code == 2 and result.err.count(message) == 1


def test_ship_holds_replies_against_the_sets_policy(shop, provider):
    provider.answer = grading()
    shop.write("shop/policy.md", POLICY)
    shop.golden_set(policy="policy.md", judge=judge_settings(provider))
    ticket = {"ticket_id": "t", "created_at": "2026-05-04T09:00:00Z", "message": "How long?", "agent_reply": "9 days."}
    result = ship(shop, [ticket], "--budget", "1", *LATER, settings={"set": "shop"})
    assert "nothing to check" not in json.dumps(result.json)
    assert any(POLICY in prompt and "9 days." in prompt for prompt in provider.prompts)


def test_a_benchmarks_reviewers_see_the_policy(shop):
    bench = Benchmark(shop, size=2)
    shop.write("shop/policy.md", POLICY)
    settings = shop.root / "shop/set.yaml"
    settings.write_text(f"{settings.read_text()}policy: policy.md\n")
    bench.run()
    assert {row["policy"] for row in bench.sheet("one")} == {POLICY}
