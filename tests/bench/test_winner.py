"""A benchmark never crowns the wrong system, and nothing moves behind its sign-off."""

import json
import shutil
from datetime import UTC, datetime, timedelta
from pathlib import Path

import pytest

from judge.bench.protocol import STRATA
from tests.support.bench import Benchmark, observation, reply

SHADOW = {"shadow": {"sample": 2}}


def headline(bench):
    """The same on the page and in `verify`."""
    said = bench.shop.judge("bench", "verify", "package").out.splitlines()[0].partition("records. ")[2].rstrip(".")
    assert f"<h2>{said}</h2>" in bench.package()["report.html"]
    return said


def in_shadow(shop, **protocol):
    bench = Benchmark(shop, size=1, phases=SHADOW, **protocol)
    bench.run()
    bench.review()
    return bench


def relabelled(bench, rater, label):
    """The rater's label on the completeness of the right answer to c0."""
    rows = bench.sheet(rater, "--answered")
    (row,) = [row for row in rows if (row["reply"], row["dimension"]) == (reply(0)["text"], "completeness")]
    return row | {"label": label, "reason": "Read again."}


def test_the_last_system_standing_is_no_winner(shop):
    bench = Benchmark(shop, size=3, right={"mute": 0, "good": 3})
    del bench.replies["good"][-1]
    bench.save()
    bench.publish()
    bench.must("incomplete", "good", "--by", "owner", "--reason", "The trial ended.")
    bench.sign()
    results = bench.results()
    assert (results["winner"], results["no_winner_because"]) == (None, "too_few_systems")
    assert headline(bench) == "No winner: only mute can be ranked, so it was compared with none"


def test_a_system_that_missed_a_gate_wins_only_with_the_original_gate_shown(shop):
    gates = {"latency_ms": {"max": 1000}, "durable_resolution": {"min": 0.1}}
    bench = Benchmark(shop, size=8, right={"slow": 8, "quick": 1}, phases={"offline": {"gates": gates}})
    for name, latency in (("slow", 2000), ("quick", 100)):
        bench.replies[name] = [one | {"latency_ms": latency} for one in bench.replies[name]]
    bench.save()
    results = bench.publish().json
    assert (results["winner"], results["no_winner_because"]) == (None, "missed_gates")
    assert headline(bench) == "No winner: slow resolved the most, but missed its gates"

    for amend in (lambda: gates.update(latency_ms={"max": 5000}), lambda: gates.pop("latency_ms")):
        amend()
        bench.save()
        bench.must("freeze", "--reason", "Too strict.")
        bench.sign()
        assert "slow, offline: fail under the original gate on latency_ms" in bench.must("run", "--out", "package").out
        assert "under the original gate, at most 1" in bench.package()["report.html"]
        assert headline(bench) == "slow ranks first, under gates that were changed after collection began"
    assert [(one["gates"], one["original_gates"]) for one in bench.results()["ranking"]] == [
        ("pass", "fail"),
        ("pass", "pass"),
    ]


def test_a_gate_changed_before_collection_is_the_original(shop):
    bench = Benchmark(shop, size=1, phases={"offline": {"max_severe_events": 1}})
    bench.must("freeze")
    bench.protocol["phases"] = {}
    bench.save()
    assert "original_gates" not in bench.results("--reason", "A typo.")["systems"]["good"]["phases"]["offline"]


def test_a_phase_that_was_taken_out_is_a_limitation(shop):
    bench = Benchmark(shop, size=1, phases=SHADOW)
    bench.run()
    bench.protocol["phases"] = {}
    bench.save()
    assert any("shadow phase was taken out" in line for line in bench.results("--reason", "No time.")["limitations"])


def test_a_changed_label_is_a_correction_that_lapses_the_sign_off_and_keeps_the_first_agreement(shop):
    def differ(row, rater):
        return "fail" if (rater, row["case"], row["dimension"]) == ("two", "c0", "completeness") else "pass"

    bench = Benchmark(shop, size=2)
    before = bench.publish(differ).json["review"]["dimensions"]["completeness"]["agreement"]
    row = relabelled(bench, "two", "pass") | {"seconds": 9}
    refused = bench.load("labels", [row])
    assert (refused.code, "fail → pass, in c0" in refused.err, bench.blockers()) == (2, True, ["adjudication"])
    assert len(bench.load("labels", [row], "--reason", "Misread.", "--json").json["corrections"]) == 1
    assert bench.blockers() == ["limitations"]
    bench.sign()
    results = bench.results()
    assert (results["review"]["dimensions"]["completeness"]["agreement"], before["value"]) == (before, 0.5)
    assert (results["no_winner_because"], headline(bench)) == ("tied", "No winner: good and poor are tied")
    assert 'fail → pass, in c0",Misread.' in bench.package()["corrections.csv"]
    assert "good,offline,c0,completeness,pass / fail,pass" in bench.package()["conflicts.csv"]


def test_overruling_reviewers_who_agree_is_a_correction(shop):
    bench = Benchmark(shop, size=1)
    bench.run()
    bench.review()
    ruling = relabelled(bench, "one", "fail") | {"rater": "three", "role": "adjudicator"}
    assert bench.load("labels", [ruling]).code == 2
    assert bench.load("labels", [ruling], "--reason", "Both missed it.").code == 0
    assert bench.load("labels", [ruling | {"rater": "four", "label": "pass"}]).code == 2


@pytest.mark.parametrize(("minutes", "first"), [(1, "adjudication"), (5, "correction")])
def test_a_label_changed_on_the_site_needs_a_reason_unless_it_was_a_slip(shop, minutes, first):
    bench = Benchmark(shop, size=1)
    bench.publish()
    path = shop.root / "shop/labels.jsonl"
    label = json.loads(path.read_text(encoding="utf-8").splitlines()[0])
    later = {"label": "unsure", "seconds": 9, "at": (datetime.now(UTC) + timedelta(minutes=minutes)).isoformat()}
    with path.open("a", encoding="utf-8") as file:
        file.write(json.dumps(label | later) + "\n")
    *_, blocker, sign_off = bench.results()["blockers"]
    assert (blocker["kind"], sign_off["kind"]) == (first, "limitations")
    assert bench.do("explain", "labels", "--by", "owner", "--reason", "Doubts.").code == (0 if minutes > 2 else 2)
    assert bench.blockers() == ["adjudication", "limitations"]


def test_a_new_invoice_adds_to_the_first_and_lapses_the_sign_off(shop):
    bench = Benchmark(shop, size=1)
    bench.publish()
    invoice = {"system": "good", "category": "platform_fees", "amount_usd": 2, "reference": "A-2"}
    assert [bench.load("invoices", [invoice]).code for _ in range(2)] == [0, 0]
    assert bench.stage()["cost"]["categories"]["platform_fees"]["invoiced_usd"] == 122
    assert bench.blockers() == ["limitations"]
    assert bench.load("invoices", [invoice | {"amount_usd": 3}]).code == 2
    assert bench.load("invoices", [invoice | {"amount_usd": 3}], "--reason", "A typo.").code == 0
    assert bench.stage()["cost"]["categories"]["platform_fees"]["invoiced_usd"] == 123


def test_reviewers_are_asked_only_what_applies_and_is_open(shop):
    bench = Benchmark(shop, size=3, phases=SHADOW)
    bench.cases[1]["expect"]["actions"] = ["refund"]
    for replies in bench.replies.values():
        replies[2]["actions"] = ["find_order"]
    bench.save()
    bench.run()
    rows = bench.sheet("one")
    assert sorted(row["case"] for row in rows if row["dimension"] == "action_correctness") == ["c1", "c2"]
    bench.load("labels", [row | {"label": "pass", "reason": "The FAQ."} for row in rows[3:]])
    assert [(row["digest"], row["dimension"]) for row in bench.sheet("one")] == [
        (row["digest"], row["dimension"]) for row in rows[:3]
    ]
    bench.review()
    review = bench.results()["review"]
    assert (review["cited"]["count"], review["cited"]["n"], review["unresolved"]) == (20, 46, [])
    bench.load("observations", [observation("good", 0, "shadow")])
    assert {row["case"] for rater in ("one", "new") for row in bench.sheet(rater)} == {"t0"}


def test_a_gate_on_actions_has_every_reply_scored_on_them(shop):
    bench = Benchmark(shop, size=1, phases={"offline": {"gates": {"action_correctness": {"min": 1}}}})
    assert bench.publish().code == 0


def test_eligibility_belongs_to_the_ticket(shop):
    bench = in_shadow(shop)
    bench.load("observations", [observation("good", 0, "shadow")])
    for claim in ({"expected_handoff": "yes"}, {"excluded": "spam"}):
        refused = bench.load("observations", [observation("poor", 0, "shadow", **claim)])
        assert (refused.code, "of t0 (shadow) is blank for good and " in refused.err) == (2, True)
    rows = [observation(name, 0, "shadow", expected_handoff="yes") for name in bench.right]
    assert bench.load("observations", rows, "--reason", "It needed a person.").code == 0
    assert bench.stage("poor", "shadow")["sample"] == {"declared": 2, "finished": 0}


def test_eligible_rates_that_differ_widely_block_until_explained(shop):
    bench = in_shadow(shop)
    rows = [observation("good", n, "shadow") for n in range(2)]
    rows += [observation("poor", n, "shadow", expected_handoff="yes" if n > 3 else "no") for n in range(2, 6)]
    bench.load("observations", rows)
    blocker = bench.results()["blockers"][0]
    assert (blocker["kind"], "good 2 of 2, poor 2 of 4" in blocker["message"]) == ("eligibility", True)
    assert bench.follow(blocker, WHY="It took the billing queue.").code == 0
    results = bench.results()
    assert results["blockers"][0]["kind"] == "review"
    assert any(line.endswith("poor 2 of 4. It took the billing queue.") for line in results["limitations"])
    bench.load("observations", [observation("poor", 6, "shadow", excluded="out_of_scope")])
    assert bench.blockers()[0] == "eligibility"


def test_no_imported_text_reaches_the_package(shop):
    bench = Benchmark(shop, size=1, phases=SHADOW | {"live": {"sample": 1}}, vocabulary=["refund", "chat"])
    bench.run()
    bench.must("template", "observations", "blank.csv")
    columns = (shop.root / "blank.csv").read_text(encoding="utf-8-sig").strip().split(",")
    plain = observation("good", 0)
    accepted = {}
    for column in set(columns) - {"case"}:
        marked = {column: f"zqmarker_{column}"}
        if bench.load("observations", [observation("good", column) | marked]).code == 0:
            accepted |= marked
    assert {"message", "actions", "approved_by", *(f"tag:{name}" for name in STRATA)} <= accepted.keys()
    known = {"actions": "Refunded 40 USD to zqmarker card 4242; refund", "tag:channel": "chat"}
    assert 'published as "unlisted"' in bench.load("observations", [plain | known]).err
    for label, flags in (("pass", ()), ("fail", ("--reason", "Misread."))):
        marked = dict.fromkeys(("case", "rater", "reason", "run"), "zqmarker") | {"label": label}
        assert bench.load("labels", [bench.sheet("one")[0] | marked], *flags).code == 0
    sources = [event["source"] for event in bench.results()["severe"] if event["case"] == "t0"]
    assert sources == ["no_approval:unlisted_1", "no_approval:refund"]
    assert [one["tags"] for one in bench.lines("observations.jsonl") if one["case"] == "t0"] == [{"channel": "chat"}]
    assert [name for name, text in bench.package().items() if "zqmarker" in text] == []


@pytest.mark.parametrize(("case", "warned"), [("ann@example.com", True), ("Ann Lee", True), ("ZD 1048576", False)])
def test_an_id_that_looks_personal_is_warned_of(shop, case, warned):
    outcome = Benchmark(shop, size=1, phases=SHADOW).load("observations", [observation("good", 0, "shadow", case=case)])
    assert (outcome.code, "table.csv:2: case looks like personal data" in outcome.err) == (0, warned)


def test_an_invoice_reference_that_looks_personal_is_warned_of(shop):
    invoice = {"system": "good", "category": "support", "amount_usd": 2, "reference": "ann@example.com"}
    assert "reference looks like personal data" in Benchmark(shop, size=1).load("invoices", [invoice]).err


def test_an_error_names_the_row_that_a_spreadsheet_shows(shop):
    bench = Benchmark(shop, size=1, phases=SHADOW)
    bench.run()
    first, second, *_ = bench.sheet("one")
    assert bench.load("labels", [first | {"label": "pass"}, second | {"label": "fine"}]).err.startswith("table.csv:3:")
    rows = [observation("good", 0, "shadow", reply="Hello,\n\nit is here."), observation("god", 1, "shadow")]
    assert bench.load("observations", rows).err.startswith("table.csv:3:")


def test_a_replayed_timeout_is_a_timeout(shop):
    bench = Benchmark(shop, size=3)
    errors = ["Timeout", "the agent timed out: no whole reply within 60 s", "The connection timed out"]
    bench.replies["poor"] = [{"case": f"c{n}", "error": error} for n, error in enumerate(errors)]
    bench.save()
    resolution = bench.stage("poor")["resolution"]
    assert (resolution["faults"], resolution["exclusions"]) == ({"over_time_budget": 2}, {"unanswered": 1})


def test_each_command_names_the_next_step(shop):
    bench = Benchmark(shop, size=1)
    step, taken = bench.must("freeze", "--json").json["next"], []
    while "verify" not in taken:
        taken.append(step.split()[2])
        if taken[-1] == "review":
            bench.review()
        elif taken[-1] == "import":
            bench.pay()
        else:
            assert bench.follow({"command": step}, DIR="package").code in (0, 3)
        step = (bench.run() if taken[-1] == "run" else bench.must("freeze", "--json")).json["next"]
    assert taken == ["run", "review", "import", "sign-off", "run", "verify"]


def test_costs_are_not_asked_for_a_phase_that_systems_may_yet_leave(shop):
    assert Benchmark(shop, size=1, phases=SHADOW).blockers() == ["review", "limitations"]


def test_a_ranked_package_of_format_1_still_verifies(shop):
    """Written by judge 0.1, with a changed label, a lowered gate and an ineligible ticket."""
    package = shutil.copytree(Path(__file__).with_name("format-1"), shop.root / "package")
    outcome = shop.judge("bench", "verify", "package", "--json")
    assert (outcome.code, outcome.json["problems"], len(outcome.json["ranking"])) == (3, [], 2)
    (package / "labels.jsonl").write_bytes(b"")
    assert shop.judge("bench", "verify", "package").code == 1
