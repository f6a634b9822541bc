import base64
import json
import random
from datetime import UTC, datetime

import pytest

from tests.support.importing import imported, refused, replies

START = 1_789_380_000
SYSTEM = {"role": "system", "content": "Ask first."}
CALL = {"id": "c1", "type": "function", "function": {"name": "cancel", "arguments": '{"id": 7}'}}


def user(text):
    return {"role": "user", "content": text}


def agent(text):
    return {"role": "assistant", "content": text}


CHAT = [
    *(user("Cancel 7"), agent("Sure?"), user("yes"), agent("One moment.") | {"tool_calls": [CALL]}),
    *({"role": "tool", "tool_call_id": "c1", "content": '{"ok": true}'}, agent("Sure?"), user("yes"), agent("Done.")),
]


def as_parts(message):
    if message["role"] == "tool":
        return {"role": "tool", "parts": [{"type": "tool_call_response", "id": "c1", "response": message["content"]}]}
    calls = [{"type": "tool_call", "id": call["id"], **call["function"]} for call in message.get("tool_calls", ())]
    return {"role": message["role"], "parts": [{"type": "text", "content": message["content"]}, *calls]}


def flat(prefix, value):
    if not isinstance(value, dict | list):
        return {prefix: value}
    pairs = value.items() if isinstance(value, dict) else enumerate(value)
    return {key: leaf for name, item in pairs for key, leaf in flat(f"{prefix}.{name}", item).items()}


COUNTS = {"gen_ai.operation.name": "chat", "gen_ai.usage.input_tokens": 10, "gen_ai.usage.output_tokens": 2}


def gen_ai(inputs, *outputs):
    sides = {"gen_ai.input.messages": inputs, "gen_ai.output.messages": outputs}
    return {"attributes": COUNTS | {key: json.dumps(list(map(as_parts, side))) for key, side in sides.items()}}


def flattened(inputs, output):
    return {"attributes": COUNTS | flat("gen_ai.prompt", inputs) | flat("gen_ai.completion", [output])}


def events(inputs, output):
    bodies = [(f"gen_ai.{one['role']}.message", one | {"id": one.get("tool_call_id")}) for one in inputs]
    return {"attributes": COUNTS, "logs": [*bodies, ("gen_ai.choice", {"index": 0, "message": output})]}


def open_inference(inputs, output):
    def wrapped(one):
        return {"message": one | {"tool_calls": [{"tool_call": call} for call in one.get("tool_calls", ())]}}

    counts = {"openinference.span.kind": "LLM", "llm.token_count.prompt": 10, "llm.token_count.completion": 2}
    messages = flat("llm.input_messages", list(map(wrapped, inputs))) | flat("llm.output_messages", [wrapped(output)])
    return {"attributes": counts | messages}


def span(trace, number, parent=None, seconds=1, **more):
    start = START + trace * 100 + number
    place = {"trace": trace, "id": trace * 100 + number, "parent": parent and trace * 100 + parent}
    return place | {"start": start, "end": start + seconds, "attributes": {}, "logs": [], "failed": False} | more


def root(trace, **attributes):
    return span(trace, 1, seconds=20, attributes={"session.id": "s1", **attributes})


def sdk_lines(spans):
    def when(seconds):
        return datetime.fromtimestamp(seconds, UTC).isoformat()

    for one in spans:
        ids = {"trace_id": f"0x{one['trace']:032x}", "span_id": f"0x{one['id']:016x}"}
        yield {
            "name": "step",
            "context": ids,
            "parent_id": one["parent"] and f"0x{one['parent']:016x}",
            "start_time": when(one["start"]),
            "end_time": when(one["end"]),
            "status": {"status_code": "ERROR" if one["failed"] else "UNSET"},
            "attributes": one["attributes"],
        }
        for number, (name, body) in enumerate(one["logs"]):
            yield ids | {"body": body, "event_name": name, "attributes": {}, "timestamp": when(START + number)}


def any_value(value):
    if isinstance(value, dict):
        return {"kvlistValue": {"values": [{"key": key, "value": any_value(item)} for key, item in value.items()]}}
    if isinstance(value, list):
        return {"arrayValue": {"values": list(map(any_value, value))}}
    return {} if value is None else {"intValue": str(value)} if isinstance(value, int) else {"stringValue": value}


def otlp(spell):
    def exports(spans):
        for one in spans:
            ids = {"traceId": spell(one["trace"].to_bytes(16)), "spanId": spell(one["id"].to_bytes(8))}
            written = ids | {
                "parentSpanId": spell(one["parent"].to_bytes(8)) if one["parent"] else "",
                "startTimeUnixNano": str(one["start"] * 10**9),
                "endTimeUnixNano": str(one["end"] * 10**9),
                "attributes": any_value(one["attributes"])["kvlistValue"]["values"],
            }
            yield {"resourceSpans": [{"scopeSpans": [{"spans": [written]}]}]}
            logs = [
                ids | {"eventName": name, "body": any_value(body), "timeUnixNano": str(number + 1)}
                for number, (name, body) in enumerate(one["logs"])
            ]
            yield {"resourceLogs": [{"scopeLogs": [{"logRecords": logs}]}]}

    return exports


EXPORTERS = {"sdk": sdk_lines, "hex": otlp(bytes.hex), "base64": otlp(lambda raw: base64.b64encode(raw).decode())}


def traced(convention, shown=lambda history: history):
    """CHAT as a trace a turn, in which each call is shown some of the history."""
    spans, trace = [], 0
    for number, message in enumerate(CHAT):
        if message["role"] == "user":
            trace += 1
            spans.append(root(trace))
        elif message["role"] == "assistant":
            spans.append(span(trace, number + 2, 1, **convention([SYSTEM, *shown(CHAT[:number])], message)))
    return spans


def load(shop, spans, exporter=sdk_lines):
    shop.write("spans.jsonl", list(exporter(spans)))
    return imported(shop, "conversations", "spans.jsonl")


def assert_is_the_chat(shop, cases):
    assert cases == [{"id": "s1", "turns": [{"message": text} for text in ("Cancel 7", "yes", "yes")]}]
    assert [reply["text"] for reply in replies(shop)] == ["Sure?", "One moment.\n\nSure?", "Done."]
    cancelled = [{"name": "cancel", "arguments": {"id": 7}, "result": {"ok": True}}]
    assert [reply["actions"] for reply in replies(shop)] == [[], cancelled, []]
    assert not any("unreadable" in reply for reply in replies(shop))


@pytest.mark.parametrize("exporter", EXPORTERS)
@pytest.mark.parametrize("convention", [gen_ai, flattened, events, open_inference])
def test_shuffled_and_repeated_spans_give_the_conversation_once(shop, convention, exporter):
    spans = traced(convention) * 2
    random.Random(1).shuffle(spans)
    _, cases = load(shop, spans, EXPORTERS[exporter])
    assert_is_the_chat(shop, cases)
    second = replies(shop)[1]
    assert (second["usage"], second["latency_ms"]) == ({"input_tokens": 20, "output_tokens": 4}, 20_000)
    assert (second["trace_id"], (shop.root / "shop/policy.md").read_text()) == (f"{2:032x}", "Ask first.\n")


def in_this_turn(history):
    return history[max(index for index, message in enumerate(history) if message["role"] == "user") :]


HISTORIES = {
    "a window": lambda history: history[-3:],
    "kept by the provider": lambda history: history[-1:],
    "none": in_this_turn,
    "without earlier tools": lambda history: history[:3] + history[5:] if len(history) > 5 else history,
    "reworded": lambda history: [agent("Sure? Bye") if one == agent("Sure?") else one for one in history],
}


@pytest.mark.parametrize("history", HISTORIES)
def test_whatever_history_the_model_is_shown(shop, history):
    assert_is_the_chat(shop, load(shop, traced(gen_ai, HISTORIES[history]))[1])


def test_a_lost_trace_is_made_up_from_the_next_ones_history(shop):
    assert_is_the_chat(shop, load(shop, [one for one in traced(gen_ai) if one["trace"] != 2])[1])


def test_a_history_that_lost_its_first_attributes_still_joins(shop):
    spans = traced(open_inference)
    lost = tuple(f"llm.input_messages.{part}" for part in ("0.", "1.", "2.message.role"))
    spans[-1]["attributes"] = {key: value for key, value in spans[-1]["attributes"].items() if not key.startswith(lost)}
    assert_is_the_chat(shop, load(shop, spans)[1])


def test_retries_routers_and_outer_spans_add_no_message(shop):
    retry = span(1, 2, 1, failed=True, **gen_ai([SYSTEM, CHAT[0]]))
    router = span(2, 2, 1, **gen_ai([{"role": "system", "content": "Classify."}, user("yes")], agent("confirmation")))
    spans = [*traced(gen_ai), retry, router]
    spans[0]["attributes"] |= gen_ai(CHAT[:1], CHAT[1])["attributes"] | {"gen_ai.operation.name": "invoke_agent"}
    node = {"openinference.span.kind": "CHAIN", **flat("llm.input_messages.0.message", CHAT[0])}
    report, cases = load(shop, [*spans, span(3, 2, 1, attributes=node)])
    assert_is_the_chat(shop, cases)
    assert [reply["usage"]["input_tokens"] for reply in replies(shop)] == [10, 30, 10]
    assert any("beside the conversation" in warning for warning in report["warnings"])


def test_tool_and_retriever_spans_add_what_no_message_holds(shop):
    def tool(name):
        return {"openinference.span.kind": "TOOL", "tool.name": name, "input.value": '{"id": 7}', "output.value": "ok"}

    document = flat("retrieval.documents.0.document", {"id": "faq", "content": "Rules"})
    spans = [
        root(1),
        span(1, 2, 1, attributes={"openinference.span.kind": "RETRIEVER", **document}),
        span(1, 3, 1, **open_inference(CHAT[:1], CHAT[3])),
        span(1, 5, 1, attributes=tool("cancel")),
        span(1, 6, 5, **open_inference([user("You are a helper")], agent("Inner talk"))),
        span(1, 7, 5, attributes=tool("refund")),
    ]
    load(shop, spans)
    [reply] = replies(shop)
    assert (reply["text"], reply["retrieved"]) == ("One moment.", [{"id": "faq", "text": "Rules"}])
    assert reply["actions"] == [{"name": name, "arguments": {"id": 7}, "result": "ok"} for name in ("cancel", "refund")]


def test_an_answer_that_was_not_recorded_is_unreadable_and_a_failed_last_call_is_no_turn(shop):
    load(shop, [root(1), span(1, 2, 1, **gen_ai(CHAT[:1])), root(2), span(2, 2, 1, failed=True, **gen_ai(CHAT[2:3]))])
    [reply] = replies(shop)
    assert "has no recorded answer" in reply["unreadable"]["actions"]


@pytest.mark.parametrize(
    ("attributes", "remedy"),
    [({}, "CAPTURE_MESSAGE_CONTENT"), ({"gen_ai.input.messages": '[{"role": "us'}, "VALUE_LENGTH_LIMIT")],
)
def test_spans_without_whole_messages_name_the_setting(shop, attributes, remedy):
    shop.write("spans.jsonl", list(sdk_lines([span(1, 1, attributes=COUNTS | attributes)])))
    assert remedy in refused(shop, "conversations", "spans.jsonl")


@pytest.mark.parametrize("spelled", [str, float])
def test_token_counts_may_come_as_text_or_with_a_point(shop, spelled):
    spans = traced(gen_ai)
    for one in spans:
        one["attributes"] |= {key: spelled(value) for key, value in one["attributes"].items() if "tokens" in key}
    load(shop, spans)
    assert replies(shop)[1]["usage"] == {"input_tokens": 20, "output_tokens": 4}
