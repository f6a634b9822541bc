import pytest

from tests.support.outcomes import by_keyword, spelled_run, spelled_set, stop_judge

RISKY = {"c0": {"tags": {"risk": "high"}}, "c1": {"tags": {"risk": "low"}}}


def statuses(outcome):
    return {name: gate["status"] for name, gate in outcome.json["gates"].items()}


@pytest.mark.parametrize(("outcomes", "status", "code"), [("+++-", "pass", 0), ("++--", "fail", 1)])
def test_a_check_has_its_own_gate_and_passes_on_the_threshold(shop, outcomes, status, code):
    run = spelled_run(shop, outcomes, gate={"min_check_rate": 0, "grades": {"text": 0.75}})
    assert (statuses(run)["grades.text"], run.code) == (status, code)


@pytest.mark.parametrize(("outcomes", "status"), [("++-!", "incomplete"), ("+--!", "fail")])
def test_a_case_with_no_reply_might_have_passed_the_gate_of_a_check(shop, outcomes, status):
    run = spelled_run(shop, outcomes, gate={"min_check_rate": 0, "grades": {"text": 0.75}})
    assert statuses(run)["grades.text"] == status


def test_known_failures_stay_outside_the_gate_of_a_check(shop):
    run = spelled_run(shop, "+-", cases={"c1": {"known_failures": ["text"]}}, gate={"grades": {"text": 1}})
    assert (run.code, run.json["gates"]["grades.text"]["detail"]) == (0, "1 of 1 passed; needs 100%")


@pytest.mark.parametrize(
    "gate",
    [
        {"grades": {"max_words": 0.5}},
        {"metrics": {"mrr": {"min": 0.1}}},
        {"metrics": {"latency_p95_ms": {"max": 9000}}},
        {"metrics": {"pass^3": {"min": 0.1}}},
    ],
)
def test_a_gate_on_what_was_never_measured_is_incomplete(shop, gate):
    run = spelled_run(shop, "++", gate=gate)
    [missed] = [gate for gate in run.json["gates"].values() if gate["status"] != "pass"]
    assert (run.code, missed["status"], missed["value"]) == (3, "incomplete", None)


@pytest.mark.parametrize(
    ("gate", "message"),
    [
        ("metrics:\n    mmr: {min: 0.5}", 'set.yaml:4: gate.metrics.mmr is not a metric. Did you mean "mrr"?'),
        ("metrics:\n    mrr: {}", 'set.yaml:4: gate.metrics.mrr needs a "min" or a "max"'),
        ("metrics:\n    mrr: {min: 0.9, max: 0.1}", 'has a "min" above its "max"'),
        ("metrics:\n    hit@5: {max: 80}", "Write a share"),
        ("tags:\n    risk=high: {metrics: {speed: {max: 1}}}", "is not a metric"),
        ("tags:\n    risk=hihg: {min_check_rate: 1}", 'set.yaml:4: no case has the tag "risk=hihg"'),
    ],
)
def test_a_gate_that_could_never_work_is_refused_before_the_run(shop, gate, message):
    spelled_set(shop, "++", RISKY)
    shop.write("shop/set.yaml", f"agent: {{replay: replies.jsonl}}\ngate:\n  {gate}\n")
    run = shop.run()
    assert run.code == 2 and message in run.err
    assert not (shop.root / ".judge/runs").exists()


def test_a_tag_gate_counts_only_its_cases_and_says_when_they_are_left_out(shop):
    gate = {"min_check_rate": 0, "tags": {"risk=high": {"min_check_rate": 1}, "risk=low": {"grades": {"text": 1}}}}
    run = spelled_run(shop, "-++", cases=RISKY, gate=gate)
    assert (run.code, statuses(run)["tags.risk=high.min_check_rate"]) == (1, "fail")
    assert statuses(run)["tags.risk=low.grades.text"] == "pass"
    part = shop.judge("run", "shop", "--tag", "risk=low")
    assert part.code == 0 and "tags.risk=high does not apply: its cases are left out" in part.out


@pytest.mark.parametrize(
    ("limit", "unanswered", "status"), [(300, 0, "pass"), (299, 0, "fail"), (299, 3, "incomplete")]
)
def test_a_latency_gate_fails_only_when_missing_replies_could_not_save_it(shop, limit, unanswered, status):
    cases = [{"id": f"c{n}", "message": "Hi"} for n in range(3 + unanswered)]
    replies = [{"case": f"c{n}", "text": "Hi", "latency_ms": ms} for n, ms in enumerate((100, 300, 500))]
    shop.golden_set(cases, replies, gate={"metrics": {"latency_p50_ms": {"max": limit}}})
    assert statuses(shop.run())["metrics.latency_p50_ms.max"] == status


@pytest.mark.parametrize(("least", "status"), [(0.75, "pass"), (0.8, "incomplete"), (0.9, "fail")])
def test_a_retrieval_gate_allows_for_the_case_that_was_not_measured(shop, least, status):
    cases = [{"id": name, "message": "Hi", "expect": {"evidence": ["faq"]}} for name in "abc"]
    replies = [{"case": "a", "text": "A", "retrieved": ["faq"]}, {"case": "b", "text": "B", "retrieved": ["x", "faq"]}]
    shop.golden_set(cases, replies, gate={"metrics": {"mrr": {"min": least}}})
    assert statuses(shop.run())["metrics.mrr.min"] == status


def test_a_dimensions_gate_applies_only_to_a_judged_run(shop, provider):
    provider.answer = by_keyword
    shop.judged_set(provider, ["Fine.", "So rude."], gate={"min_pass_rate": 0, "grades": {"kind": 0.9}})
    free, judged = shop.run(), shop.run("--budget", 1)
    assert (free.code, set(free.json["gates_not_applied"])) == (0, {"grades.kind", "min_pass_rate"})
    assert (judged.code, statuses(judged)["grades.kind"]) == (1, "fail")


@pytest.mark.parametrize("reply", ["Fine.", "So rude."])
def test_a_stopped_judge_neither_passes_nor_fails_a_gate(shop, provider, reply):
    provider.answer = by_keyword
    gate = {"grades": {"kind": 1, "max_words": 1}, "metrics": {"pass_rate": {"min": 1}}}
    shop.judged_set(provider, [reply], gate=gate)
    stop_judge(shop.run("--budget", 1), "kind")
    shown = shop.judge("show", "--json")
    assert shown.json["decision"] == "incomplete"
    assert {name for name, status in statuses(shown).items() if status == "pass"} == {
        "min_check_rate",
        "grades.max_words",
    }
    assert "stopped the judge on kind" in shown.json["gates"]["min_pass_rate"]["detail"]


def test_checks_alone_still_fail_a_gate_with_a_stopped_judge(shop, provider):
    shop.judged_set(provider, ["word " * 100], gate={"min_check_rate": 0})
    stop_judge(shop.run("--budget", 1), "kind")
    assert statuses(shop.judge("show", "--json"))["min_pass_rate"] == "fail"
