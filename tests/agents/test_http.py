import json
import socket
import time
from email.utils import formatdate

import pytest

from judge.agents import http
from judge.core.errors import InputError
from judge.core.reply import REPORTABLE, Handoff
from tests.support.provider import Provider, Refuse
from tests.support.web_agent import DONE, answer, chunk, raw, stream

TWO_TURNS = {"turns": [{"message": "One"}, {"message": "Two"}]}


@pytest.fixture(autouse=True)
def short_waits(monkeypatch):
    monkeypatch.setattr(http, "_FIRST_WAIT_SECONDS", 0.001)


@pytest.fixture
def other():
    server = Provider()
    yield server
    server.close()


def test_our_request_is_posted_with_one_id_and_a_growing_history(talk, serve, provider):
    found = talk(serve(answer({"text": "Yes?"}), answer({"handoff": "billing"})), TWO_TURNS)
    first, second = (seen.body for seen in provider.seen)
    assert first["conversation_id"] == second["conversation_id"]
    assert second["history"] == [{"role": "user", "content": "One"}, {"role": "assistant", "content": "Yes?"}]
    assert found.exchanges[1].reply.handoff == Handoff(destination="billing")


def test_a_token_from_the_environment_is_sent_and_never_kept(talk, serve, provider, monkeypatch):
    monkeypatch.setenv("SHOP_PASS", "made-up-5520-token\n")
    found = talk(serve(Refuse(401, "Bad made-up-5520-token"), headers={"Authorization": "Bearer ${SHOP_PASS}"}))
    assert provider.seen[0].headers["Authorization"] == "Bearer made-up-5520-token"
    assert "HTTP 401" in found.error
    assert "made-up-5520" not in json.dumps(found.to_json())


@pytest.mark.parametrize(("status", "setting"), [(401, "headers"), (404, "http"), (422, "body")])
def test_a_refusal_names_the_setting_to_check(talk, serve, status, setting):
    assert talk(serve(Refuse(status))).error.endswith(f"Check agent.{setting}")


def test_a_template_keeps_types_and_never_expands_the_customers_text(talk, serve, provider):
    body = {
        "q": "{{message}}",
        "line": "{{context.id}} says {{ message }}{{context.none}}",
        "user": "{{context}}",
        "past": "{{history[].{by: role}}}",
        "top": 3,
    }
    message = 'A "quote", {{context}} and ${HOME} \\1'
    case = {"message": message, "context": {"id": 7}, "history": [{"role": "user", "content": "Hi"}]}
    talk(serve(answer("Hi"), body=body, headers={"X-User": "{{context.id}}"}), case)
    sent = {"q": message, "line": f"7 says {message}", "user": {"id": 7}, "past": [{"by": "user"}], "top": 3}
    assert (provider.seen[0].body, provider.seen[0].headers["X-User"]) == (sent, "7")


def test_a_value_in_the_url_is_escaped(talk, provider):
    provider.answer = lambda seen: lambda handler: handler.send_json(200, handler.path)
    found = talk({"http": provider.url + "/{{context.id}}/chat"}, {"message": "Hi", "context": {"id": "a/b?c"}})
    assert found.exchanges[0].reply.text == "/v1/a%2Fb%3Fc/chat"


def test_a_mapping_finds_the_parts_and_the_rest_is_unreported(talk, serve):
    data = {"out": [{"say": "One."}, {"say": "Two."}], "docs": [{"slug": 7}], "cards": [{"unmapped": 1}], "up": False}
    mapping = {"text": "out[].say", "retrieved": "docs[].{id: slug}", "handoff": "up", "requests": "typo"}
    exchange = talk(serve(answer(data), mapping=mapping)).exchanges[0]
    assert exchange.reply.to_json() == {"text": "One.\n\nTwo.", "retrieved": [{"id": "7"}]}
    assert exchange.unreported == {"cards", "actions"}
    assert [warning.split()[0] for warning in talk.warnings] == ["agent.mapping.requests"]


def test_a_mapped_error_is_no_reply(talk, serve):
    agent = serve(answer({"say": "Sorry.", "fault": "no index"}), mapping={"text": "say", "error": "fault"})
    assert talk(agent).error == "the agent reported an error: no index"


def test_the_agents_own_conversation_id_is_sent_back(talk, serve, provider):
    talk(serve(answer({"text": "Hi", "sid": "s-1"}), mapping={"conversation_id": "sid"}), TWO_TURNS)
    assert [seen.body["conversation_id"] for seen in provider.seen] == [None, "s-1"]


def test_cookies_stay_within_their_conversation(talk, provider):
    provider.answer = lambda seen: answer("Hi", **{"Set-Cookie": f"id={seen.body['conversation_id']}"})
    talk.all({"http": provider.url}, [TWO_TURNS] * 3)
    for seen in provider.seen:
        assert seen.headers.get("Cookie") == (f"id={seen.body['conversation_id']}" if seen.body["history"] else None)


@pytest.mark.parametrize(
    ("settings", "told"),
    [
        ({"mapping": {"text": "a[", "cards": "lenght(a)"}}, 'Did you mean "length"?'),
        ({"mapping": {"cards": "a"}}, 'add "text"'),
        ({"body": {"q": "{{mesage}}"}}, 'Did you mean "message"?'),
        ({"body": {"q": "{{expect}}"}}, '"expect" is unknown'),
        ({"body": {"q": "{message}"}}, "never sends the customer's message"),
        ({"http": "localhost:8000"}, "whole URL"),
        ({"headers": {"Bad Name": "x"}}, "no space"),
        ({"headers": {"X-Key": "${NOT_SET_ANYWHERE}"}}, "NOT_SET_ANYWHERE"),
        ({"max_tokens": 5}, "a setting of llm agents"),
        ({"system_prompt": "Be nice."}, "protocol: openai"),
    ],
)
def test_bad_settings_are_refused_with_their_line_before_any_call(talk, serve, provider, settings, told):
    with pytest.raises(InputError, match=r"set\.yaml:\d+: ") as caught:
        talk(serve(answer("Hi")) | settings)
    assert told in str(caught.value)
    assert not provider.seen


@pytest.mark.parametrize("status", [429, 503])
def test_a_turn_that_was_turned_away_is_sent_again(talk, serve, provider, status):
    assert talk(serve(Refuse(status), Refuse(status), answer("Hi"))).is_whole
    assert len(provider.seen) == 3


def test_retry_after_is_honoured_and_is_not_latency(talk, serve, provider):
    found = talk(serve(Refuse(429, headers={"Retry-After": "1"}), answer("Hi")))
    assert provider.seen[1].at - provider.seen[0].at >= 1
    assert found.exchanges[0].latency_ms < 1000


def test_a_wait_of_an_hour_is_not_sat_out(talk, serve, provider):
    found = talk(serve(Refuse(429, headers={"Retry-After": formatdate(time.time() + 3600, usegmt=True)})))
    assert "HTTP 429" in found.error and len(provider.seen) == 1


MAY_HAVE_ACTED = {
    "500": Refuse(500),
    "hang": lambda handler: time.sleep(1.5),
    "hang-up": lambda handler: setattr(handler, "close_connection", True),
    "short body": raw(b'{"text": "Hi"}', "application/json", missing=5),
    "cut stream": stream({"text": "Hi"}, ends=False),
}


@pytest.mark.parametrize("name", MAY_HAVE_ACTED)
@pytest.mark.parametrize("resend", [False, True])
def test_a_turn_that_may_have_acted_is_sent_again_only_if_allowed(talk, serve, provider, name, resend):
    found = talk(serve(MAY_HAVE_ACTED[name], answer("Hi"), resend=resend, timeout=0.5 if name == "hang" else 30))
    assert (found.is_whole, len(provider.seen), len(talk.warnings)) == ((True, 2, 1) if resend else (False, 1, 0))


def test_no_connection_is_tried_again_and_named(talk):
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        origin = f"http://127.0.0.1:{unused.getsockname()[1]}"
        found = talk({"http": f"{origin}/chat?key=abc"})
    assert found.error == f"no connection to the agent at {origin}: Connection refused (4 attempts)"


def test_a_redirect_is_followed_only_within_the_origin(talk, serve, provider, other):
    assert talk(serve(answer("", 307, Location="/v1/"), answer("Hi"))).is_whole
    assert "redirected" in talk(serve(answer("", 307, Location=other.url), headers={"X-Key": "abc"})).error
    assert not other.seen


def test_the_proxy_of_the_environment_is_used(talk, provider, monkeypatch):
    monkeypatch.setenv("http_proxy", provider.url.removesuffix("/v1"))
    monkeypatch.setenv("no_proxy", "other.invalid")
    provider.answer = lambda seen: lambda handler: handler.send_json(200, handler.path)
    assert talk({"http": "http://agent.invalid/chat"}).exchanges[0].reply.text == "http://agent.invalid/chat"


def test_plain_text_is_a_reply_in_its_own_encoding(talk, serve):
    exchange = talk(serve(raw("Café".encode("cp1252"), "text/plain; charset=windows-1252"))).exchanges[0]
    assert (exchange.reply.text, exchange.unreported) == ("Café", REPORTABLE)


@pytest.mark.parametrize(
    ("body", "content_type", "told"),
    [
        (b"<html>Sign in</html>", "text/html", "not JSON"),
        (b'{"text": "Hel', "text/plain", "not JSON"),
        (b"[" * 100_000, "application/json", "not JSON"),
        (b'"\xff"', "application/json", "not valid UTF-8"),
        (b" " * 5_000_000, "application/json", "larger than"),
    ],
    ids=["page", "cut", "deep", "bytes", "huge"],
)
def test_a_body_that_is_no_reply_is_an_error(talk, serve, body, content_type, told):
    assert told in talk(serve(raw(body, content_type))).error


def test_a_chat_completions_endpoint_gets_messages_and_its_calls_are_actions(talk, serve, provider):
    call = {"id": "1", "function": {"name": "escalate", "arguments": '{"team": "billing"}'}}
    completion = {"choices": [{"message": {"content": None, "tool_calls": [call]}, "finish_reason": "tool_calls"}]}
    settings = {"protocol": "openai", "model": "bot", "handoff_action": "escalate", "body": {"stream": False}}
    exchange = talk(serve(answer(completion), **settings)).exchanges[0]
    assert provider.seen[0].body == {"model": "bot", "messages": [{"role": "user", "content": "Hi"}], "stream": False}
    assert exchange.reply.handoff == Handoff(destination="billing")
    assert exchange.unreported == {"cards", "retrieved", "requests"}


def test_a_chat_completions_endpoint_is_told_the_date_and_context(talk, serve, provider):
    agent = serve(answer({"choices": [{"message": {"content": "Hi"}}]}), protocol="openai", system_prompt="Be brief.")
    talk(agent, {"message": "Hi", "context": {"plan": "gold"}}, as_of="2026-09-09")
    assert all(part in provider.seen[0].body["messages"][0]["content"] for part in ("Be brief.", "2026-09-09", "gold"))


def test_a_stream_is_joined_and_its_first_text_is_timed(talk, serve):
    pieces = [
        *(chunk(role="assistant", content=""), 0.1, chunk(content="Done \ud83d"), 0.2, chunk(content="\ude00")),
        chunk(tool_calls=[{"index": 0, "id": "a", "function": {"name": "find", "arguments": '{"id"'}}]),
        chunk(tool_calls=[{"index": 1, "id": "b", "function": {"name": "note"}}]),
        chunk(tool_calls=[{"index": 0, "function": {"arguments": ": 1}"}}]),
        *(chunk("stop"), {"choices": [], "usage": {}}, DONE),
    ]
    exchange = talk(serve(stream(*pieces), protocol="openai")).exchanges[0]
    actions = [{"name": "find", "arguments": {"id": 1}}, {"name": "note"}]
    assert exchange.reply.to_json() == {"text": "Done 😀", "actions": actions, "action_places": [1, 1]}
    assert 100 <= exchange.first_text_ms < exchange.latency_ms


@pytest.mark.parametrize(
    ("rest", "told"),
    [
        ([chunk("stop")], None),
        (["data: [DONE]"], None),
        ([], "was cut"),
        (['data: {"choi'], "was cut"),
        ([chunk("length"), DONE], "limit of output tokens"),
        ([{"error": {"message": "overloaded"}}, DONE], "overloaded"),
    ],
)
def test_a_chat_stream_is_whole_only_if_it_says_so(talk, serve, rest, told):
    found = talk(serve(stream(chunk(content="Hi"), *rest), protocol="openai"))
    assert told in found.error if told else found.exchanges[0].reply.text == "Hi"


@pytest.mark.parametrize(
    ("pieces", "settings"),
    [
        ([{"text": "In 30"}, {"text": " days [1]"}, {"done": True}], {}),
        (["data: In \n\ndata: 30\n\nevent: ping\ndata: x\n\ndata:  days \n\ndata: [1]\n\nevent: done\n\n"], {}),
        ([{"text": "In 30 days [1]"}], {"stream_end": "close"}),
        ([{"text": "In 30"}, {"text": " days [1]"}, {"type": "done", "text": "In 30 days [1]"}], {}),
        ([{"text": "In"}, {"text": "In 30"}, {"text": "In 30 days [1]"}, DONE], {}),
        ([{"text": "In 30"}, {"text": "In 30 days [1]"}, DONE], {}),
        (
            [{"type": "status", "text": "Wait"}, "event: thinking\n", {"text": "Hm"}, {"text": "In 30 days [1]"}, DONE],
            {},
        ),
        (
            ["event: think\n", {"t": "Hm."}, "event: say\n", {"t": "In 30 days [1]"}, {"last": 1}],
            {"mapping": {"text": "event() == 'say' && t"}, "stream_end": "last"},
        ),
    ],
)
def test_other_streams_are_read_by_our_keys_or_a_mapping(talk, serve, pieces, settings):
    assert talk(serve(stream(*pieces), **settings)).exchanges[0].reply.text == "In 30 days [1]"


def test_lists_add_up_over_a_stream_and_a_handoff_stays(talk, serve):
    events = [{"cards": [{"n": 1}], "handoff": True}, {"cards": [{"n": 2}], "handoff": False}, DONE]
    assert talk(serve(stream(*events))).exchanges[0].reply.to_json() == {"cards": [{"n": 1}, {"n": 2}], "handoff": {}}


@pytest.mark.parametrize(
    ("response", "settings", "told"),
    [
        (stream({"text": "Hi"}), {}, "agent.stream_end"),
        (stream({"text": "Hi"}, ends=False), {"stream_end": "close"}, "cut"),
        (stream("data: Hel"), {"stream_end": "close"}, "cut"),
        (stream({"text": "Hi"}, "event: error\ndata: no index\n\n", DONE), {}, "no index"),
        (stream(*[{"text": "a"}, 0.1] * 20, DONE), {"timeout": 0.3}, "timed out"),
    ],
)
def test_a_stream_that_does_not_end_well_is_an_error(talk, serve, response, settings, told):
    assert told in talk(serve(response, **settings)).error


@pytest.mark.parametrize(
    ("body", "mapping"),
    [
        ({"text": None, "cards": [], "error": "Index down"}, None),
        ({"text": "", "retrieved": ["faq"], "error": {"message": "Index down"}}, None),
        ({"error": "Index down"}, {"text": "answer", "handoff": "next_step == 'human'"}),
        ({"data": None, "errors": [{"message": "Index down"}]}, {"text": "data.answer"}),
    ],
)
def test_an_error_beside_empty_parts_is_not_an_empty_reply(talk, serve, body, mapping):
    settings = {"mapping": mapping} if mapping else {}
    assert talk(serve(answer(body), **settings)).error == "the agent reported an error: Index down"


def test_a_reply_that_reached_the_customer_stands_beside_an_error(talk, serve):
    assert talk(serve(answer({"text": "Sorry.", "error": "Index down"}))).exchanges[0].reply.text == "Sorry."


def test_plain_text_is_an_error_even_where_a_mapped_condition_is_false_of_it(talk, serve):
    mapping = {"text": "answer", "handoff": "next_step == 'human'"}
    assert "plain text" in talk(serve(raw(b"Back soon", "text/plain"), mapping=mapping)).error


def test_json_with_windows_line_ends_is_json_whatever_its_type(talk, serve):
    assert talk(serve(raw(b'{\r\n  "text": "Hello"\r\n}', "text/plain"))).exchanges[0].reply.text == "Hello"
