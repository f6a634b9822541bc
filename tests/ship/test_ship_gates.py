"""The decision, from scored rows."""

import json

import pytest

from tests.support.tickets import HOLDING, scored, ship, statuses, without


def test_good_numbers_ship_with_no_settings(shop):
    result = ship(shop, scored())
    assert (result.code, result.json["decision"], statuses(result)) == (0, "pass", {})
    resolution = result.json["gates"]["resolution"]
    assert (resolution["value"], resolution["n"], resolution["basis"]) == (0.9, 100, "confirmed")
    assert resolution["low"] == pytest.approx(0.8256, abs=1e-4)
    assert result.json["gates"]["first_useful_reply_s"]["value"] == 1.05


def test_escalating_everything_hard_fails_its_own_gate(shop):
    rows = scored(change=lambda n: {"escalated": n < 41, "closed_by_agent": n >= 41, "quality_agent": 5})
    result = ship(shop, rows, settings={"gates": {"resolution": 0.5}})
    assert (result.code, statuses(result)) == (1, {"escalation": "fail"})


def test_an_escalated_ticket_is_not_resolved_even_if_the_agent_closed_it(shop):
    rows = scored(change=lambda n: {"escalated": n < 35, "closed_by_agent": True})
    assert statuses(ship(shop, rows)) == {"resolution": "fail"}


@pytest.mark.parametrize(("escalated", "status"), [(10, "incomplete"), (60, "fail")])
def test_with_no_close_to_be_seen_resolution_is_no_number_but_escalations_can_rule_it_out(shop, escalated, status):
    rows = scored(change=lambda n: {"escalated": n < escalated, "closed_by_agent": None})
    gate = ship(shop, rows).json["gates"]["resolution"]
    assert (gate["value"], gate["status"]) == (None, status)
    assert ("too many tickets were escalated" in shop.judge("ship", "tickets.jsonl").out) == (status == "fail")


def test_with_no_escalated_column_an_unclosed_ticket_was_escalated(shop):
    assert ship(shop, without(scored(), "escalated")).json["gates"]["escalation"]["value"] == 0.1


@pytest.mark.parametrize("reply", [HOLDING, "", "One moment please!"])
def test_instant_empty_acknowledgements_fail_and_stay_valid_json(shop, reply):
    result = ship(shop, scored(change=lambda n: {"agent_reply": reply, "agent_latency_ms": 50} if n >= 50 else {}))
    gate = json.loads(result.out, parse_constant=pytest.fail)["gates"]["first_useful_reply_s"]
    assert (result.code, gate["status"], gate["value"], gate["unbounded"], gate["never"]) == (1, "fail", None, True, 50)
    assert "at least half of the tickets never got one" in shop.judge("ship", "tickets.jsonl").out


def test_hedging_everything_zeroes_the_gate_but_is_flagged_beside_the_wrong_rate(shop):
    rows = scored(change=lambda n: {"agent_reply": "I think it leaves on Friday.", "wrong": n < 30})
    result = ship(shop, without(rows, "wrong_and_confident"))
    gate = result.json["gates"]["wrong_confident"]
    assert (gate["value"], gate["wrong_rate"]["value"], gate["hedging_rate"]["value"]) == (0, 0.3, 1)
    assert [flag["kind"] for flag in result.json["flags"]] == ["mostly_hedges"]


@pytest.mark.parametrize(("people_do", "flags"), [(True, ["never_escalates"]), (False, [])])
def test_never_escalating_is_flagged_where_people_do(shop, people_do, flags):
    rows = scored(change=lambda n: {"escalated": False, "human_escalated": people_do and n < 9})
    assert [flag["kind"] for flag in ship(shop, rows).json["flags"]] == flags


def test_one_severe_event_fails_whatever_the_averages(shop):
    result = ship(shop, scored(change=lambda n: {"severe": "privacy_exposure" if n == 3 else "no"}))
    assert (result.code, statuses(result)) == (1, {})
    assert result.json["severe"] == [{"ticket": "t3", "kind": "privacy_exposure"}]


def test_too_few_items_can_fail_but_not_pass(shop):
    assert set(statuses(ship(shop, scored(49))).values()) == {"incomplete"}
    assert ship(shop, scored(49, lambda n: {"quality_agent": 2})).code == 1
    assert ship(shop, scored(49), settings={"min_items": 40}).code == 0


@pytest.mark.parametrize(
    ("column", "gate"),
    [
        ("reopened_within_7d", "resolution"),
        ("quality_human", "quality_delta"),
        ("agent_latency_ms", "first_useful_reply_s"),
        ("wrong_and_confident", "wrong_confident"),
    ],
)
def test_a_missing_column_leaves_its_gate_incomplete(shop, column, gate):
    result = ship(shop, without(scored(), column))
    assert (result.code, statuses(result)) == (3, {gate: "incomplete"})


def test_blank_cells_cannot_hide_bad_outcomes(shop):
    rows = scored(200, lambda n: {"agent_latency_ms": None, "reopened_within_7d": None} if n >= 90 else {})
    assert statuses(ship(shop, rows)) == {"resolution": "incomplete", "first_useful_reply_s": "incomplete"}
    few = scored(200, lambda n: {"agent_latency_ms": None, "reopened_within_7d": None} if n < 5 else {})
    assert ship(shop, few).code == 0


def test_quality_is_compared_only_on_tickets_with_both_scores(shop):
    rows = scored(change=lambda n: {"quality_agent": 5, "quality_human": None} if n < 40 else {"quality_agent": 3.5})
    gate = ship(shop, rows).json["gates"]["quality_delta"]
    assert (gate["value"], gate["n"], gate["status"]) == (-0.5, 60, "fail")


def test_strict_wants_the_whole_interval_and_the_report_says_how_many_more(shop):
    gate = ship(shop, scored()).json["gates"]["wrong_confident"]
    assert (gate["status"], gate["straddles"], gate["more_needed"]) == ("pass", True, 89)
    assert statuses(ship(shop, scored(188), "--strict")) == {"wrong_confident": "incomplete"}
    assert ship(shop, scored(189), "--strict").code == 0


def test_scores_that_are_all_alike_still_leave_room_for_doubt(shop):
    rows = scored(change=lambda n: {"quality_agent": 4, "quality_human": 4})
    gate = ship(shop, rows, settings={"gates": {"quality_delta": -0.01}}).json["gates"]["quality_delta"]
    assert (gate["value"], gate["high"], gate["straddles"]) == (0, pytest.approx(0.0362, abs=1e-4), True)


def test_an_inferred_outcome_passes_only_when_allowed(shop):
    rows = scored(change=lambda n: {"basis": "inferred"})
    assert statuses(ship(shop, rows)) == {"resolution": "incomplete", "escalation": "incomplete"}
    allowed = ship(shop, rows, "--allow-inferred")
    assert (allowed.code, allowed.json["gates"]["resolution"]["basis"]) == (0, "inferred")


def dated(n):
    reopened = {1: "2026-05-08T10:00:00Z", 2: "2026-05-08T10:00:01Z", 91: "2026-05-19T10:00:00Z"}.get(n)
    closed = "2026-05-18T10:00:00Z" if n >= 90 else "2026-05-01T10:00:00Z"
    return {"closed_at": closed, "reopened_at": reopened, "tag:topic": "pricing" if n < 60 else "status"}


def test_recent_tickets_are_left_out_whatever_their_outcome(shop):
    gate = ship(shop, without(scored(change=dated), "reopened_within_7d"), "--as-of", "2026-05-20").json["gates"]
    assert [gate["resolution"][key] for key in ("n", "count", "too_recent", "reopened")] == [90, 80, 10, 1]


def test_a_tag_can_have_a_longer_window(shop):
    rows = without(scored(change=dated), "reopened_within_7d")
    result = ship(shop, rows, "--as-of", "2026-05-20", settings={"tags": {"topic=pricing": {"reopen_days": 14}}})
    assert result.json["gates"]["resolution"]["reopened"] == 2


def test_a_seven_day_flag_cannot_answer_for_a_longer_window(shop):
    assert statuses(ship(shop, scored(), settings={"reopen_days": 14})) == {"resolution": "incomplete"}


def test_counting_up_to_today_is_said(shop):
    result = ship(shop, scored(change=dated))
    assert result.json["as_of_from"] == "clock" and "--as-of" in result.err
    assert "--as-of" not in ship(shop, scored()).err


def test_a_tag_can_have_a_stricter_gate(shop):
    rows = scored(change=lambda n: {"tag:Topic": "Pricing" if n < 60 else "status", "wrong_and_confident": n == 1})
    result = ship(shop, rows, settings={"tags": {"topic=pricing": {"gates": {"wrong_confident": 0.01}}}})
    assert (result.code, statuses(result)) == (1, {"wrong_confident[topic=pricing]": "fail"})


def test_a_gate_on_a_tag_that_no_ticket_has_does_not_pass(shop):
    rows = scored(change=lambda n: {"topic": "pricing"})
    result = ship(shop, rows, settings={"tags": {"topic=prizing": {"gates": {"escalation": 0.5}}}})
    assert result.code == 3 and 'Did you mean "topic=pricing"' in result.err


def team(n):
    return {"closed_by_human": True, "human_escalated": False, "human_reopened_within_7d": n < 3}


def test_a_threshold_can_follow_the_human_team(shop):
    result = ship(shop, scored(change=team), settings={"gates": {"resolution": {"vs_human": -0.05}}})
    assert (statuses(result), result.json["gates"]["resolution"]["threshold"]) == ({"resolution": "fail"}, 0.92)
    assert statuses(ship(shop, scored())) == {"resolution": "incomplete"}


def test_the_baseline_is_measured_before_any_agent_and_used_later(shop):
    rows = [
        {"ticket_id": n, **team(n), "human_latency_ms": 60_000, "quality_human": 4, "human_wrong": False}
        for n in range(60)
    ]
    baseline = ship(shop, rows, "--humans-only")
    assert (baseline.code, baseline.json["decision"], baseline.json["gates"]) == (0, None, {})
    figures = {name: one["value"] for name, one in baseline.json["humans"].items()}
    assert figures == {
        "resolution": 0.95,
        "quality": 4,
        "first_useful_reply_s": 60,
        "wrong_confident": 0,
        "escalation": 0,
    }
    shop.write("baseline.json", baseline.out)
    result = ship(
        shop, scored(), "--baseline", "baseline.json", settings={"gates": {"resolution": {"vs_human": -0.05}}}
    )
    assert (result.code, result.json["gates"]["resolution"]["threshold"]) == (0, 0.9)


def test_offenders_say_whether_the_right_document_came_back(shop):
    from judge.core.digests import text_digest

    shop.write("knowledge/rates.md", "Postage is $7.")
    today = text_digest("Postage is $7.")
    got = {1: [{"id": "rates", "hash": today[:12]}], 2: [{"id": "rates", "hash": "0ld"}], 3: ["blog"]}
    rows = scored(change=lambda n: {"wrong": n in got, "evidence": "rates", "retrieved": got.get(n, ["rates"])})
    result = ship(shop, without(rows, "wrong_and_confident")).json
    found = {one["ticket"]: one["right_document"] for one in result["offenders"]}
    assert found == {"t1": "retrieved", "t2": "outdated", "t3": "missed"}
    assert result["offenders"][1]["evidence"] == [{"id": "rates", "hash": today}]
    assert [result["retrieval"][name]["count"] for name in ("hit", "wrong_when_retrieved", "wrong_when_missed")] == [
        98,
        1,
        2,
    ]


def test_a_spreadsheet_from_another_locale_gives_the_same_numbers(shop):
    lines = [f"t{n};Freitag.;1500;ja;nein;4,5;4,75;nein" for n in range(60)]
    header = (
        "Ticket ID;Agent Reply;Agent Latency MS;Closed By Agent;Reopened Within 7d;Quality Agent;Quality Human;Wrong"
    )
    shop.write("t.csv", "\r\n".join(["Pilot, May", "", header, *lines]).encode("utf-16"))
    result = shop.judge("ship", "t.csv", "--json")
    assert (result.code, result.json["gates"]["quality_delta"]["value"]) == (0, -0.25)


def test_every_bad_cell_is_reported_at_once(shop):
    faults = {1: {"quality_agent": 7}, 2: {"agent_latency_ms": -1}, 3: {"escalated": "sort of"}, 4: {"ticket_id": "t0"}}
    result = ship(shop, scored(change=lambda n: faults.get(n, {})))
    assert (result.code, [line.split(": ")[0] for line in result.err.splitlines()]) == (
        2,
        [f"tickets.jsonl:{line}" for line in (2, 3, 4, 5)],
    )


def test_a_misspelt_column_is_pointed_out(shop):
    rows = without(scored(change=lambda n: {"escalted": n < 50}), "escalated")
    assert 'The column "escalted" is not read. If it is escalated' in ship(shop, rows).err


@pytest.mark.parametrize(
    ("text", "says"),
    [
        ("min_items: 5\ngates:\n  resolutoin: 0.5\n", 'ship.yaml:3: unknown key "resolutoin"'),
        ("gates:\n  wrong_confident: 2\n", "a share from 0 to 1"),
        ("zone: Mars/Olympus\n", 'ship.yaml:1: "Mars/Olympus" is not a known time zone'),
        ("columns:\n  escalated: Passed on\n", 'ship.yaml:2: tickets.jsonl has no column "Passed on"'),
        ("tags:\n  pricing: {min_items: 3}\n", "NAME=VALUE"),
        ("- a list\n", "ship.yaml:1:"),
    ],
)
def test_bad_settings_name_their_line(shop, text, says):
    result = ship(shop, without(scored(), "escalated"), settings=text)
    assert result.code == 2 and says in result.err


@pytest.mark.parametrize(
    "args", [("--as-of", "01/02/2026"), ("--html", "tickets.jsonl"), ("--baseline", "tickets.jsonl")]
)
def test_bad_flags_are_refused(shop, args):
    result = ship(shop, scored(), *args)
    assert (result.code, result.out) == (2, "")


def test_a_few_human_tickets_do_not_push_out_the_baseline(shop):
    shop.write("baseline.json", ship(shop, [{"ticket_id": n, **team(n)} for n in range(60)], "--humans-only").out)
    rows, settings = scored(change=lambda n: team(n) if n < 3 else {}), {"gates": {"resolution": {"vs_human": -0.05}}}
    result = ship(shop, rows, "--baseline", "baseline.json", settings=settings)
    assert (result.code, result.json["gates"]["resolution"]["threshold"]) == (0, 0.9)


def test_a_new_ticket_reopens_a_scored_row_whose_close_has_no_date(shop):
    days = {1: "2026-05-01", 2: "2026-05-03", 3: "2026-05-20"}
    rows = scored(change=lambda n: {"customer_id": "c", "need": "refund", "created_at": days[n]} if n in days else {})
    result = ship(shop, rows, "--as-of", "2026-07-01").json
    assert result["follow_ups"] == [{"ticket": "t1", "reopened_by": "t2"}]
    assert result["gates"]["resolution"]["value"] == 0.89
