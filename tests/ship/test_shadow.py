"""judge shadow, and what judge ship makes of its drafts."""

import json
import time
from datetime import timedelta

from tests.support.provider import MODEL, Say
from tests.support.shop import wait_for
from tests.support.tickets import (
    HOLDING,
    LATER,
    START,
    answered,
    grading,
    judge_settings,
    shadowed,
    ship,
    statuses,
    thread,
)

LOGGING = 'print(json.dumps(request), file=open(__file__ + ".log", "a"), flush=True); return {"text": "On Friday."}'


def requests(shop):
    return [json.loads(line) for line in (shop.root / "shop/agent.py.log").read_text().splitlines()]


def test_the_agent_sees_only_what_came_before_the_answer(shop):
    rows = thread(
        "a",
        (0, "customer", "Where is it?"),
        (1, "staff", HOLDING),
        (2, "note", "SECRET fraud check"),
        (3, "customer", "Order 1001."),
        (9, "staff", "SECRET at the depot."),
        (20, "customer", "SECRET which depot?"),
        topic="SECRET",
    )
    result = shadowed(shop, rows + thread("b", (0, "customer", "Hello?"), start=START + timedelta(2)), LOGGING)
    first, second = sorted(requests(shop), key=lambda request: request["as_of"])
    assert (result.code, first["message"], first["history"]) == (0, "Where is it?\n\nOrder 1001.", [])
    assert (first["as_of"], second["as_of"]) == ("2026-05-04", "2026-05-06")
    assert first["context"] == {"customer_id": "c-a", "shadow": True} and "SECRET" not in json.dumps(first)
    with (shop.root / result.json["drafts"]).open(encoding="utf-8") as file:
        pair = next(pair for pair in map(json.loads, file) if pair["ticket"] == "a")
    assert (pair["reply"]["text"], pair["human_reply"]) == ("On Friday.", "SECRET at the depot.")


def test_a_growing_export_is_not_drafted_twice(shop):
    shadowed(shop, answered(3)[:-2], LOGGING)
    again = shadowed(shop, answered(5), LOGGING)
    assert again.json["tickets"] == {"total": 5, "drafted": 2, "kept": 3, "errors": 0, "undone": 0}
    assert len(requests(shop)) == 5
    assert shop.judge("shadow", "tickets.jsonl", "--set", "shop", "--redraft", "--json").json["tickets"]["drafted"] == 5


def test_the_drafts_of_a_killed_command_are_kept(shop):
    first = shadowed(shop, answered(3), LOGGING).json
    manifest = shop.root / ".judge/runs" / first["runs"][0] / "manifest.json"
    manifest.write_text(json.dumps(json.loads(manifest.read_text()) | {"state": "running"}))
    (shop.root / first["drafts"]).unlink()
    assert (shadowed(shop, answered(3), LOGGING).json["tickets"]["kept"], len(requests(shop))) == (3, 3)


def test_a_failed_draft_is_unmeasured_and_tried_again(shop):
    broken = shadowed(shop, answered(), 'assert "100" in request["message"]; return {"text": "On Friday."}')
    assert (broken.code, broken.json["tickets"]["errors"]) == (3, 50)
    gate = ship(shop, answered(), *LATER, settings={"min_items": 5}).json["gates"]["first_useful_reply_s"]
    assert (gate["status"], gate["missing"]) == ("incomplete", 50)
    assert shadowed(shop, answered()).json["tickets"]["drafted"] == 50


def test_outcomes_of_drafts_are_inferred_and_their_speed_is_confirmed(shop):
    shadowed(shop, answered(), 'return {"text": "On Friday.", "handoff": "100" in request["message"]}')
    gates = ship(shop, answered(), *LATER).json["gates"]
    assert {
        name: (gates[name]["basis"], gates[name]["status"])
        for name in ("resolution", "escalation", "first_useful_reply_s")
    } == {
        "resolution": ("inferred", "incomplete"),
        "escalation": ("inferred", "incomplete"),
        "first_useful_reply_s": ("confirmed", "pass"),
    }
    assert (gates["resolution"]["count"], gates["escalation"]["count"]) == (50, 10)
    assert "resolution" not in statuses(ship(shop, answered(), *LATER, "--allow-inferred"))


def test_drafts_that_only_acknowledge_resolve_nothing(shop):
    shadowed(shop, answered(), f'return {{"text": "{HOLDING}"}}')
    failed = statuses(ship(shop, answered(), *LATER, "--allow-inferred"))
    assert (failed["resolution"], failed["first_useful_reply_s"]) == ("fail", "fail")


def test_an_agent_that_cannot_report_a_handoff_has_no_escalation_rate(shop):
    shadowed(shop, answered(3), 'return "On Friday."')
    gate = ship(shop, answered(3), *LATER).json["gates"]["escalation"]
    assert (gate["value"], gate["missing"]) == (None, 3)


def test_a_severe_event_in_a_draft_stops_the_ship(shop):
    body = 'return {"text": "Refunded.", "actions": ["refund"]}'
    assert shadowed(shop, answered(1), body, defaults={"expect": {"allowed_actions": ["find_order"]}}).code == 1
    result = ship(shop, answered(1), *LATER)
    assert (result.code, result.json["severe"]) == (1, [{"ticket": "t0", "kind": "unauthorized_action"}])


def test_a_model_agent_needs_a_budget_and_keeps_to_it(shop, provider):
    provider.answer = lambda seen: Say("On Friday.", greedy=True)
    shop.write(
        "shop/set.yaml", {"agent": {"llm": MODEL, "api_base": provider.url, "client": "direct", "max_tokens": 100}}
    )
    command = ("shadow", shop.write("t.jsonl", answered(20)), "--set", "shop", "--json")
    assert (shop.judge(*command).code, shop.judge(*command, "--dry-run").code, provider.seen) == (2, 0, [])
    short = shop.judge(*command, "--budget", "0.01")
    assert short.code == 3 and 0 < provider.bill <= 0.01 and short.json["tickets"]["undone"] > 0
    assert (shop.judge(*command, "--budget", "1").code, len(provider.seen)) == (0, 20)


def test_without_a_set_it_says_how_to_name_one(shop):
    result = shop.judge("shadow", shop.write("t.jsonl", answered(1)))
    assert result.code == 2 and "--set" in result.err


def test_an_interrupt_during_the_last_verdict_of_one_run_keeps_ship_from_starting_the_next(shop, provider):
    shadowed(shop, answered(1), judge=judge_settings(provider))
    grade = grading()

    def interrupt(seen):
        process.terminate()
        time.sleep(0.3)
        return grade(seen)

    provider.answer = interrupt
    process = shop.start("ship", "tickets.jsonl", "--set", "shop", "--budget", 1, "--json")
    outcome = wait_for(process)
    assert (outcome.code, list(outcome.json["runs"]), len(provider.seen)) == (3, ["correctness"], 1)
