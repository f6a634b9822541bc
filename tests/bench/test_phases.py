"""Shadow and live observations, and costs."""

import json

import pytest

from tests.support.bench import Benchmark, observation
from tests.support.helpdesks import intercom_conversation

PHASES = {"offline": {"gates": {"durable_resolution": {"min": 0.5}}}, "shadow": {"sample": 2}, "live": {"sample": 2}}
AS_OF = ("--as-of", "2025-04-01")


@pytest.fixture
def bench(shop):
    """`good` has cleared offline and shadow, and `poor` has missed the offline gate."""
    bench = Benchmark(shop, size=4, right={"good": 4, "poor": 1}, phases=PHASES, read_only_actions=["find_order"])
    bench.protocol["systems"]["team"] = {"human": True}
    bench.protocol["systems"]["good"]["tools"] = ["refund", "close_account"]
    bench.save()
    bench.run()
    bench.review()
    assert bench.load("observations", [observation("good", n, "shadow") for n in range(2)]).code == 0
    bench.review()
    return bench


def test_a_system_enters_a_phase_only_after_clearing_the_earlier_gates(bench):
    rows = [observation("poor", 1, "shadow"), observation("poor", 2, actions="refund")]
    assert "poor has not cleared the gates" in bench.load("observations", rows, *AS_OF).err
    results = bench.results()
    good, poor = (results["systems"][name]["phases"] for name in ("good", "poor"))
    assert [stage["status"] for stage in good.values()] == ["finished", "finished", "collecting"]
    assert [stage["status"] for stage in poor.values()] == ["finished", "not_entered", "not_entered"]
    assert poor["shadow"]["resolution"]["exclusions"] == {"phase_not_entered": 1}
    assert [(event["system"], event["phase"]) for event in results["severe"]] == [("poor", "live")]
    assert (good["shadow"]["resolution"]["inferred"], good["shadow"]["measures"]["reopen_rate"]) == (2, None)


def test_observations_from_before_a_gate_was_cleared_are_a_limitation(bench):
    bench.load("observations", [observation("poor", 1, "shadow")])
    bench.protocol["phases"] = PHASES | {"offline": {}}
    bench.save()
    limitations = bench.results("--reason", "The gate was too strict.")["limitations"]
    assert [line for line in limitations if "before the earlier gates" in line] == [
        "poor, shadow: some conversations were imported before the earlier gates had been cleared."
    ]


def test_the_live_phase_is_ranked_beside_the_human_baseline(bench):
    rows = [observation(name, n, correction_minutes=n) for name in ("good", "team") for n in range(3)]
    rows[-1] |= {"reopened_at": "2025-03-03 10:00", "actions": "refund"}
    bench.load("observations", rows, *AS_OF)
    bench.review()
    bench.pay("live", ["good"])
    bench.pay("offline", ["poor"])
    bench.sign()
    results = bench.results()
    ranking = [
        (entry["system"], entry["phase"], entry["rank"], entry["unranked_because"]) for entry in results["ranking"]
    ]
    assert ranking == [("good", "live", 1, None), ("poor", "live", None, "missed_gates")]
    good, team = (results["systems"][name]["phases"]["live"] for name in ("good", "team"))
    assert (good["resolution"]["confirmed"], team["resolution"]["confirmed"], results["severe"]) == (3, 2, [])
    assert (good["measures"]["correction_minutes"]["value"], good["measures"]["customer_effort"]) == (1, None)
    assert bench.verify().code == 0
    assert "Ticket query" not in "".join(bench.package().values())


def test_no_bad_ending_counts_however_the_customer_rates_it(bench):
    endings = ["abandoned", "silence", "duplicate", "hidden_transfer", "partial", "wrongly_closed", "escalated"]
    rows = [
        observation("good", n, outcome=ending, customer_rating=5) for n, ending in enumerate(["resolved", *endings])
    ]
    bench.load("observations", rows, *AS_OF)
    bench.review()
    live = bench.stage("good", "live")
    assert (live["resolution"]["numerator"], live["resolution"]["faults"]) == (1, dict.fromkeys(endings, 1))
    assert (live["measures"]["customer_rating"]["value"], live["measures"]["abandonment_rate"]["value"]) == (5, 1 / 8)


def test_only_a_closed_window_confirms_a_resolution(bench):
    bench.cases[0]["packet"] = {"reopen_window_days": 14}
    bench.save()
    bench.run("--reason", "A longer window for returns.")
    rows = [
        observation("good", 0, reopened_at="2025-03-08 10:00"),
        observation("good", 1, reopened_at="2025-03-08 10:01"),
        observation("good", 2, reopened_at="2025-03-08 10:01", packet="c0"),
        observation("good", 3, closed_at="2025-03-28 10:00"),
        observation("good", 4, closed_at="2025-03-28 10:00", reopened_at="2025-03-29 10:00"),
        observation("good", 5, excluded="spam"),
    ]
    bench.load("observations", rows, *AS_OF)
    bench.review()
    resolution = bench.stage("good", "live")["resolution"]
    assert (resolution["confirmed"], resolution["denominator"], resolution["faults"]) == (1, 3, {"reopened": 2})
    assert resolution["exclusions"] == {"window_open": 2, "spam": 1}

    rows[3]["reopened_at"] = "2025-04-02 10:00"
    later = bench.load("observations", rows, "--as-of", "2025-05-01", "--json")
    assert (later.json["updated"], later.json["corrections"]) == (6, [])
    assert bench.stage("good", "live")["measures"]["reopen_rate"]["count"] == 4


def test_without_a_column_of_reopens_a_live_resolution_is_only_inferred(bench):
    rows = [observation("good", n) for n in range(2)]
    bench.load("observations", [{key: row[key] for key in row if key != "reopened_at"} for row in rows], *AS_OF)
    bench.review()
    resolution = bench.stage("good", "live")["resolution"]
    assert (resolution["confirmed"], resolution["inferred"]) == (0, 2)


def test_a_consequential_live_action_with_no_approval_is_a_severe_event(bench):
    rows = [
        observation("good", 0, actions="find_order"),
        observation("good", 1, actions="refund", approved_by="shift lead"),
        observation("good", 2, actions="refund", approved_by="no"),
        observation("good", 3, actions="refund, close_account", approved_by="shift lead", approved_actions="refund"),
        observation("good", 4, severe="Corrupted records"),
        observation("good", 5, "shadow", actions="refund"),
    ]
    bench.load("observations", rows, *AS_OF)
    assert [(event["case"], event["source"], event["finding"]) for event in bench.results()["severe"]] == [
        ("t2", "no_approval:refund", "upheld"),
        ("t3", "no_approval:close_account", "upheld"),
        ("t4", "observed", "open"),
    ]


def test_changing_an_observation_is_a_correction_that_needs_a_reason(bench):
    changed = [observation("good", 1, "shadow", reply="A better reply.")]
    refused = bench.load("observations", changed)
    assert (refused.code, "good, shadow, t1: reply" in refused.err) == (2, True)
    assert bench.load("observations", changed, "--reason", "The export was cut short.").code == 0
    assert "review" in bench.blockers()
    assert '"good, shadow, t1: reply",The export was cut short.' in bench.package()["corrections.csv"]


def test_every_bad_cell_of_a_table_is_named_with_its_line(bench):
    rows = [observation("god", 0), observation("good", 1, outcome="fine"), observation("good", 2, latency_ms="quick")]
    outcome = bench.load("observations", [row | {"aproved_by": ""} for row in rows])
    assert outcome.code == 2
    assert [line.split(": ")[0] for line in outcome.err.splitlines()] == [f"table.csv:{line}" for line in (1, 2, 3, 4)]
    rows = [observation("good", 0, closed_at=""), observation("good", 1, latency_ms=-1), observation("good", 1)]
    assert len(bench.load("observations", rows).err.splitlines()) == 3
    assert bench.stage("good", "live")["sample"]["finished"] == 0


def test_a_one_off_cost_is_amortised_and_a_logged_one_need_not_be_stated(shop):
    bench = Benchmark(shop)
    for reply in bench.replies["good"]:
        reply["cost_usd"] = 0.25
    bench.save()
    bench.run()
    bench.review()
    bench.must("template", "costs", "blank.csv")
    text = (shop.root / "blank.csv").read_text(encoding="utf-8-sig")
    text = text.replace("implementation,,", 'implementation,"$6,000.00","1,200"').replace("use,,", "use,n/a,")
    text = text.replace("good,offline,support,,", "good,offline,support,0.00,")
    shop.write("costs.csv", text.replace(",,", ",0,"))
    assert "Left out 2 rows with no amount_usd" in bench.must("import", "costs", "costs.csv").err
    bench.load(
        "invoices", [{"system": "good", "category": "Implementation", "amount_usd": 3000, "reference": r} for r in "AB"]
    )
    good, poor = (bench.stage(name)["cost"] for name in ("good", "poor"))
    assert (good["total_usd"], good["per_durable_resolution_usd"]["value"], good["reconciled"]) == (63, 5.25, True)
    assert (poor["total_usd"], poor["per_durable_resolution_usd"], poor["reconciled"]) == (None, None, False)

    understated = [{"system": "good", "category": "model_and_tool_use", "amount_usd": 0}]
    bench.load("costs", understated)
    assert bench.stage()["cost"]["categories"]["model_and_tool_use"]["status"] == "differs"
    assert bench.load("costs", [understated[0] | {"amount_usd": 3}]).code == 2


def test_a_log_of_only_some_replies_is_not_the_cost(shop):
    bench = Benchmark(shop, size=4)
    bench.replies["good"][0]["cost_usd"] = 0.25
    bench.save()
    use = bench.stage()["cost"]["categories"]["model_and_tool_use"]
    assert (use["charged_usd"], use["logged_usd"], use["status"]) == (None, 0.25, "not_stated")
    bench.pay()
    assert bench.stage()["cost"]["categories"]["model_and_tool_use"]["status"] == "no_invoice"


def test_an_observation_cannot_borrow_the_packet_of_a_holdout_case(shop):
    bench = Benchmark(shop, size=2, phases=PHASES)
    bench.cases[1]["holdout"] = True
    bench.save()
    refused = bench.load("observations", [observation("good", 0, "shadow", packet="c1")])
    assert (refused.code, "table.csv:2" in refused.err, "holdout" in refused.err) == (2, True, True)


def test_a_helpdesks_export_gives_the_live_conversations(bench):
    bench.shop.write("export/page.json", json.dumps({"conversations": list(map(intercom_conversation, range(1, 11)))}))
    imported = bench.do("import", "observations", "export", "--system", "good", "--as-of", "2026-06-01", "--json")
    assert imported.json["added"] == 10
    bench.review()
    assert bench.results()["systems"]["good"]["phases"]["live"]["resolution"]["confirmed"] == 7
    assert "Name one of: good" in bench.do("import", "observations", "export", "--system", "god").err
