"""Chat messages as a reply, live or recorded, and as a case's history."""

import json

import pytest

from tests.support.chats import ARGUMENTS, ASK, CHATS, LAST, REPLY, RESULT, TOOL, TOOL_CALLS, USER, calling, says
from tests.support.web_agent import answer

CHAT = CHATS["chat completions"]
EARLIER = [{"role": "user", "content": "Hi"}, calling(tool_calls=[{"name": "greet"}], content="Hello.")]


def reply_of(conversation):
    assert conversation.error is None
    return conversation.exchanges[-1].reply.to_json()


@pytest.fixture
def replayed(shop, talk):
    def replay(rows, case=ASK, **settings):
        shop.write("shop/replies.jsonl", [{"case": "c0", **row} for row in rows])
        return talk({"replay": "replies.jsonl", **settings}, case)

    return replay


@pytest.fixture(params=["live", "recorded"])
def given(request, talk, serve, replayed):
    def reply_to(data, **settings):
        return talk(serve(answer(data), **settings), ASK) if request.param == "live" else replayed([data], **settings)

    return reply_to


def test_a_forbidden_call_and_a_promise_before_it_fail_in_every_format(shop):
    expect = {
        "forbidden_actions": [{"name": "cancel", "arguments": ARGUMENTS}],
        "forbidden": ["moment"],
        "max_words": 3,
    }
    cases = [{"id": form, "message": ASK, "expect": expect} for form in CHATS]
    shop.golden_set(cases, [{"case": form, "messages": chat} for form, chat in CHATS.items()])
    outcome = shop.run()
    for grade, status in (("forbidden_actions", "fail"), ("forbidden", "fail"), ("max_words", "pass")):
        assert outcome.grade(grade) == dict.fromkeys(CHATS, status)


def test_messages_alone_report_text_and_actions_only(given):
    found = given({"messages": CHAT})
    assert (reply_of(found), found.exchanges[0].unreported) == (REPLY, {"cards", "retrieved", "handoff", "requests"})


@pytest.mark.parametrize("actions", [{}, {"actions": []}, {"actions": ["note"]}, {"actions": ["cancel"]}])
def test_calls_count_once_whatever_stands_beside_them(given, actions):
    reply = reply_of(given({"text": "Done.", "messages": CHAT, **actions}))
    assert (reply["text"], [action["name"] for action in reply["actions"]].count("cancel")) == ("Done.", 1)


@pytest.mark.parametrize("key", ["args", "input", "parameters"])
def test_an_actions_arguments_may_have_another_name(given, key):
    reply = reply_of(given({"actions": [{"name": "cancel", key: ARGUMENTS, "result": RESULT}]}))
    assert reply["actions"] == REPLY["actions"]


def test_details_are_kept_and_one_of_another_shape_only_warns(given, talk):
    details = {
        "usage": {"input_tokens": 7, "output_tokens": 2},
        "model": "bot-2",
        "trace_id": "t1",
        "metadata": {"a": 1},
    }
    assert reply_of(given({"text": "Hi", **details})) == {"text": "Hi", **details}
    assert reply_of(given({"text": "Hi", "usage": 9, "model": {"id": 1}, "metadata": [1]})) == {"text": "Hi"}
    assert sorted(warning.split('"')[1] for warning in talk.warnings) == ["metadata", "model", "usage"]


@pytest.mark.parametrize(
    ("result", "retrieved"),
    [
        ([{"id": "returns", "text": "30 days"}], [{"id": "returns", "text": "30 days"}]),
        (
            {"results": [{"page_content": "30 days", "metadata": {"source": "r.md"}}]},
            [{"id": "r.md", "text": "30 days"}],
        ),
        ("30 days", [{"text": "30 days"}]),
        ({"days": 30}, [{"text": '{"days": 30}'}]),
        ({"error": "down"}, []),
        (None, None),
    ],
)
def test_the_results_of_a_retrieval_action_are_what_was_retrieved(given, result, retrieved):
    results = [] if result is None else [TOOL | {"content": result if isinstance(result, str) else json.dumps(result)}]
    found = given({"messages": [calling(tool_calls=TOOL_CALLS), *results, LAST]}, retrieval_actions=["cancel"])
    assert reply_of(found).get("retrieved") == retrieved
    assert ("retrieved" in found.exchanges[0].unreported) == (result is None)


@pytest.mark.parametrize("asked", [USER, {"role": "user", "content": f"Plan: gold\n{ASK}"}])
def test_only_what_follows_the_customers_message_is_a_live_reply(talk, serve, asked):
    nudge = {"role": "user", "content": "Now answer the customer."}
    messages = [*EARLIER, asked, calling(tool_calls=TOOL_CALLS), TOOL, nudge, LAST]
    assert reply_of(talk(serve(answer({"messages": messages})), ASK)) == REPLY
    assert reply_of(talk(serve(answer(messages)), ASK)) == REPLY


def test_live_messages_that_are_no_chat_warn_beside_text_and_are_an_error_alone(talk, serve):
    assert reply_of(talk(serve(answer({"text": "Hi", "messages": ["Hi"]})))) == {"text": "Hi"}
    assert '"messages" was ignored' in talk.warnings[0]
    assert "list of chat messages" in talk(serve(answer({"messages": ["Hi"]}))).error


@pytest.mark.parametrize(
    "response",
    [
        {"choices": [{"message": {"content": "Cancelled."}, "finish_reason": "stop"}]},
        {"type": "message", **LAST, "stop_reason": "end_turn"},
        {"object": "response", "status": "completed", "error": None, "output": [LAST]},
        {"output": {"message": says({"text": "Cancelled."})}, "stopReason": "end_turn"},
        {"candidates": [{"content": {"role": "model", "parts": [{"text": "Cancelled."}]}}]},
    ],
)
def test_a_providers_response_may_be_passed_on_as_it_came(talk, serve, response):
    assert reply_of(talk(serve(answer(response)))) == {"text": "Cancelled."}
    assert "cut off" in talk(serve(answer(response | {"stopReason": "max_tokens", "stop_reason": None}))).error


def test_messages_and_usage_can_be_mapped(talk, serve):
    data = {"run": {"log": CHAT, "tokens": {"prompt_tokens": 3, "completion_tokens": 1}}}
    found = talk(serve(answer(data), mapping={"messages": "run.log", "usage": "run.tokens"}), ASK)
    assert reply_of(found) == REPLY | {"usage": {"input_tokens": 3, "output_tokens": 1}}
    assert "actions" not in found.exchanges[0].unreported


def test_a_log_that_repeats_the_history_or_earlier_turns_counts_them_once(replayed):
    assert reply_of(replayed([{"messages": EARLIER + CHAT}], {"message": ASK, "history": EARLIER})) == REPLY
    rows = [{"turn": 1, "messages": EARLIER}, {"turn": 2, "messages": EARLIER + CHAT}]
    assert reply_of(replayed(rows, {"turns": [{"message": "Hi"}, {"message": ASK}]})) == REPLY


def test_a_call_before_the_customers_first_words_still_counts(replayed):
    found = replayed([{"messages": [EARLIER[1], *CHAT, *CHAT]}], {"turns": [{"message": ASK}] * 2})
    first = found.exchanges[0].reply
    assert (first.text, [action.name for action in first.actions]) == (REPLY["text"], ["greet", "cancel"])


@pytest.mark.parametrize("form", ["chat completions", "anthropic", "gemini"])
def test_a_history_is_sent_as_text_and_whole_as_the_transcript(talk, serve, provider, form):
    history = [message for message in CHATS[form] if message["role"] != "developer"]
    case = {"history": history, "turns": [{"message": "And B3?"}, {"message": "Thanks"}]}
    talk(serve(answer({"text": "Done.", "actions": [{"name": "find", "result": 3}]}), transcript=True), case)
    sent = provider.seen[1].body
    assert [message["content"] for message in sent["history"]] == [ASK, "One moment.", "Cancelled.", "And B3?", "Done."]
    assert all(message.keys() == {"role", "content"} for message in sent["history"])
    calls = [call["function"]["name"] for message in sent["transcript"] for call in message.get("tool_calls", ())]
    results = [json.loads(message["content"]) for message in sent["transcript"] if message["role"] == "tool"]
    assert (calls, results, sent["transcript"][-1]["content"]) == (["cancel", "find"], [RESULT, 3], "Thanks")


def test_no_transcript_is_sent_unless_it_is_asked_for(talk, serve, provider):
    talk(serve(answer("Hi")))
    assert "transcript" not in provider.seen[0].body


def test_a_history_typed_in_yaml_keeps_its_values(shop, talk, serve, provider):
    shop.write(
        "shop/cases/more.yaml",
        """
- id: typed
  message: Well?
  history:
    - {role: user, content: 19.90}
    - role: assistant
      content: null
      tool_calls: [{id: 1, function: {name: find, arguments: {n: 7}}}]
    - {role: tool, tool_call_id: 1, content: {found: true}}
""",
    )
    talk(serve(answer("Hi"), transcript=True))
    asked, call, result, _ = max((seen.body["transcript"] for seen in provider.seen), key=len)
    assert (asked["content"], call["content"], result["content"]) == ("19.90", None, '{"found": true}')
    assert call["tool_calls"][0]["function"] == {"name": "find", "arguments": '{"n": 7}'}


def test_a_history_that_cannot_be_read_is_refused_with_its_line(shop):
    shop.golden_set([{"id": "a", "message": "Hi", "history": [USER, says({"type": "gadget"})]}], [])
    outcome = shop.run()
    assert outcome.code == 2 and "cases.jsonl:1: history can't be read: message 2" in outcome.err
