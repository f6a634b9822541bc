import json
from dataclasses import replace

import pytest

from judge.agents.replay import ReplayAgent, load_replies, reply_lines
from judge.core.agent_settings import ReplaySettings
from judge.core.case import Case
from judge.core.conversation import Conversation, Exchange
from judge.core.errors import InputError
from judge.core.reply import REPORTABLE, Handoff, Reply

ONE = Case(id="a", message="Hi")
TWO = Case(id="a", turns=[{"message": "One"}, {"message": "Two"}])
SIMULATED = Case(id="a", customer={"goal": "Get help"})


@pytest.fixture
def replay(shop, monkeypatch):
    monkeypatch.chdir(shop.root)

    def load(content, name="replies.jsonl", handoff_action="escalate"):
        settings = ReplaySettings(replay=name, handoff_action=handoff_action)
        return ReplayAgent(load_replies(shop.write(name, content), settings), {"a", "b", "007"})

    return load


def user(text):
    return {"role": "user", "content": text}


def assistant(text, *calls):
    made = [{"id": "same", "function": {"name": name, "arguments": arguments}} for name, arguments in calls]
    return {"role": "assistant", "content": text, "tool_calls": made or None}


def result(content):
    return {"role": "tool", "tool_call_id": "same", "content": content}


def test_recorded_latency_is_marked_and_none_is_made_up(replay):
    agent = replay([{"case": "a", "text": "Hi", "latency_ms": 900}, {"case": "a", "repeat": 1, "text": "Hi"}])
    found = [agent.recorded(ONE, repeat).exchanges[0] for repeat in (0, 1)]
    assert [(turn.latency_ms, turn.latency_recorded) for turn in found] == [(900, True), (None, False)]


def test_a_recording_answers_one_repeat_and_a_gap_is_that_cases_error(replay):
    agent = replay([{"case": "a", "text": "Hi"}])
    assert '"repeat": 1' in agent.recorded(ONE, 1).error
    assert agent.recorded(Case(id="b", message="Hi"), 0).error == "replies.jsonl has no reply for this case"
    short = agent.recorded(TWO, 0)
    assert (len(short.exchanges), short.error) == (1, "replies.jsonl has no reply for turn 2 of this case")


def test_every_bad_row_is_listed_with_its_line(replay):
    rows = [
        {"case": "a"},
        {"case": "a", "repeat": 0},
        {"text": "Whose?"},
        {"case": "b", "repeat": -1},
        {"case": "c", "cards": [1]},
        {"case": "d", "latency_ms": "soon"},
        {"case": "e", "messages": ["Hi"]},
        {"case": "f", "messages": {"role": "assistant"}},
        {"case": "g", "text": {"nested": 1}},
    ]
    with pytest.raises(InputError) as caught:
        replay("".join(json.dumps(row) + "\n" for row in rows) + '{"case": "h", "te')
    assert [problem.place.line for problem in caught.value.problems] == list(range(2, 11))
    assert "replies.jsonl:1" in caught.value.problems[0].message


def test_unknown_cases_and_foreign_keys_are_warned_of(replay):
    unknown, foreign = replay([{"case": "gone", "text": "Hi"}, {"case": "b", "output": "Hi"}]).warnings()
    assert unknown.endswith("not in the set: gone") and "Found: output" in foreign


@pytest.mark.parametrize(
    ("keys", "meant"), [(["card"], ["cards"]), (["tool_calls"], ["actions"]), (["card", "cards", "request_id"], [])]
)
def test_a_part_under_another_name_is_warned_of(replay, keys, meant):
    warnings = replay([{"case": "a", "text": "Hi"} | {key: [] for key in keys}]).warnings()
    assert [warning.split('"')[3] for warning in warnings] == meant


def test_a_spreadsheet_reads_like_json(replay):
    table = (
        "Replies of May;;;;;;;\n"
        "Case;Text;Cards;Retrieved;Handoff;Actions;Latency MS;Requests\n"
        '007;19.90;"[{""title"": ""Café""}]";"returns\nshipping";0;"{""name"": ""find""}";912,5;\n'
        "a;;;;billing;;;\n"
    )
    reply = {"cards": [{"title": "Café"}], "retrieved": ["returns", "shipping"], "actions": ["find"]}
    rows = [{"case": "007", "text": "19.90", **reply, "latency_ms": 912.5}, {"case": "a", "handoff": "billing"}]
    saved, clean = replay(table.encode("cp1252"), "replies.csv"), replay(rows)
    for case in (ONE, Case(id="007", message="Hi")):
        assert saved.recorded(case, 0) == clean.recorded(case, 0)
        assert clean.recorded(case, 0).is_whole


def test_what_the_agent_returned_may_stand_under_reply(replay):
    agent = replay([{"case": "a", "reply": "Hi"}, {"case": "a", "repeat": 1, "reply": {"text": "Hi"}}])
    found = [agent.recorded(ONE, repeat).exchanges[0] for repeat in (0, 1)]
    assert [(turn.reply.text, turn.unreported) for turn in found] == [("Hi", REPORTABLE), ("Hi", frozenset())]


TRANSCRIPT = [
    {"role": "system", "content": "Be nice."},
    user("One"),
    assistant(None, ("find", '{"id": 1}'), ("find", '{"id": 2')),
    result('{"status": "sent"}'),
    result("Error: bad id"),
    assistant([{"type": "text", "text": "It was sent."}]),
    user("Two"),
    assistant("One moment."),
    assistant(None, ("escalate", '{"summary": "Lost parcel"}')),
    result("Done"),
    user("Thanks"),
]


def test_a_transcript_gives_all_its_text_and_each_call_its_own_result(replay):
    exchange = replay([{"case": "a", "messages": TRANSCRIPT}]).recorded(ONE, 0).exchanges[0]
    assert exchange.reply.text == "It was sent.\n\nOne moment."
    assert exchange.reply.handoff == Handoff(summary="Lost parcel")
    assert [(action.arguments, action.result) for action in exchange.reply.actions] == [
        ({"id": 1}, {"status": "sent"}),
        ({"unparsed": '{"id": 2'}, "Error: bad id"),
        ({"summary": "Lost parcel"}, "Done"),
    ]
    assert exchange.unreported == {"cards", "retrieved", "requests"}


def test_a_transcript_reports_a_handoff_only_by_a_named_tool_and_more_only_by_its_row(replay):
    agent = replay([{"case": "a", "messages": TRANSCRIPT, "retrieved": []}], handoff_action=None)
    assert agent.recorded(ONE, 0).exchanges[0].unreported == {"cards", "handoff", "requests"}


@pytest.mark.parametrize("case", [TWO, SIMULATED])
@pytest.mark.parametrize("logged_history", [[], [user("Hello"), assistant("Yes?")]])
def test_a_transcript_is_split_for_a_case_of_several_turns(replay, case, logged_history):
    case = Case.model_validate(case.to_json() | {"history": [user("Hello")]})
    found = replay([{"case": "a", "messages": logged_history + TRANSCRIPT}]).recorded(case, 0)
    turns = [(turn.message, turn.reply.text, bool(turn.reply.handoff)) for turn in found.exchanges]
    assert turns == [("One", "It was sent.", False), ("Two", "One moment.", True)]


def test_a_transcript_of_another_length_than_the_script_is_an_error(replay):
    assert "where the case has 2" in replay([{"case": "a", "messages": TRANSCRIPT[:6]}]).recorded(TWO, 0).error


RICH = {
    "text": " 007 ",
    "cards": [{"price": 9.9, "sku": "12"}],
    "retrieved": [],
    "handoff": {},
    "requests": ["email"],
    "cost_usd": 0.002,
}
FIRST = Exchange("One", Reply.model_validate(RICH), 1.234, True, 0.5)
SECOND = Exchange("Two", Reply.model_validate({"actions": ["escalate"]}), unreported=frozenset({"cards"}))


@pytest.mark.parametrize(
    ("case", "conversation"),
    [
        (ONE, Conversation("a", 0, (replace(FIRST, message="Hi"),))),
        (ONE, Conversation("a", 2, (Exchange("Hi", Reply(), unreported=REPORTABLE),))),
        (ONE, Conversation("a", 0, error="the agent timed out", timed_out=True)),
        (TWO, Conversation("a", 0, (FIRST, SECOND))),
        (TWO, Conversation("a", 1, (FIRST,), error="turn 2: the agent raised KeyError")),
        (SIMULATED, Conversation("a", 0, (FIRST,))),
        (SIMULATED, Conversation("a", 0, (FIRST, SECOND), skipped="The budget is used up.")),
    ],
)
def test_exported_lines_replay_as_the_same_conversation(replay, case, conversation):
    agent = replay(reply_lines(conversation))
    assert (agent.recorded(case, conversation.repeat), agent.warnings()) == (conversation, [])


def test_a_reply_to_a_message_that_has_since_changed_is_not_graded(replay):
    agent = replay(reply_lines(Conversation("a", 0, (FIRST,))))
    assert "Record it again" in agent.recorded(ONE, 0).error


def test_a_sheet_reports_only_the_parts_that_have_a_column(shop):
    cases = [{"id": "a", "message": "Hi", "expect": {"cards": 0, "handoff": False}}]
    shop.golden_set(cases, agent={"replay": "replies.csv"})
    shop.write("shop/replies.csv", "case,text,handoff\na,Hello.,\n")
    outcome = shop.run()
    assert (outcome.grade("handoff"), outcome.grade("cards")) == ({"a": "pass"}, {"a": "error"})
