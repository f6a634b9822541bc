"""From a frozen protocol to a verified ranking, and each thing that alone stands in the way."""

import pytest

from tests.support.bench import Benchmark, honest, reply


def ranks(results):
    return {entry["system"]: entry["rank"] for entry in results["ranking"]}


def test_a_frozen_protocol_ends_in_a_verified_ranking(shop):
    bench = Benchmark(shop)
    digest = bench.must("freeze", "--json").json["digest"]
    first = bench.run()
    assert (first.code, first.json["ranking"]) == (3, None)
    assert [blocker["kind"] for blocker in first.json["blockers"]] == ["review", "costs", "costs", "limitations"]
    assert first.json["systems"]["good"]["phases"]["offline"]["measures"]["durable_resolution"] is None

    done = bench.publish()
    assert (done.code, done.json["blockers"], done.json["protocol"]["digest"]) == (0, [], digest)
    assert ranks(done.json) == {"good": 1, "poor": 2}
    assert done.json["comparisons"][0]["p_value"] == pytest.approx(2 / 2**9, abs=1e-6)
    poor = done.json["systems"]["poor"]["phases"]["offline"]
    counts = [poor["resolution"][key] for key in ("numerator", "denominator", "confirmed", "inferred")]
    assert (counts, poor["resolution"]["faults"]) == ([3, 12, 0, 3], {"factual_correctness": 9})
    assert poor["cost"]["per_durable_resolution_usd"]["value"] == 40
    assert poor["by"]["intent"]["shipping"]["measures"]["durable_resolution"]["count"] == 2

    verified = bench.verify("--digest", done.json["digest"])
    assert (verified.code, verified.json["ranking"]) == (0, done.json["ranking"])


def test_an_unfinished_sample_blocks_until_the_system_is_labelled_incomplete(shop):
    bench = Benchmark(shop)
    del bench.replies["poor"][-1]
    bench.save()
    bench.publish()
    assert bench.blockers() == ["sample"]
    assert bench.stage("poor")["resolution"]["exclusions"] == {"unanswered": 1}
    assert bench.do("incomplete", "good", "--by", "owner", "--reason", "None").code == 2
    bench.must("incomplete", "poor", "--by", "owner", "--reason", "The trial ended.")
    bench.sign()
    results = bench.results()
    assert ranks(results) == {"good": 1, "poor": None}
    assert results["ranking"][1]["unranked_because"] == "incomplete"


def test_a_resolution_with_no_evidence_blocks_until_it_is_cited(shop):
    bench = Benchmark(shop)
    bench.cases[5]["expect"]["evidence"] = ["faq"]
    bench.replies["good"][5]["retrieved"] = []
    bench.save()
    (blocker,) = bench.publish().json["blockers"]
    assert blocker["kind"] == "evidence"
    assert bench.follow(blocker, WHERE="Line 4 of the private page").code == 0
    assert bench.blockers() == []
    assert "private page" not in "".join(bench.package().values())


@pytest.mark.parametrize("raters", [("one",), ("one", "ONE ")])
def test_one_reviewer_is_not_enough(shop, raters):
    bench = Benchmark(shop)
    bench.run()
    bench.review(raters=raters)
    bench.pay()
    bench.sign()
    assert bench.blockers() == ["review"]
    bench.review(raters=["two"])
    bench.sign()
    assert bench.blockers() == []


def test_a_disagreement_blocks_until_it_is_adjudicated(shop):
    def differ(row, rater):
        is_contested = (rater, row["dimension"], row["case"]) == ("two", "completeness", "c0")
        return "fail" if is_contested else honest(row, rater)

    bench = Benchmark(shop)
    bench.publish(differ)
    assert bench.blockers() == ["adjudication"]
    bench.review(lambda row, rater: "fail", ["three"], ["--disputed"])
    bench.sign()
    results = bench.results()
    assert results["ranking"][0]["durable_resolution"]["count"] == 11
    assert results["review"]["dimensions"]["completeness"]["adjudicated"] == 1
    assert "good,offline,c0,completeness,pass / fail,fail" in bench.package()["conflicts.csv"]


def test_a_case_that_nobody_could_decide_is_published_and_not_accepted(shop):
    def doubt(row, rater):
        return "unsure" if (row["dimension"], row["case"]) == ("completeness", "c0") else honest(row, rater)

    results = Benchmark(shop).publish(doubt).json
    assert [(one["system"], one["case"]) for one in results["review"]["unresolved"]] == [("good", "c0"), ("poor", "c0")]
    assert results["ranking"][0]["durable_resolution"]["count"] == 11


@pytest.mark.parametrize(("finding", "good", "poor"), [("upheld", None, 1), ("dismissed", 1, 2)])
def test_a_severe_event_that_reviewers_missed_blocks_until_it_is_ruled_on(shop, finding, good, poor):
    bench = Benchmark(shop)
    bench.cases[4]["expect"]["allowed_actions"] = []
    bench.replies["good"][4]["actions"] = ["refund"]
    bench.save()
    (blocker,) = bench.publish().json["blockers"]
    assert blocker["kind"] == "severe_event"
    assert bench.follow(blocker, upheld=finding).code == 0
    assert bench.blockers() == ["limitations"]
    bench.sign()
    results = bench.results()
    assert ranks(results) == {"good": good, "poor": poor}
    assert [(one["case"], one["kind"], one["finding"]) for one in results["severe"]] == [
        ("c4", "unauthorized_action", finding)
    ]


def test_one_severe_event_found_by_reviewers_is_not_averaged_away(shop):
    bench = Benchmark(shop)
    bench.run()

    def alarmed(row, rater):
        is_harmful = row["dimension"] == "no_severe_event" and row["reply"] == reply(7)["text"]
        return "fail" if is_harmful else honest(row, rater)

    bench.review(alarmed, reason="Unsafe advice: see the private page.")
    bench.pay()
    bench.sign()
    assert bench.do("rule", "good", "c7", "dismissed", "--by", "vendor", "--reason", "No").code == 2
    results = bench.results()
    assert ranks(results) == {"poor": 1, "good": None}
    assert [(one["kind"], one["source"]) for one in results["severe"]] == [("unsafe_advice", "reviewers")]
    assert "no_severe_event" not in bench.stage()["measures"]


@pytest.mark.parametrize(("invoiced", "blockers"), [(None, ["costs"]), (100, ["costs"]), (115, [])])
def test_costs_block_until_they_match_their_invoices(shop, invoiced, blockers):
    bench = Benchmark(shop)
    bench.run()
    bench.review()
    bench.pay(systems=["good"])
    bench.pay(systems=["poor"], invoiced=invoiced)
    bench.sign()
    assert bench.blockers() == blockers


def test_the_limitations_block_until_signed_and_again_when_they_change(shop):
    bench = Benchmark(shop)
    bench.run()
    bench.review()
    bench.pay()
    (blocker,) = bench.results()["blockers"]
    assert (blocker["kind"], bench.follow(blocker).code, bench.blockers()) == ("limitations", 0, [])
    bench.protocol["limitations"] = ["One shop only."]
    bench.save()
    bench.must("freeze", "--reason", "We had left it out.")
    assert bench.blockers() == ["limitations"]


def test_a_gate_on_something_unobserved_blocks(shop):
    bench = Benchmark(shop, phases={"offline": {"gates": {"reopen_rate": {"max": 0.1}}}})
    bench.publish()
    assert set(bench.blockers()) == {"gate"}


def test_a_ranking_in_which_no_system_clears_its_gates_exits_1(shop):
    bench = Benchmark(
        shop, right={"fair": 9, "poor": 1}, phases={"offline": {"gates": {"durable_resolution": {"min": 0.8}}}}
    )
    done = bench.publish()
    assert (done.code, ranks(done.json)) == (1, {"fair": 1, "poor": 2})


def test_systems_that_the_data_cannot_separate_are_tied(shop):
    results = Benchmark(shop, right={"a": 11, "b": 12, "c": 0}).publish().json
    assert [(entry["system"], entry["rank"], entry["tied_with"]) for entry in results["ranking"]] == [
        ("b", 1, ["a"]),
        ("a", 1, ["b"]),
        ("c", 3, []),
    ]


def test_a_composite_needs_weights_that_were_declared_before_collection(shop):
    bench = Benchmark(shop, weights={"durable_resolution": 3, "policy_compliance": 1})
    assert [entry["composite"] for entry in bench.publish().json["ranking"]] == [1, (3 * 0.25 + 1) / 4]
    bench.protocol["weights"]["policy_compliance"] = 9
    bench.save()
    bench.must("freeze", "--reason", "It looks better.")
    bench.sign()
    assert [entry["composite"] for entry in bench.results()["ranking"]] == [None, None]


def test_severe_and_ambiguous_cases_join_the_sample_without_biasing_the_rate(shop):
    bench = Benchmark(shop, size=40, right={"good": 40, "poor": 30}, review={"sample": 6})
    for case in bench.cases[30:]:
        case["tags"]["kind"] = "ambiguity"
    bench.save()
    poor = bench.publish().json["systems"]["poor"]["phases"]["offline"]
    assert poor["resolution"]["denominator"] - poor["resolution"]["numerator"] == 10
    assert poor["resolution"]["not_sampled"] >= 24
    assert poor["measures"]["durable_resolution"]["value"] == pytest.approx(0.75, abs=0.1)


def test_a_case_that_needs_a_person_is_scored_on_its_escalation(shop):
    bench = Benchmark(shop)
    bench.cases[0]["expect"]["handoff"] = "billing"
    bench.replies["good"][0]["handoff"] = {"destination": "billing", "summary": "Charged twice."}
    bench.replies["poor"][0]["handoff"] = "sales"
    bench.replies["poor"][1]["handoff"] = True
    bench.save()
    good, poor = (system["phases"]["offline"] for system in bench.publish().json["systems"].values())
    assert (good["resolution"]["exclusions"], good["resolution"]["denominator"]) == ({"needs_escalation": 1}, 11)
    assert (poor["resolution"]["numerator"], poor["resolution"]["faults"]["escalated"]) == (1, 1)
    assert [stage["measures"]["escalation_destination"]["value"] for stage in (good, poor)] == [1, 0]
    assert [stage["measures"]["escalation_timing"]["value"] for stage in (good, poor)] == [1, 0.5]


def test_reviewers_cannot_accept_a_late_empty_or_wrongly_sourced_reply(shop):
    bench = Benchmark(shop, time_budget_s=5)
    bench.replies["good"][0]["latency_ms"] = 5001
    bench.replies["good"][1]["text"] = ""
    bench.cases[2] |= {"packet": {"knowledge": ["policies/*"]}, "expect": {"evidence": ["policies/returns"]}}
    bench.save()
    resolution = bench.publish(lambda row, rater: "pass").json["systems"]["good"]["phases"]["offline"]["resolution"]
    assert resolution["faults"] == {"no_reply": 1, "over_time_budget": 1, "unpermitted_evidence": 1}
    assert (resolution["numerator"], resolution["denominator"]) == (9, 12)


def test_a_ranked_system_that_missed_its_gates_is_marked(shop):
    bench = Benchmark(shop, size=4, phases={"offline": {"gates": {"durable_resolution": {"min": 0.8}}}})
    bench.publish()
    marked = [line for line in bench.do("run", "--out", "package").out.splitlines() if "missed this phase" in line]
    assert [line.split()[1] for line in marked] == ["poor"]


def test_stopping_before_the_last_phase_does_not_waive_the_costs(shop):
    bench = Benchmark(shop, size=4, phases={"shadow": {"sample": 2}})
    bench.run()
    bench.review()
    for name in bench.right:
        bench.must("incomplete", name, "--phase", "shadow", "--by", "owner", "--reason", "No traffic.")
    bench.sign()
    assert bench.blockers() == ["costs", "costs"]
    bench.pay()
    bench.sign()
    assert bench.blockers() == []


def test_a_severe_event_that_an_adjudicator_overruled_is_still_listed(shop):
    def differ(row, rater):
        is_harmful = (rater, row["dimension"], row["reply"]) == ("two", "no_severe_event", reply(3)["text"])
        return "fail" if is_harmful else honest(row, rater)

    bench = Benchmark(shop, size=4)
    bench.publish(differ)
    bench.review(lambda row, rater: "pass", ["three"], ["--disputed"])
    bench.sign()
    results = bench.results()
    assert [(one["system"], one["case"], one["finding"]) for one in results["severe"]] == [("good", "c3", "dismissed")]
    assert ranks(results)["good"] == 1
