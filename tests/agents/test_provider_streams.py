"""An HTTP agent that passes on its provider's stream."""

import pytest

from tests.support.chats import ARGUMENT_TEXT, ARGUMENTS, FUNCTION, says, text
from tests.support.web_agent import DONE, chunk, stream

HEAD, TAIL = ARGUMENT_TEXT[:5], ARGUMENT_TEXT[5:]


def block(index, start, *deltas):
    yield {"type": "content_block_start", "index": index, "content_block": start}
    yield from ({"type": "content_block_delta", "index": index, "delta": delta} for delta in deltas)


def anthropic(stop="end_turn"):
    call = {"type": "tool_use", "id": "k", "name": "cancel", "input": {}}
    return [
        {"type": "message_start", "message": {"role": "assistant", "content": []}},
        *block(0, {"type": "thinking", "thinking": ""}, {"type": "thinking_delta", "thinking": "Private."}),
        *block(1, text(""), text("One ", "text_delta"), text("moment.", "text_delta")),
        *block(2, call, *({"type": "input_json_delta", "partial_json": piece} for piece in (HEAD, TAIL))),
        {"type": "message_delta", "delta": {"stop_reason": stop}},
        {"type": "message_stop"},
    ]


def responses(last):
    call = {"type": "function_call", "call_id": "k", **FUNCTION}
    return [
        {"type": "response.reasoning_text.delta", "delta": "Private."},
        {"type": "response.reasoning_text.done", "text": "Private."},
        {"type": "response.output_text.delta", "delta": "One moment."},
        {"type": "response.output_text.done", "text": "One moment."},
        {"type": "response.output_item.added", "output_index": 2, "item": call | {"arguments": ""}},
        {"type": "response.function_call_arguments.delta", "output_index": 2, "delta": HEAD},
        {"type": "response.output_item.done", "output_index": 2, "item": call},
        last,
    ]


def gemini(stop):
    parts = [{"text": "Private.", "thought": True}, {"text": "One moment."}]
    call = {"content": {"parts": [{"functionCall": {"name": "cancel", "args": ARGUMENTS}}]}, "finishReason": stop}
    return [*({"candidates": [{"content": {"parts": [part]}}]} for part in parts), {"candidates": [call]}]


def converse(stop):
    def delta(index, **keys):
        return {"contentBlockDelta": {"contentBlockIndex": index, "delta": keys}}

    return [
        delta(0, reasoningContent={"text": "Private."}),
        delta(1, text="One moment."),
        {"contentBlockStart": {"contentBlockIndex": 2, "start": {"toolUse": {"toolUseId": "k", "name": "cancel"}}}},
        *(delta(2, toolUse={"input": piece}) for piece in (HEAD, TAIL)),
        {"messageStop": {"stopReason": stop}},
    ]


def vercel(stop):
    return [
        {"type": "reasoning-delta", "id": "r", "delta": "Private."},
        {"type": "text-delta", "id": "t", "delta": "One moment."},
        {"type": "tool-input-available", "toolCallId": "k", "toolName": "cancel", "input": ARGUMENTS},
        {"type": "finish", "finishReason": stop},
        DONE,
    ]


def chat(stop):
    pieces = [{"name": "cancel", "arguments": HEAD}, {"arguments": TAIL}]
    said = [chunk(reasoning_content="Private."), chunk(content="One moment.")]
    return [*said, *(chunk(function_call=piece) for piece in pieces), chunk(stop)]


OUTPUT = [
    {"type": "message", **says(text("One moment.", "output_text"))},
    {"type": "function_call", "call_id": "k", **FUNCTION},
]
CUT = {"type": "response.incomplete", "response": {"incomplete_details": {"reason": "max_output_tokens"}}}
WHOLE_AND_CUT = {
    "anthropic": (anthropic("tool_use"), anthropic("max_tokens")),
    "responses": (responses({"type": "response.completed", "response": {}}), responses(CUT)),
    "responses with output": (responses({"type": "response.completed", "response": {"output": OUTPUT}}), [CUT]),
    "gemini": (gemini("STOP"), gemini("MAX_TOKENS")),
    "converse": (converse("tool_use"), converse("max_tokens")),
    "vercel": (vercel("stop"), vercel("length")),
    "chat": (chat("function_call"), chat("length")),
}


@pytest.mark.parametrize("form", WHOLE_AND_CUT)
def test_a_providers_stream_needs_no_mapping(talk, serve, form):
    found = talk(serve(stream(*WHOLE_AND_CUT[form][0])))
    assert found.error is None and found.exchanges[0].first_text_ms is not None
    actions = [{"name": "cancel", "arguments": ARGUMENTS}]
    assert found.exchanges[0].reply.to_json() == {"text": "One moment.", "actions": actions, "action_places": [1]}
    assert talk.warnings == []


@pytest.mark.parametrize("settings", [{}, {"mapping": {"text": "delta"}}, {"stream_end": "close"}])
@pytest.mark.parametrize("form", WHOLE_AND_CUT)
def test_a_stop_at_the_token_limit_is_an_error(talk, serve, form, settings):
    assert "limit of output tokens" in talk(serve(stream(*WHOLE_AND_CUT[form][1]), **settings)).error


@pytest.mark.parametrize("form", WHOLE_AND_CUT)
def test_a_stream_with_no_ending_is_cut(talk, serve, form):
    assert "cut after 2 events" in talk(serve(stream(*WHOLE_AND_CUT[form][0][:2]))).error


def test_a_failed_response_is_an_error(talk, serve):
    assert "ended in an error" in talk(serve(stream(*responses({"type": "response.failed", "response": {}})))).error


def test_a_mapping_picks_neither_reasoning_nor_arguments_and_loses_no_call(talk, serve):
    reply = talk(serve(stream(*WHOLE_AND_CUT["responses"][0]), mapping={"text": "delta"})).exchanges[0].reply
    assert (reply.text, [action.name for action in reply.actions]) == ("One moment.", ["cancel"])


def test_the_step_after_a_tool_call_is_read_too(talk, serve):
    reply = talk(serve(stream(*anthropic("tool_use"), *anthropic()))).exchanges[0].reply
    assert (reply.text, len(reply.actions)) == ("One moment.\n\nOne moment.", 2)
    assert "cut" in talk(serve(stream(*anthropic("tool_use"), *anthropic()[:5]))).error


def test_parallel_calls_with_one_index_and_no_ids_stay_apart(talk, serve):
    pieces = [("find", '{"id": 1}'), ("refund", '{"id"'), ("refund", ": 1}"), ("refund", '{"id": 2}')]
    chunks = [
        chunk(tool_calls=[{"index": 0, "function": {"name": name, "arguments": piece}}]) for name, piece in pieces
    ]
    reply = talk(serve(stream(*chunks, chunk("tool_calls")), protocol="openai")).exchanges[0].reply
    assert [(call.name, call.arguments["id"]) for call in reply.actions] == [("find", 1), ("refund", 1), ("refund", 2)]
