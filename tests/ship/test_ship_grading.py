"""Quality and correctness, by a judge and by people."""

import csv
import re
from datetime import timedelta
from decimal import Decimal

import pytest

from tests.support.discounts import prices
from tests.support.provider import MODEL, Refuse
from tests.support.tickets import LATER, START, answered, grading, judge_settings, ship, statuses, thread, turn_of

JUDGED = ("--budget", "5", *LATER)


def pairs(count, change=lambda n: {}):
    return [
        {
            "ticket_id": f"t{n}",
            "created_at": (START + timedelta(minutes=n)).isoformat(),
            "message": f"When does parcel {n} leave?",
            "agent_reply": f"Parcel {n} leaves on Friday.",
            "human_reply": f"Thursday, for {n}.",
        }
        | change(n)
        for n in range(count)
    ]


@pytest.fixture
def judged(shop, provider):
    provider.answer = grading()
    shop.write("knowledge/parcels.md", "A parcel will leave on Thursday.")

    def run(rows, *args, **settings):
        usual = {"judge": judge_settings(provider), "agent": {"family": "none"}, "min_items": 4}
        return ship(shop, rows, *(args or JUDGED), settings=usual | settings)

    return run


def reply_of(turn):
    return re.search(r"<reply-\w+>\n(.*)\n", turn)[1]


def test_quality_is_a_paired_difference_from_a_judge_that_cannot_tell_who_wrote(judged, provider):
    provider.answer = grading(score=lambda turn: 3 if "Friday" in reply_of(turn) else 5)
    result = judged(pairs(6, lambda n: {"retrieved": ["parcels"]}))
    gate = result.json["gates"]["quality_delta"]
    assert (gate["value"], gate["n"], gate["status"], result.json["humans"]["quality"]["value"]) == (-2, 6, "fail", 5)
    turns = [turn_of(seen) for seen in provider.seen if '"score"' in seen.prompt and "parcel 0 " in turn_of(seen)]
    frames = [re.sub(r"-[0-9a-f]{16}>", ">", turn.replace(reply_of(turn), "")) for turn in turns]
    assert len(turns) == 8 and all(frames.count(frame) % 2 == 0 for frame in frames)
    assert set(result.json["judge"]["trust"].values()) == {"uncalibrated"}


def test_nothing_is_paid_without_a_budget_or_twice(judged, provider):
    assert (judged(pairs(4), *LATER).code, provider.seen) == (3, [])
    forecast = judged(pairs(4), "--dry-run", *JUDGED).json["spend"]
    assert (forecast["planned_calls"], provider.seen) == (40, [])
    first = judged(pairs(4))
    again = judged(pairs(4), "--budget", "0", *LATER)
    assert (len(provider.seen), again.json["gates"]) == (40, first.json["gates"])
    assert first.json["spend"]["judge_usd"] == pytest.approx(float(provider.bill))
    assert provider.bill <= forecast["max_usd"] < float(JUDGED[1])
    later = judged(pairs(4), "--dry-run", *JUDGED).json["spend"]
    assert (later["planned_calls"], later["cached"], later["max_usd"]) == (0, 40, 0)


def test_a_dry_run_is_bounded_by_the_budget_and_says_when_that_is_too_small(shop, judged):
    assert judged(pairs(4), "--dry-run", "--budget", "0.01", *LATER).json["spend"]["max_usd"] == 0.01
    assert "would probably stop" in shop.judge("ship", "tickets.jsonl", "--dry-run", "--budget", "0.01").out


def test_batches_are_collected_by_repeating_the_command(shop, discounts):
    discounts.answer = grading()
    shop.write("budgets.toml", prices(MODEL))
    shop.write("knowledge/parcels.md", "A parcel will leave on Thursday.")
    settings = {"judge": judge_settings(discounts), "agent": {"family": "none"}, "min_items": 4}
    sent = ship(shop, pairs(4), "--batch", *JUDGED, settings=settings)
    assert (sent.code, sent.json["batch"]["pending"], statuses(sent)["quality_delta"]) == (3, 40, "incomplete")
    forecast = ship(shop, pairs(4), "--batch", "--dry-run", *JUDGED, settings=settings).json["spend"]
    assert (forecast["planned_calls"], forecast["pending"], forecast["likely_usd"]) == (0, 40, 0)
    discounts.finish()
    done = ship(shop, pairs(4), "--batch", *JUDGED, settings=settings)
    assert (done.json["batch"]["pending"], done.json["gates"]["quality_delta"]["n"], len(discounts.seen)) == (0, 4, 40)
    assert shop.judge("spend", "--json").json["total"]["usd"] == pytest.approx(float(discounts.bill))


def test_one_budget_caps_every_run_of_the_command(judged, provider):
    result = judged(pairs(8), "--budget", "0.06", *LATER)
    assert provider.bill <= Decimal("0.06") and set(result.json["runs"]) == {"correctness", "quality"}
    assert (result.code, statuses(result)["quality_delta"]) == (3, "incomplete")
    assert (result.err.count("The $0.06 budget has no room left"), result.err.count("no room left")) == (1, 1)


def test_a_daily_limit_is_not_reported_as_the_budget(judged, shop):
    shop.write("budgets.toml", (shop.root / "budgets.toml").read_text() + "\n[limits]\nday_usd = 0.06\n")
    result = judged(pairs(8))
    assert (result.code, "day_usd limit" in result.err, "budget has no room" in result.err) == (3, True, False)


def test_a_failing_judge_is_never_a_pass(judged, provider):
    works = grading()
    provider.answer = lambda seen: Refuse(400) if "parcel 0 " in turn_of(seen) else works(seen)
    failed = statuses(judged(pairs(6)))
    assert (failed["quality_delta"], failed["wrong_confident"]) == ("incomplete", "incomplete")


def test_the_family_rule_holds(judged, provider):
    refused = judged(pairs(4), agent={"family": "till"})
    assert (refused.code, provider.seen) == (2, []) and "ship.yaml:" in refused.err
    assert "Family rule overridden" in judged(pairs(4), "--allow-same-family", *JUDGED, agent={"family": "till"}).err


def test_samples_are_seeded_stratified_and_weekly(judged, provider):
    rows = pairs(
        40, lambda n: {"topic": "rare" if n == 7 else "usual", "created_at": str(START + timedelta(7 * (n % 2)))}
    )
    provider.answer = grading(score=lambda turn: 1 if "Parcel 7 " in reply_of(turn) else 4)
    samples = {"quality": 4, "correctness_per_week": 3}
    gates = judged(rows, samples=samples).json["gates"]
    assert (gates["quality_delta"]["n"], gates["wrong_confident"]["n"]) == (4, 6)
    assert gates["quality_delta"]["value"] == pytest.approx(-3 / 40)
    assert judged(rows[::-1], samples=samples).json["spend"]["calls"] == 0


def test_a_tags_gate_gets_enough_samples_without_tilting_the_overall_rate(judged):
    rows = pairs(30, lambda n: {"topic": "pricing" if n < 6 else "usual", "quality_agent": 4, "quality_human": 4})
    tags = {"topic=pricing": {"min_items": 6, "gates": {"wrong_confident": 0.01}}}
    gates = judged(rows, samples={"correctness_per_week": 5}, tags=tags).json["gates"]
    assert (gates["wrong_confident"]["n"], gates["wrong_confident[topic=pricing]"]["n"]) == (5, 6)


def test_correctness_is_crossed_with_hedging_in_any_language(judged, provider):
    replies = [
        "It leaves on Friday.",
        "I think it leaves on Friday.",
        "Das Paket geht am Freitag raus.",
        "Vielleicht geht es am Freitag raus.",
    ]
    provider.answer = grading(
        correct=lambda turn: "pass" if "Thursday" in reply_of(turn) else "fail",
        hedges=lambda turn: "pass" if "Vielleicht" in reply_of(turn) else "fail",
    )
    result = judged(pairs(4, lambda n: {"agent_reply": replies[n]})).json
    assert [(one["ticket"], one["labelled_by"]) for one in result["offenders"]] == [("t0", "judge"), ("t2", "judge")]
    assert sum("may be wrong or needs" in prompt for prompt in provider.prompts) == 2


def test_a_judge_that_is_mostly_unsure_does_not_pass_the_agent(judged, provider):
    provider.answer = grading(correct=lambda turn: "unsure" if re.search("parcel [0-3] ", turn) else "pass")
    gate = judged(pairs(8, lambda n: {"quality_agent": 4, "quality_human": 4})).json["gates"]["wrong_confident"]
    assert (gate["n"], gate["unsure"], gate["status"]) == (4, 4, "incomplete")


def rewrite(path, fill):
    with path.open(encoding="utf-8-sig", newline="") as file:
        rows = list(csv.DictReader(file))
    with path.open("w", encoding="utf-8", newline="") as file:
        writer = csv.DictWriter(file, rows[0], delimiter=";")
        writer.writeheader()
        writer.writerows(row | fill(row) for row in rows)
    return rows


def test_a_spot_check_that_stops_the_judge_makes_quality_incomplete(judged, shop):
    run = judged(pairs(20)).json["runs"]["quality"]
    assert shop.judge("labels", "export", run, "--out", "spot.csv").code == 0
    rewrite(shop.root / "spot.csv", lambda row: {"rater": "one", "label": 1})
    assert shop.judge("labels", "import", "spot.csv").code == 0
    assert shop.judge("calibrate", run).code == 1
    result = judged(pairs(20))
    assert "stop" in result.json["judge"]["trust"].values()
    assert "judge is stopped" in result.json["gates"]["quality_delta"]["reason"]


def test_with_no_key_the_rest_is_measured_and_a_sheet_is_offered(shop):
    shop.env.pop("OPENAI_API_KEY")
    result = ship(shop, answered(by="bot", after=2), *JUDGED)
    assert statuses(result) == {"quality_delta": "incomplete", "wrong_confident": "incomplete"}
    assert "No listed judge has a key" in result.err and "--sheet" in result.err


def test_a_sheet_of_fifty_recent_tickets_comes_back_and_counts(shop):
    rows = pairs(120, lambda n: {"created_at": str(START + timedelta(20 * (n >= 60)))})
    ship(shop, rows, "--sheet", "s.csv")
    sheet = rewrite(shop.root / "s.csv", lambda row: {"quality": 4 if "Friday" in row["reply"] else 5, "wrong": "no"})
    assert len(sheet) == 100 and all(int(re.search(r"\d+", row["reply"])[0]) >= 60 for row in sheet)
    assert len({"Friday" in row["reply"] for row in sheet[::2]}) == 2
    assert ship(shop, rows, "--sheet", "s.csv").code == 2
    for args in (("--labels", "s.csv"), ()):
        gates = ship(shop, rows, *args).json["gates"]
        assert (gates["quality_delta"]["value"], gates["quality_delta"]["n"]) == (-1, 50)
        assert gates["wrong_confident"]["status"] == "pass"


def test_a_sheet_is_no_cause_for_a_warning_when_the_judge_is_calibrated(judged, shop):
    judged(pairs(6), "--sheet", "s.csv", *LATER)
    rewrite(shop.root / "s.csv", lambda row: {"quality": 4, "wrong": "no"})
    kept = judged(pairs(6), "--labels", "s.csv", *JUDGED)
    assert "new labels kept in" in kept.err and str(shop.root) not in kept.err
    assert "Left out" not in shop.judge("calibrate", "latest").err


def test_a_sheet_gives_a_team_its_starting_line(shop):
    assert ship(shop, answered(), "--humans-only", *LATER, "--sheet", "s.csv").code == 3
    rewrite(shop.root / "s.csv", lambda row: {"quality": 4, "wrong": "no"})
    result = ship(shop, answered(), "--humans-only", *LATER, "--labels", "s.csv")
    assert (result.code, result.json["humans"]["quality"]["n"], result.json["humans"]["wrong_confident"]["n"]) == (
        0,
        50,
        50,
    )


def test_a_persons_label_outranks_the_judges(judged, shop):
    judged(pairs(4), "--sheet", "s.csv", *JUDGED)
    rewrite(
        shop.root / "s.csv", lambda row: {"wrong": "yes", "notes": "Thursday"} if "Parcel 2 " in row["reply"] else {}
    )
    (offender,) = judged(pairs(4), "--labels", "s.csv", *JUDGED).json["offenders"]
    assert (offender["ticket"], offender["labelled_by"], offender["reason"]) == ("t2", "person", "Thursday")


def test_a_label_does_not_pass_to_a_changed_reply(shop):
    ship(shop, pairs(2), "--sheet", "s.csv")
    rewrite(shop.root / "s.csv", lambda row: {"wrong": "no"})
    result = ship(shop, pairs(2, lambda n: {"agent_reply": "Never."}), "--labels", "s.csv")
    assert result.json["gates"]["wrong_confident"]["n"] == 0 and "Not counted: 2 labelled rows" in result.err


def test_a_bad_sheet_names_its_lines_and_keeps_nothing(shop):
    ship(shop, pairs(1), "--sheet", "s.csv")
    rewrite(shop.root / "s.csv", lambda row: {"quality": 9, "wrong": "no"})
    result = ship(shop, pairs(1), "--labels", "s.csv")
    assert result.code == 2 and "s.csv:3: quality" in result.err and not (shop.root / "labels.jsonl").exists()


def test_a_live_agent_with_no_pairs_gets_an_inferred_difference(judged):
    gate = judged(answered(4, "bot") + answered(4, prefix="h")).json["gates"]["quality_delta"]
    assert (gate["value"], gate["basis"], gate["status"]) == (0, "inferred", "incomplete")


def test_a_dry_run_counts_the_hedging_calls_for_other_languages(judged):
    rows = pairs(
        4, lambda n: {"agent_reply": f"Das Paket {n} wird am Freitag mit der Post verschickt und ist bald da."}
    )
    planned = judged(rows, *JUDGED, "--dry-run").json["spend"]["planned_calls"]
    result = judged(rows).json
    assert "hedging" in result["runs"] and planned == result["spend"]["calls"]


def test_the_judge_is_asked_whether_the_wrong_claim_is_the_hedged_one(judged, provider):
    replies = ["It leaves on Friday. It might rain.", "It is packed. It might leave on Friday.", "It leaves on Friday."]
    provider.answer = grading(
        correct=lambda turn: "fail" if "Friday" in reply_of(turn) else "pass",
        hedges=lambda turn: "pass" if "packed" in reply_of(turn) else "fail",
    )
    result = judged(pairs(3, lambda n: {"agent_reply": replies[n]})).json
    assert [one["ticket"] for one in result["offenders"]] == ["t0", "t2"]
    assert sum("why this reply was found to be wrong" in prompt for prompt in provider.prompts) == 2


def test_the_judge_reads_a_stock_reply_that_the_rules_took_for_useful(shop, judged, provider):
    stall = "Sit tight, the elves are rummaging."
    rows = [
        row
        for n in range(6)
        for row in thread(f"t{n}", (0, "customer", f"Parcel {n}?"), (2, "bot", stall), (600, "bot", "On Thursday."))
    ]
    assert judged(rows, *LATER).json["gates"]["first_useful_reply_s"]["value"] == 2
    provider.answer = grading(correct=lambda turn: "fail" if reply_of(turn) == stall else "pass")
    result = judged(rows).json
    gate = result["gates"]["first_useful_reply_s"]
    assert (gate["value"], gate["status"]) == (600, "fail") and any(stall in note for note in result["notes"])
    assert sum("move the ticket on" in prompt for prompt in provider.prompts) == 2
    assert result["runs"]["quality"] in shop.judge("show", "latest").out
