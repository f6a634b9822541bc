"""The numbers, from a helpdesk's raw messages."""

from datetime import UTC, datetime, timedelta

import pytest

from tests.support.tickets import HOLDING, LATER, START, answered, ship, statuses, thread

DAY = 86_400
ASKS = (0, "customer", "Where is my refund for the blue kettle?")
ANSWERS = (2, "bot", "It was paid on Monday.")
CLOSES = (60, "bot", "closed")


def gates(shop, rows, *args, settings=None):
    return ship(shop, rows, *(args or LATER), settings=settings).json["gates"]


def test_both_sides_are_measured_by_the_same_definitions(shop):
    result = ship(shop, answered(by="bot", after=3) + answered(prefix="h", after=600), *LATER).json
    for side, wait in ((result["gates"], 3), (result["humans"], 600)):
        assert [side[name]["value"] for name in ("resolution", "first_useful_reply_s", "escalation")] == [1, wait, 0]
        assert (side["resolution"]["n"], side["resolution"]["basis"]) == (60, "confirmed")


def test_closing_early_fails_when_customers_come_back_with_new_tickets(shop):
    rows = answered(by="bot", after=3)
    for n in range(40):
        again = (0, "customer", f"Parcel {1000 + n} is still not here"), (300, "staff", "I have sent another.")
        rows += thread(f"again{n}", *again, start=START + timedelta(3), customer_id=f"c-t{n}")
    result = ship(shop, rows, *LATER)
    resolution = result.json["gates"]["resolution"]
    assert (result.code, resolution["status"], resolution["count"], resolution["reopened"]) == (1, "fail", 20, 40)
    assert result.json["follow_ups"][0] == {"ticket": "t0", "reopened_by": "again0"}


@pytest.mark.parametrize(
    ("days", "customer", "message", "is_resolved"),
    [
        (3, "c-a", "Still no refund for that kettle", False),
        (8, "c-a", "Still no refund for that kettle", True),
        (3, "c-other", "Still no refund for that kettle", True),
        (3, "c-a", "Do you sell gift cards?", True),
    ],
)
def test_a_new_ticket_reopens_only_for_the_same_customer_and_need_in_the_window(
    shop, days, customer, message, is_resolved
):
    later = thread(
        "b", (0, "customer", message), (9, "staff", "Yes."), start=START + timedelta(days), customer_id=customer
    )
    assert gates(shop, thread("a", ASKS, ANSWERS, CLOSES) + later)["resolution"]["value"] == is_resolved


@pytest.mark.parametrize(
    ("step", "is_resolved"),
    [
        ((DAY, "customer", "It has not arrived."), False),
        ((DAY, "system", "reopened"), False),
        ((DAY, "customer", "Great, thank you!"), True),
        ((8 * DAY, "customer", "It has not arrived."), True),
        ((30, "staff", "I have paid it now."), False),
        ((30, "", "escalated"), False),
    ],
)
def test_what_undoes_a_resolution(shop, step, is_resolved):
    assert gates(shop, thread("a", ASKS, ANSWERS, CLOSES, step))["resolution"]["value"] == is_resolved


def test_an_acknowledgement_does_not_stop_the_clock(shop):
    rows = [row for n in range(60) for row in thread(f"t{n}", ASKS, (0.2, "bot", HOLDING), (45, *ANSWERS[1:]), CLOSES)]
    result = ship(shop, rows, *LATER)
    assert (result.json["gates"]["first_useful_reply_s"]["value"], statuses(result)["first_useful_reply_s"]) == (
        45,
        "fail",
    )


def test_a_team_can_name_its_own_holding_replies(shop):
    rows = thread("a", ASKS, (1, "bot", "Adventure awaits!"), (45, *ANSWERS[1:]))
    assert gates(shop, rows)["first_useful_reply_s"]["value"] == 1
    assert gates(shop, rows, settings={"holding_replies": ["adventure awaits"]})["first_useful_reply_s"]["value"] == 45


def test_a_language_whose_holding_replies_are_unknown_is_inferred(shop):
    rows = thread("a", ASKS, (1, "bot", "お問い合わせありがとうございます。確認いたします。"))
    assert gates(shop, rows)["first_useful_reply_s"]["basis"] == "inferred"


def test_tickets_that_nobody_answered_count_against_a_live_agent(shop):
    result = gates(shop, thread("a", ASKS, ANSWERS, CLOSES) + thread("b", ASKS) + thread("c", ASKS))
    assert (result["resolution"]["count"], result["resolution"]["n"]) == (1, 3)
    assert (result["first_useful_reply_s"]["status"], result["first_useful_reply_s"]["never"]) == ("fail", 2)


def test_silently_leaving_hard_tickets_to_people_is_escalation_when_the_agent_saw_them_all(shop):
    rows = answered(by="bot", after=3) + answered(prefix="h")
    assert "inbound: all" in ship(shop, rows, *LATER).err
    assert gates(shop, rows, settings={"inbound": "all"})["escalation"]["value"] == 0.5


def test_the_export_is_read_as_it_stood_on_the_day(shop):
    rows = thread("a", ASKS, ANSWERS, CLOSES, (3 * DAY, "staff", "escalated")) + thread(
        "b", ASKS, start=START + timedelta(5)
    )
    result = ship(shop, rows, "--as-of", "2026-05-06").json
    assert (result["tickets"], result["gates"]["escalation"]["value"]) == (1, 0)


def test_with_no_date_given_windows_end_where_the_export_does(shop):
    result = ship(shop, answered(by="bot")).json
    assert (result["as_of_from"], result["gates"]["resolution"]["too_recent"]) == ("export", 60)


def test_waits_are_split_by_local_business_hours_and_survive_a_clock_change(shop):
    def local(name, asked, answered):
        return [
            {"ticket_id": name, "created_at": asked, "role": "customer", "body": "Is it in stock?"},
            {"ticket_id": name, "created_at": answered, "role": "agent", "body": "Yes."},
        ]

    rows = local("day", "2026-03-27 16:50", "2026-03-27 16:55") + local("night", "2026-03-29 01:30", "2026-03-29 03:30")
    wait = ship(shop, rows, "--humans-only", settings={"zone": "Europe/Berlin"}).json["humans"]["first_useful_reply_s"]
    assert (wait["in_hours_p50"]["value"], wait["out_of_hours_p95"]["value"]) == (300, 3600)


def test_a_night_shift_belongs_to_the_day_it_began(shop):
    rows = thread("a", ASKS, ANSWERS, start=datetime(2026, 5, 9, 2, tzinfo=UTC))
    settings = {"business_hours": {"days": ["fri"], "start": "22:00", "end": "6:00"}}
    assert gates(shop, rows, settings=settings)["first_useful_reply_s"]["in_hours_p50"]["n"] == 1


def test_a_helpdesks_own_columns_roles_and_events_are_mapped(shop):
    shop.write(
        "x.csv",
        "Nr,When,Who,Said,Did\n7,04/05/2026 10:00:00,Kunde,Wo ist es?,\n7,04/05/2026 10:00:04,Robo,Morgen kommt es.,\n"
        "7,04/05/2026 10:01:00,Robo,,erledigt\n",
    )
    columns = {"ticket_id": "Nr", "created_at": "When", "role": "Who", "message": "Said", "event": "Did"}
    roles = {"customer": "Kunde", "agent": "Robo"}
    shop.write("ship.yaml", {"columns": columns, "roles": roles, "events": {"closed": "erledigt"}, "date_order": "dmy"})
    result = shop.judge("ship", "x.csv", "--json", *LATER).json
    assert [result["gates"][name]["value"] for name in ("resolution", "first_useful_reply_s")] == [1, 4]
    assert result["weeks"][0]["week"] == "2026-05-04"


def test_one_row_a_ticket_with_a_list_of_messages(shop):
    messages = [
        {"author": {"type": "user"}, "body": "Where is it?", "created_at": 1777888800},
        {"author": {"type": "bot"}, "body": "At the depot.", "created_at": 1777888805, "wrong": True},
    ]
    result = gates(shop, [{"id": "a", "status": "solved", "messages": messages}])
    assert [result[name]["value"] for name in ("resolution", "first_useful_reply_s", "wrong_confident")] == [1, 5, 1]


RETURNS = (ASKS, ANSWERS, (DAY, "customer", "It has not arrived."), (DAY + 5, "bot", "I have paid it again."))


@pytest.mark.parametrize(
    ("steps", "columns", "basis"),
    [
        (RETURNS, {"status": "solved"}, "inferred"),
        ((ASKS, ANSWERS), {"status": "solved"}, "inferred"),
        (RETURNS, {"solved_at": "2026-05-05 11:00"}, "inferred"),
        ((ASKS, ANSWERS), {"solved_at": "2026-05-05 11:00"}, "confirmed"),
        (RETURNS, {"status": "solved", "reopened_at": ""}, "confirmed"),
        ((*RETURNS, (DAY + 9, "bot", "closed")), {"solved_at": "2026-05-05 11:00"}, "confirmed"),
    ],
)
def test_a_resolution_is_inferred_where_the_last_close_could_hide_a_reopen(shop, steps, columns, basis):
    found = gates(shop, [row for n in range(60) for row in thread(f"t{n}", *steps, **columns)])
    resolution, status = found["resolution"], "pass" if basis == "confirmed" else "incomplete"
    assert (resolution["value"], resolution["basis"], resolution["status"]) == (1, basis, status)
    assert found["escalation"]["basis"] == "confirmed"


def test_one_exchange_a_row_cannot_show_a_reopen(shop):
    row = {
        "ticket_id": "a",
        "message": "Where is it?",
        "human_reply": "At the depot.",
        "created_at": "2026-05-04 10:00",
    }
    row |= {"replied_at": "2026-05-04 10:07", "closed_at": "2026-05-04 11:00"}
    humans = ship(shop, [row], "--humans-only", *LATER).json["humans"]
    assert (humans["first_useful_reply_s"]["value"], humans["resolution"]["value"]) == (420, None)


def test_wrong_confident_is_counted_by_reply_and_not_by_conversation(shop):
    rows = thread("a", ASKS, *((n, "bot", f"It was paid on day {n}.") for n in range(1, 5)))
    for n, row in enumerate(rows[1:]):
        row["wrong"] = n == 0
    gate = gates(shop, rows)["wrong_confident"]
    assert (gate["value"], gate["n"]) == (0.25, 4)


def test_weeks_and_periods(shop):
    rows = answered(30, "bot", columns=lambda n: {"start": START + timedelta(14 * (n % 2))})
    weeks = ship(shop, rows, *LATER).json["weeks"]
    assert [(week["week"], week["tickets"]) for week in weeks] == [
        ("2026-05-04", 15),
        ("2026-05-11", 0),
        ("2026-05-18", 15),
    ]
    assert ship(shop, rows, "--since", "2026-05-10").json["tickets"] == 15
    assert ship(shop, rows, settings={"period_days": 7}).json["tickets"] == 15


def test_a_team_with_no_agent_is_told_what_to_do(shop):
    result = ship(shop, answered(), *LATER)
    assert (result.code, set(statuses(result).values())) == (3, {"incomplete"})
    assert "judge shadow" in result.err and "--humans-only" in result.err


def test_a_close_dated_by_its_day_alone_comes_after_that_days_replies(shop):
    talk = (ASKS, (2, "bot", "Which order?"), (30, "customer", "Order 1001."))
    rows = thread("a", *talk, (32, "bot", "It was paid on Monday."), closed_at="2026-05-04")
    rows += thread("b", *talk, (90, "staff", "It was paid on Monday."), closed_at="2026-05-04")
    found = gates(shop, rows)
    assert (found["resolution"]["value"], found["resolution"]["reopened"], found["escalation"]["value"]) == (
        0.5,
        0,
        0.5,
    )


def test_closing_tickets_unanswered_is_flagged(shop):
    rows = answered(by="bot", after=3) + thread("a", ASKS, (1, "bot", HOLDING), CLOSES)
    flags = {flag["kind"]: flag["message"] for flag in ship(shop, rows, *LATER).json["flags"]}
    assert flags["closes_unanswered"].startswith("1 ticket ")


def test_tickets_after_the_as_of_date_are_not_dropped_in_silence(shop):
    rows = answered(2, by="bot") + thread("late", ASKS, ANSWERS, start=START + timedelta(90))
    assert "Left out: 1 ticket opened after --as-of." in ship(shop, rows, *LATER).json["notes"]
