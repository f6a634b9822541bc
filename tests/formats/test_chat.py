import pytest
from hypothesis import given
from hypothesis import strategies as st

from judge.formats.chat import UnreadableChat, read_messages, reply_parts, split_turns
from judge.formats.chat.streams import StreamedAnswer
from tests.support.chats import ASK, CHATS, LAST, REPLY, TOOL, TOOL_CALLS, USER, calling, says, text


def reply(*messages):
    return reply_parts(read_messages(list(messages)))


@pytest.mark.parametrize("form", CHATS)
def test_every_format_gives_the_same_turns(form):
    _, turns = split_turns(read_messages(CHATS[form] * 2))
    assert [(turn.message, reply_parts(turn.messages)) for turn in turns] == [(ASK, REPLY)] * 2


@pytest.mark.parametrize(
    ("message", "named"),
    [
        (says({"type": "gadget", "name": "cancel"}), '"gadget"'),
        (says({"useGadget": {"name": "cancel"}}), '"useGadget"'),
        (says({"type": "tool_use", "input": {}}), "a tool call with no name"),
        (calling(function_calls=[{"name": "cancel"}]), '"function_calls"'),
        (calling(tool_calls='[{"name": "cancel"}]'), '"tool_calls" as text'),
        ({"role": "assistant", "utterance": "Hi"}, "no content"),
        ({"role": "planner", "content": "Hi"}, 'the unknown role "planner"'),
        ({"role": "user", "content": [{"gadgetResult": {}}]}, '"gadgetResult"'),
        ({"type": "item_reference", "id": "fc_1"}, "no known format"),
        (TOOL, "a tool call that is not in the messages"),
        (calling(stop_reason="max_tokens"), "cut off"),
        ({"type": "ai", "content": "Hi", "response_metadata": {"finish_reason": "length"}}, "cut off"),
    ],
)
def test_what_cannot_be_read_is_named(message, named):
    _, [turn] = split_turns(read_messages([USER, message, LAST]))
    reason = reply_parts(turn.messages)["unreadable"]["actions"]
    assert reason.startswith("message 2") and named in reason


def test_a_picture_hides_words_but_no_call_and_a_customers_leaves_its_kind():
    picture = {"type": "image_url", "image_url": {"url": "data:"}}
    assert reply(says(picture))["unreadable"].keys() == {"text"}
    _, [turn] = split_turns(read_messages([{"role": "user", "content": [text("See"), picture]}, LAST]))
    assert (turn.message.strip(), reply_parts(turn.messages)) == ("See [image]", {"text": "Cancelled.", "actions": []})


@pytest.mark.parametrize(
    "result",
    [
        {"role": "user", "content": [{"type": "tool_result", "tool_use_id": "k", "content": "No", "is_error": True}]},
        {
            "role": "user",
            "content": [{"toolResult": {"toolUseId": "k", "content": [{"text": "No"}], "status": "error"}}],
        },
        {"type": "tool", "tool_call_id": "k", "content": "No", "status": "error"},
        {"kind": "request", "parts": [{"part_kind": "retry-prompt", "tool_name": "cancel", "content": "No"}]},
        {
            "role": "tool",
            "content": [{"type": "tool-result", "toolCallId": "k", "output": {"type": "error-text", "value": "No"}}],
        },
    ],
)
def test_a_call_that_failed_has_an_error_as_its_result(result):
    assert reply(calling(tool_calls=TOOL_CALLS), result)["actions"][0]["result"] == {"error": "No"}


@pytest.mark.parametrize(
    ("call", "arguments"),
    [
        ({"args": {"n": 1}}, {"n": 1}),
        ({"input": '{"n": 1}'}, {"n": 1}),
        ({"arguments": ""}, {}),
        ({"input": "free text"}, {"input": "free text"}),
        ({"arguments": '{"n": 1'}, {"unparsed": '{"n": 1'}),
        ({"arguments": [1]}, {"unparsed": [1]}),
        ({"payload": {"n": 1}}, {"unparsed": {"payload": {"n": 1}}}),
    ],
)
def test_arguments_are_read_or_marked_as_unread(call, arguments):
    assert reply(calling(tool_calls=[{"name": "f", **call}]))["actions"] == [{"name": "f", "arguments": arguments}]


def test_results_find_their_calls_in_any_order_and_with_no_ids():
    calls = [{"functionCall": {"name": name}} for name in ("a", "b", "a")]
    results = [{"functionResponse": {"name": name, "response": n}} for n, name in enumerate(("b", "a", "a"), 1)]
    found = reply({"role": "model", "parts": calls}, {"role": "user", "parts": results})
    assert [action["result"] for action in found["actions"]] == [2, 1, 3]


def test_a_call_that_was_approved_counts_once():
    asked = {"type": "mcp_approval_request", "id": "q", "name": "f", "arguments": "{}", "caller": {"type": "direct"}}
    made = asked | {"type": "mcp_call", "id": "c", "approval_request_id": "q", "output": "ok"}
    found = reply(asked, {"type": "mcp_approval_response", "approve": True}, made)
    assert found == {"text": "", "actions": [{"name": "f", "arguments": {}, "result": "ok"}]}


def test_a_tool_that_the_provider_runs_is_an_action():
    code = [
        {"functionCall": {"name": "f"}},
        {"executableCode": {"code": "1"}},
        {"codeExecutionResult": {"output": "1"}},
    ]
    found = reply({"role": "model", "parts": code}, {"type": "web_search_call", "action": {"query": "visa"}})
    assert found["actions"][1:] == [
        {"name": "code_execution", "arguments": {"code": "1"}, "result": "1"},
        {"name": "web_search", "arguments": {"query": "visa"}},
    ]


def test_tokens_add_up_only_when_every_step_was_counted():
    counted = calling(usage={"input_tokens": 5, "cache_read_input_tokens": 20, "output_tokens": 2})
    assert reply(counted, counted)["usage"] == {"input_tokens": 50, "output_tokens": 4, "cached_tokens": 40}
    assert "usage" not in reply(counted, LAST)


def words_in(value):
    if isinstance(value, dict):
        return {word for key, item in value.items() for word in {key} | words_in(item)}
    return (
        set().union(*map(words_in, value)) if isinstance(value, list) else {value} if isinstance(value, str) else set()
    )


EVENT_WORDS = {"choices", "candidates", "delta", "index", "item", "response.completed", "content_block_start", "usage"}
WORDS = st.sampled_from(sorted(words_in(CHATS) | EVENT_WORDS))
JSON = st.recursive(
    st.none() | st.booleans() | st.integers(0, 2) | WORDS,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(WORDS, inner, max_size=3),
    max_leaves=6,
)


def damaged(value, draw):
    if isinstance(value, dict | list) and value and draw(st.integers(0, 4)):
        key = draw(st.sampled_from(list(value) if isinstance(value, dict) else range(len(value))))
        copy = value.copy()
        copy[key] = damaged(value[key], draw)
        return copy
    return draw(JSON)


@given(st.data())
def test_damaged_messages_are_read_or_refused_and_never_crash(data):
    for chat in list(CHATS.values())[data.draw(st.integers(0, 3)) :: 4]:
        items = damaged(chat, data.draw)
        streamed = StreamedAnswer()
        streamed.add(data.draw(JSON))
        try:
            assert isinstance(reply_parts(read_messages(items) + read_messages([streamed.message()]))["text"], str)
        except UnreadableChat as refusal:
            assert "chat messages" in str(refusal)
