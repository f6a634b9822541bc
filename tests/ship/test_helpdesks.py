import csv
import io
import json
import zipfile
from datetime import timedelta

import pytest

from judge.formats.helpdesks.bodies import message_text
from tests.support import helpdesks as made
from tests.support.helpdesks import ANSWER, BOT, NOTE, STAFF, change, story, zendesk_audit
from tests.support.tickets import LATER, answered, ship

ALL = range(1, 21)
NAMED = {"roles": {"agent": [BOT]}}


def every(make):
    return [one for n in ALL for one in make(n)]


def lines(records):
    return "".join(json.dumps(record) + "\n" for record in records)


def table(records):
    text = io.StringIO()
    writer = csv.DictWriter(text, list({key: None for record in records for key in record}))
    writer.writeheader()
    writer.writerows({k: json.dumps(v) if isinstance(v, dict) else v for k, v in one.items()} for one in records)
    return text.getvalue()


def zendesk_pages():
    audits = every(made.zendesk_audits)
    return {
        "tickets.json": {"tickets": [made.zendesk_ticket(n) for n in ALL], "next_page": None, "count": 20},
        "users.json": {"users": made.ZENDESK_USERS},
        "audits-2.json": {"audits": audits[:50], "meta": {"has_more": True}},
        "audits-1.json": {"audits": audits[40:], "meta": {"has_more": False}},
    }


def zendesk_comment_pages():
    return {f"c/{100 - n}.json": {"comments": made.zendesk_comments(n), "next_page": None} for n in ALL} | {
        "tickets.json": {"tickets": [made.zendesk_ticket(n) for n in ALL]},
        "metrics.json": {"ticket_metrics": [made.zendesk_metrics(n) for n in ALL]},
    }


def zendesk_tables():
    events = [audit | audit["events"][0] | {"events": None, "id": audit["id"]} for audit in every(made.zendesk_audits)]
    return {
        "tickets.csv": table([made.zendesk_ticket(n) for n in ALL]),
        "users.csv": table(made.ZENDESK_USERS),
        "comments.csv": table([one | {"ticket_id": n} for n in ALL for one in made.zendesk_comments(n)]),
        "audits.csv": table([one for one in events if one["type"] == "Change"]),
    }


def intercom(change=lambda conversation: None):
    conversations = [made.intercom_conversation(n) for n in ALL]
    for conversation in conversations:
        change(conversation)
    return {"page.json": {"type": "conversation.list", "conversations": conversations, "total_count": 20}}


EXPORTS = {
    "zendesk pages": zendesk_pages,
    "zendesk comments": zendesk_comment_pages,
    "zendesk tables": zendesk_tables,
    "zendesk export": lambda: {"export.json": lines(map(made.zendesk_line, ALL))},
    "intercom": intercom,
    "freshdesk": lambda: {"tickets.json": [made.freshdesk_ticket(n) for n in ALL]},
}


def save(shop, files, settings=NAMED):
    for name, content in files.items():
        shop.write(f"export/{name}", content if isinstance(content, str) else json.dumps(content))
    if settings:
        shop.write("ship.yaml", settings)


def shipped(shop, files, *flags, settings=NAMED):
    save(shop, files, settings)
    result = shop.judge("ship", "export", "--json", *LATER, *flags)
    assert result.code != 2, result.err
    return result.json


def numbers(result):
    return [result["gates"][name]["value"] for name in ("resolution", "escalation", "first_useful_reply_s")]


def noted(result, text):
    return any(text in note for note in result["notes"])


@pytest.mark.parametrize("export", EXPORTS)
def test_every_export_gives_the_same_numbers_and_cases(shop, export):
    result = shipped(shop, EXPORTS[export]())
    assert (numbers(result), result["gates"]["resolution"]["basis"]) == ([0.7, 0.2, 4], "confirmed")
    assert not noted(result, "missing") and not noted(result, "Not read")
    assert shop.judge("import", "tickets", "export", "--out", "cases", "--json").json["imported"] == 20
    cases = (shop.root / "cases/cases.yaml").read_text()
    assert ANSWER in cases and NOTE not in cases and "<p>" not in cases


def test_a_zip_and_files_in_any_order_are_read_alike(shop):
    files = zendesk_tables() | zendesk_pages()
    save(shop, files)
    with zipfile.ZipFile(shop.root / "export.zip", "w") as archive:
        for name in files:
            archive.write(shop.root / "export" / name, f"inside/{name}")
        archive.writestr("__MACOSX/._tickets.json", b"\0\5")
    for paths in (["export.zip"], [f"export/{name}" for name in reversed(files)]):
        assert numbers(shop.judge("ship", *paths, "--json", *LATER).json) == [0.7, 0.2, 4]
    (shop.root / "cut.zip").write_bytes((shop.root / "export.zip").read_bytes()[:200])
    assert "cut.zip: This zip is damaged" in shop.judge("ship", "cut.zip").err


def test_plain_tables_are_joined_and_their_overlap_counts_once(shop):
    rows = answered(10, by="bot", after=2)
    result = shipped(shop, {"a.jsonl": lines(rows[:18]), "b.jsonl": lines(rows[12:])}, settings=None)
    assert result["tickets"] == 10 and noted(result, "Counted once: 6 rows")


def test_a_missing_page_is_reported_and_its_tickets_are_not_measured(shop):
    files = zendesk_pages()
    del files["audits-1.json"]
    files["tickets.json"]["count"] = 120
    result = shipped(shop, files)
    assert noted(result, "A page of audits is missing") and noted(result, "the files have 20 of 120")
    assert result["gates"]["first_useful_reply_s"]["missing"] == 9 and noted(result, "cut short for 9 tickets")


def test_a_truncated_list_of_parts_is_reported(shop):
    result = shipped(shop, intercom(lambda one: one["id"] == "2" and one["conversation_parts"].update(total_count=700)))
    assert noted(result, "cut short for 1 ticket (2)") and result["gates"]["escalation"]["missing"] == 1


def test_tickets_alone_have_no_wait_and_the_next_step_names_the_file(shop):
    result = shipped(shop, {"tickets.json": zendesk_pages()["tickets.json"]}, "--humans-only", settings=None)
    assert result["humans"]["first_useful_reply_s"]["basis"] == "missing"
    assert "/audits" in result["next_steps"]["first_useful_reply_s"]


def test_merged_spam_and_deleted_tickets_are_left_out_and_counted(shop):
    tickets = [made.freshdesk_ticket(n) for n in ALL]
    tickets[0]["spam"] = tickets[1]["deleted"] = True
    tickets[2]["conversations"][1]["body"] = "This ticket is closed and merged into ticket 9"
    result = shipped(shop, {"tickets.json": tickets})
    assert result["tickets"] == 17 and noted(result, "1 ticket deleted, 1 ticket marked as spam, 1 ticket merged")


def with_audits(*extra):
    files = zendesk_pages()
    files["audits-1.json"]["audits"] += [
        zendesk_audit(n, 50 + number, story(n)[0][0] + timedelta(seconds=after), by, *events)
        for number, (n, after, by, *events) in enumerate(extra)
    ]
    return files


def test_an_assignment_away_from_the_agent_is_a_handoff_and_routing_is_not(shop):
    routed = (3, 1, -1, change("group_id", None, "7"), change("assignee_id", None, str(BOT)))
    result = shipped(shop, with_audits((2, 30, BOT, change("assignee_id", str(BOT), str(STAFF))), routed))
    assert numbers(result) == [0.65, 0.25, 4]


def test_a_thank_you_that_reopens_a_ticket_and_a_trigger_that_acknowledges_it_change_nothing(shop):
    thanks = {"type": "Comment", "body": "Thanks!\n\nOn 4 May 2026, Shop wrote:\n> You can return it.", "public": True}
    automatic = {"type": "Comment", "body": "Adventure awaits at Fernway.", "public": True, "via": {"channel": "rule"}}
    files = with_audits((2, 5000, 10**6 + 2, thanks, change("status", "solved", "open")), (3, 1, STAFF, automatic))
    assert numbers(shipped(shop, files)) == [0.7, 0.2, 4]


def test_a_comment_that_was_made_private_later_is_not_copied(shop):
    save(shop, with_audits((5, 2000, STAFF, {"type": "CommentPrivacyChange", "comment_id": 503, "public": False})))
    shop.judge("import", "tickets", "export", "--out", "cases")
    assert (shop.root / "cases/cases.yaml").read_text().count("issued your label") == 3


def test_an_unnamed_bot_is_suggested_and_never_measured(shop):
    result = shipped(shop, zendesk_pages(), settings=None)
    assert numbers(result) == [None] * 3 and result["humans"]["resolution"]["basis"] == "inferred"
    assert noted(result, "999 Robo (20 replies, typically after 4 s)")
    assert result["next_steps"]["resolution"].endswith("roles: {agent: [999]}")


@pytest.mark.parametrize("name", ["robo", "Robo@shop.example"])
def test_the_agent_is_named_by_name_or_email_too(shop, name):
    assert numbers(shipped(shop, zendesk_pages(), settings={"roles": {"agent": name}})) == [0.7, 0.2, 4]


def test_a_role_that_matches_nobody_is_warned_of(shop):
    result = ship(shop, answered(by="bot"), settings={"roles": {"agent": "Robbo"}}).json
    assert noted(result, "names Robbo, who wrote nothing here") and numbers(result) == [None] * 3


def test_of_two_bots_the_ai_agent_is_ours(shop):
    def add_workflow(conversation):
        parts = conversation["conversation_parts"]["conversation_parts"]
        parts[0]["author"]["from_ai_agent"] = True
        by = {"type": "bot", "id": "1", "from_ai_agent": False}
        parts.insert(
            0, parts[0] | {"id": "w" + conversation["id"], "created_at": conversation["created_at"], "author": by}
        )

    assert numbers(shipped(shop, intercom(add_workflow), settings=None)) == [0.7, 0.2, 4]


def test_satisfaction_stands_beside_the_gates_on_the_scorecard_that_comes_unasked(shop):
    assert shipped(shop, intercom())["satisfaction"]["agent"]["value"] == 0.5
    result = shop.judge("ship", "export", *LATER)
    assert "Satisfied customers" in result.out and "Satisfied" in (shop.root / ".judge/scorecard.html").read_text()


def test_shadow_takes_the_same_files_and_never_shows_a_note(shop):
    shop.write("shop/agent.py", "def answer(request):\n    return {'text': 'You sent ' + str(request)}\n")
    shop.write("shop/set.yaml", {"agent": {"python": "agent.py:answer", "family": "none", "concurrency": 1}})
    save(shop, zendesk_pages(), {"roles": {"human": [BOT]}})
    assert shop.judge("shadow", "export", "--set", "shop", "--json").json["tickets"]["drafted"] == 20
    assert not any(NOTE in path.read_text() for path in (shop.root / ".judge").rglob("*.json*"))


@pytest.mark.parametrize("where", [0, 3])
@pytest.mark.parametrize("status", [{"status": None}, {"status": ""}, {}, {"status": "Resolved"}])
def test_a_freshdesk_ticket_is_known_without_a_code_for_its_status(shop, where, status):
    tickets = [made.freshdesk_ticket(n) for n in ALL]
    del tickets[where]["status"]
    tickets[where] |= status
    assert numbers(shipped(shop, {"tickets.json": tickets})) == [0.7, 0.2, 4]


@pytest.mark.parametrize(("make", "dates"), [(made.freshdesk_ticket, "stats"), (made.zendesk_line, "metric_set")])
def test_a_ticket_with_no_status_and_no_closing_date_is_named_and_not_resolved(shop, make, dates):
    tickets = [make(n) | ({"status": None, dates: None} if n == 2 else {}) for n in ALL]
    result = shipped(shop, {"tickets.json": tickets})
    assert numbers(result)[0] == 0.65 and noted(result, "for lack of a status or a closing date: 1 ticket (2)")


@pytest.mark.parametrize(("make", "dates"), [(made.freshdesk_ticket, "stats"), (made.zendesk_line, "metric_set")])
def test_resolution_is_undecided_when_no_ticket_has_a_status(shop, make, dates):
    result = shipped(shop, {"tickets.json": [make(n) | {"status": None, dates: None} for n in ALL]})
    gate = result["gates"]["resolution"]
    assert noted(result, "shows no close") and (gate["status"], gate["missing"]) == ("incomplete", 16)
    assert gate["value"] is None


@pytest.mark.parametrize("line", [1, 2])
def test_a_bare_ticket_with_no_status_is_refused_for_that(shop, line):
    tickets = [{"id": n, "requester_id": 7, "status": None if n == line else 4} for n in (1, 2)]
    save(shop, {"tickets.json": lines(tickets)})
    result = shop.judge("ship", "export")
    assert result.code == 2 and f"tickets.json:{line}: This ticket has no status" in result.err


def test_two_helpdesks_are_refused_with_a_record_of_each(shop):
    save(shop, {"a.json": [made.freshdesk_ticket(1)], "b.json": [made.zendesk_ticket(2)]})
    result = shop.judge("ship", "export")
    assert result.code == 2 and "b.json:1: This is from Zendesk, and export/a.json:1 is from Freshdesk" in result.err


def test_a_bad_record_is_told_with_its_line(shop):
    save(shop, {"export.json": lines([made.zendesk_line(1), made.zendesk_line(2) | {"created_at": "soon"}])})
    result = shop.judge("ship", "export")
    assert result.code == 2 and "export/export.json:2" in result.err and '"soon"' in result.err


@pytest.mark.parametrize(
    ("body", "text"),
    [
        ("<p>Hi,</p><p>It&#39;s <b>$5</b>.<br>Bye</p><style>p {}</style>", "Hi,\nIt's $5.\nBye"),
        ('<p>See <a href="https://shop.example/a">this</a></p>', "See this (https://shop.example/a)"),
        ('<div>No.</div><div class="signature"><p>Kim</p></div><div class="gmail_quote"><p>Is it?</p></div>', "No."),
        ("No.\r\n\r\nFrom: Sam\r\nSent: Monday\r\nIs it?", "No."),
        ("On 4 May, Sam wrote:\n> Is it?\nNo.\n-- \nKim", "No."),
        ("Sizes < 5 and > 2 fit.", "Sizes < 5 and > 2 fit."),
    ],
)
def test_a_body_is_its_authors_own_words(body, text):
    assert message_text(body) == text


@pytest.mark.parametrize("content", ["<html>Too many requests</html>", 'HTTP/2 200\n\n{"audits": []}'])
def test_a_page_that_is_not_json_stops_the_reading(shop, content):
    save(shop, zendesk_pages() | {"audits-3.json": content})
    result = shop.judge("ship", "export")
    assert result.code == 2 and "export/audits-3.json:1: This is not JSON" in result.err


def test_an_empty_file_and_other_json_are_named(shop):
    result = shipped(shop, zendesk_pages() | {"audits-3.json": "", "totals.json": [1, 2]})
    assert noted(result, "Empty, as after a failed download: export/audits-3.json")
    assert noted(result, "not part of a Zendesk export: export/totals.json") and numbers(result) == [0.7, 0.2, 4]


def test_audits_with_no_tickets_ask_for_them(shop):
    save(shop, zendesk_pages() | {"tickets.json": ""})
    result = shop.judge("ship", "export")
    assert result.code == 2 and "No file lists the tickets" in result.err


def test_events_in_a_table_may_be_capitalised(shop):
    files = zendesk_tables()
    files["audits.csv"] = files["audits.csv"].replace("status", "Status").replace("solved", "Solved")
    result = shipped(shop, files)
    assert (numbers(result), result["gates"]["resolution"]["reopened"]) == ([0.7, 0.2, 4], 2)


@pytest.mark.parametrize(("column", "when_public"), [("is_public", True), ("private", False), ("internal", False)])
def test_notes_stay_private_under_another_columns_name(shop, column, when_public):
    rows = [one | {"ticket_id": n} for n in ALL for one in made.zendesk_comments(n)]
    for row in rows:
        row[column] = row.pop("public") == when_public
    assert numbers(shipped(shop, zendesk_tables() | {"comments.csv": table(rows)})) == [0.7, 0.2, 4]
    report = shop.judge("import", "tickets", "export", "--out", "cases", "--json").json
    assert NOTE not in (shop.root / "cases/cases.yaml").read_text() and "of 20 tickets" in str(report["warnings"])


def test_comments_that_dont_say_which_are_private_get_a_warning(shop):
    files = zendesk_tables()
    files["comments.csv"] = files["comments.csv"].replace("public", "seen")
    assert noted(shipped(shop, files), 'comments.csv has no column "public"')
