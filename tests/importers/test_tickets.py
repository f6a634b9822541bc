import json

import pytest

from tests.support.importing import imported, refused, replies

SAID = [("customer", "Where is it?"), ("agent", "Which order?"), ("customer", "Order 1001"), ("agent", "In Lyon.")]
TURNS = [
    {"message": "Where is it?", "expect": {"answer": "Which order?"}},
    {"message": "Order 1001", "expect": {"answer": "In Lyon."}},
]
LAYOUTS = {
    "shuffled.csv": "Ticket ID,Author Type,Body,Created At,Public\n"
    "7,Agent,In Lyon.,13/04/2026 09:00,yes\n7,End-user,Where is it?,03/04/2026 09:00,yes\n"
    "7,Agent,Looks like fraud,03/04/2026 09:01,no\n7,Agent,Which order?,03/04/2026 09:05,yes\n"
    "7,End-user,Order 1001,04/04/2026 08:00,yes\n",
    "inbound.jsonl": [{"thread_id": 7, "inbound": role == "customer", "text": text} for role, text in SAID],
    "nested.jsonl": [{"id": 7, "messages": [{"author": {"type": role}, "body": text} for role, text in SAID]}],
    "by-author.json": json.dumps(
        {"tickets": [{"id": 7, "requester_id": "customer", "comments": [{"author_id": a, "body": b} for a, b in SAID]}]}
    ),
    "transcript.csv": 'id,transcript\n7,"'
    + "\n".join(f"[09:00] {role.title()}: {text}" for role, text in SAID)
    + '"\n',
}


@pytest.mark.parametrize("name", LAYOUTS)
def test_every_layout_of_a_conversation_gives_the_same_case(shop, name):
    assert imported(shop, "tickets", shop.write(name, LAYOUTS[name]))[1] == [{"id": "7", "turns": TURNS}]


def test_flags_name_an_exports_own_columns_and_roles(shop):
    rows = "".join(f"7;{'Kunde' if role == 'customer' else 'Team B'};{text};Post\n" for role, text in SAID)
    shop.write("t.csv", "Vorgang;Von;Inhalt;Gruppe\n" + rows)
    flags = ("--ticket", "Vorgang", "--role", "Von", "--message", "Inhalt", "--tag", "Gruppe")
    assert 't.csv:2: Von is "Kunde"' in refused(shop, "tickets", "t.csv", *flags)
    _, cases = imported(shop, "tickets", "t.csv", *flags, "--customer-role", "kunde")
    assert cases == [{"id": "7", "turns": TURNS, "tags": {"gruppe": "Post"}}]


def test_ambiguous_dates_need_their_order_since_they_sort_the_messages(shop):
    shop.write("t.csv", "id,role,text,date\n7,user,One,03/04/2026\n7,user,Two,04/03/2026\n")
    assert "--date-order" in refused(shop, "tickets", "t.csv")
    assert imported(shop, "tickets", "t.csv", "--date-order", "dmy")[1][0]["message"] == "Two\n\nOne"


def test_personal_data_is_replaced_the_same_way_everywhere(shop):
    rows = [
        {
            "id": "ada@example.org",
            "subject": "From ada@example.org",
            "message": "Ada@Example.org, call +44 7700 900123. Card 4111 1111 1111 1111, order 1001 of 2026-03-04.",
            "human_reply": "We paid GB82 WEST 1234 5698 7654 32 and rang 07700 900123.",
            "agent_reply": "Is 4111111111111111 yours?",
            "topic": "ada@example.org",
        },
        {"id": "b", "message": "bo@example.org and ada@example.org: 5550142 or 555 0142", "phone": "555-0142"},
    ]
    report, (first, second) = imported(shop, "tickets", shop.write("t.jsonl", rows))
    assert first["message"] == "[EMAIL_1], call [PHONE_1]. Card [CARD_1], order 1001 of 2026-03-04."
    assert first["expect"] == {"answer": "We paid [BANK_1] and rang [PHONE_1]."}
    assert second["message"] == "[EMAIL_2] and [EMAIL_1]: [PHONE_2] or [PHONE_2]"
    assert replies(shop)[0]["text"] == "Is [CARD_1] yours?"
    assert not [path for path in (shop.root / "shop").iterdir() if "example.org" in path.read_text("utf-8").lower()]
    assert report["replaced"] == {"email": 2, "phone": 2, "card": 1, "bank": 1}
    assert any("Names, postal addresses" in warning for warning in report["warnings"])


def test_a_ticket_with_no_word_from_the_customer_is_listed(shop):
    report, cases = imported(shop, "tickets", shop.write("t.csv", "id,description,reply\n1,Hi,Hello\n2,,Anyone?\n"))
    assert (cases, [item["row"] for item in report["skipped"]]) == (
        [{"id": "1", "message": "Hi", "expect": {"answer": "Hello"}}],
        [3],
    )


def test_columns_that_were_not_copied_are_named(shop):
    report, _ = imported(shop, "tickets", shop.write("t.csv", "id,message,Antwort\n1,Hi,Hello\n"))
    assert "Columns not copied: Antwort." in report["warnings"][0]
