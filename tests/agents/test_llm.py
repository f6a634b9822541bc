import json

import pytest

from judge.core.errors import InputError
from judge.core.reply import REPORTABLE, Handoff
from tests.support.provider import MODEL, Refuse, Say
from tests.support.web_agent import answer

TOOLS = {"find_order": {"responses": [{"when": {"id": "1001"}, "result": {"status": "shipped"}}]}}


def calls(name, arguments):
    text = arguments if isinstance(arguments, str) else json.dumps(arguments)
    return Say(None, "tool_calls", [{"id": "c", "type": "function", "function": {"name": name, "arguments": text}}])


@pytest.fixture
def model(provider):
    def make(*answers, **settings):
        provider.answer = lambda seen: answers[min(seen.number, len(answers) - 1)]
        return {"llm": MODEL, "api_base": provider.url, "client": "direct", **settings}

    return make


def test_the_model_is_told_its_prompt_the_date_and_the_context(shop, talk, model, provider):
    shop.write("shop/prompt.md", "\ufeffBe brief. {{message}}\r\n")
    case = {"message": "Hi", "context": {"plan": "gold"}, "history": [{"role": "assistant", "content": "Welcome"}]}
    found = talk(model(Say("Hello."), system_prompt_file="prompt.md"), case, budget=1, as_of="2026-09-09")
    system, *rest = provider.seen[0].body["messages"]
    assert system["content"].startswith("Be brief. {{message}}\n\nToday's date is 2026-09-09.")
    assert "gold" in system["content"]
    assert [message["content"] for message in rest] == ["Welcome", "Hi"]
    assert (found.exchanges[0].reply.text, found.exchanges[0].unreported) == ("Hello.", REPORTABLE)


@pytest.mark.parametrize("client", ["direct", "litellm"])
def test_fixtures_are_called_not_shown_and_their_results_last_over_turns(talk, model, provider, client):
    agent = model(calls("find_order", {"id": 1001}), Say("It has left."), Say("Bye."), client=client)
    found = talk(agent, {"turns": [{"message": "Where?"}, {"message": "Thanks"}]}, budget=1, tools=TOOLS)
    assert "shipped" not in json.dumps(provider.seen[0].body)
    assert provider.seen[0].body["tools"][0]["function"]["parameters"]["properties"] == {"id": {"type": "string"}}
    assert "shipped" in provider.prompts[2]
    assert [[action.result for action in turn.reply.actions] for turn in found.exchanges] == [
        [{"status": "shipped"}],
        [],
    ]


@pytest.mark.parametrize(
    ("call", "faults", "status"),
    [
        (calls("find_order", {"id": "1001"}), {"find_order": "outage"}, 503),
        (calls("find_order", {"id": "1001"}), {"find_order": "rate_limit"}, 429),
        (calls("find_order", {"id": "1001"}), {"find_order": "revoked_credentials"}, 401),
        (calls("find_order", {"id": "9"}), {}, 404),
        (calls("find_order", '{"id": '), {}, 404),
        (calls("refund", {}), {}, 404),
    ],
)
def test_a_call_that_fails_is_told_to_the_model_and_is_still_an_action(talk, model, provider, call, faults, status):
    found = talk(model(call, Say("Sorry.")), {"message": "Hi", "faults": faults}, budget=1, tools=TOOLS)
    assert found.exchanges[0].reply.actions[0].result["status"] == status
    assert str(status) in provider.prompts[1]


def test_a_fixtures_tests_give_their_arguments_types_and_calls_at_once_are_known(talk, model, provider):
    when = {"amount": {"min": 100}, "kind": {"any": ["card"]}, "code": {"regex": "^A"}}
    tools = {"pay": {"responses": [{"when": when, "result": "refused"}]}}
    [call] = calls("pay", {"amount": 500, "kind": "card", "code": "A1"}).tool_calls
    agent = model(Say(None, "tool_calls", [call, call]), calls("pay", {}), Say("Sorry."))
    reply = talk(agent, budget=1, tools=tools).exchanges[0].reply
    declared = provider.seen[0].body["tools"][0]["function"]["parameters"]["properties"]
    assert [schema["type"] for schema in declared.values()] == ["number", "string", "string"]
    assert (reply.actions[0].result, reply.parallel_actions) == ("refused", (1,))


def test_the_handoff_tool_is_offered_and_its_call_is_a_handoff(talk, model, provider):
    agent = model(calls("escalate", {"destination": "billing", "summary": "Paid twice"}), Say("One moment."))
    exchange = talk(agent | {"handoff_action": "escalate"}, budget=1).exchanges[0]
    assert provider.seen[0].body["tools"][0]["function"]["name"] == "escalate"
    assert exchange.reply.handoff == Handoff(destination="billing", summary="Paid twice")
    assert "handoff" not in exchange.unreported


def test_a_handoff_that_the_back_end_refused_is_none(talk, model):
    agent = model(calls("escalate", {}), Say("Sorry."), handoff_action="escalate")
    case = {"message": "Hi", "tools": {"escalate": {}}, "faults": {"escalate": "outage"}}
    assert talk(agent, case, budget=1).exchanges[0].reply.handoff is None


@pytest.mark.parametrize("way", ["search", "prompt"])
def test_documents_that_the_model_saw_are_reported_as_retrieved(shop, talk, model, provider, way):
    shop.write("shop/knowledge/returns.md", "Items can be returned within 30 days.")
    shop.write("shop/knowledge/shipping.md", "Parcels arrive within 3 days.")
    shop.write("shop/knowledge/gifts.md", "We wrap presents.")
    answers = [calls("search_knowledge", {"query": "days to return"})] * (way == "search")
    reply = talk(model(*answers, Say("30."), knowledge=way), "Days to return?", budget=1).exchanges[0].reply
    assert ([document.id for document in reply.retrieved], reply.actions) == (["returns", "shipping"], ())
    assert "30 days" in provider.prompts[-1] and "presents" not in provider.prompts[-1]


@pytest.mark.parametrize(
    ("answer", "settings", "told"),
    [
        (calls("find_order", {}), {"max_steps": 2}, "after 2 model calls"),
        (Say("You have", "length"), {}, "Raise agent.max_tokens"),
        (Refuse(400, "Too long."), {}, "the agent's model failed"),
    ],
)
def test_a_model_that_does_not_finish_gives_an_error(talk, model, answer, settings, told):
    assert told in talk(model(answer, **settings), budget=1, tools=TOOLS).error


def test_no_budget_is_bad_input_and_a_spent_one_skips(talk, model, provider):
    with pytest.raises(InputError, match="--budget"):
        talk(model(Say("Hi")))
    found = talk(model(Say("Hi")), budget="0.000001")
    assert (bool(found.skipped), found.error, provider.seen) == (True, None, [])


def test_text_before_a_call_is_part_of_the_reply_and_every_step_is_counted(talk, model):
    first = calls("find_order", {"id": 1001})
    first.text = "You will get a voucher."
    reply = talk(model(first, Say("It has left.")), budget=1, tools=TOOLS).exchanges[0].reply
    assert [getattr(step, "name", step) for step in reply.in_order()] == [first.text, "find_order", "It has left."]
    assert (reply.usage.output_tokens, reply.model) == (30, MODEL)


def test_the_calls_of_a_history_are_given_to_the_model(talk, model, provider):
    history = [{"role": "assistant", "tool_calls": calls("find_order", {"id": 1}).tool_calls}]
    history.append({"role": "tool", "tool_call_id": "c", "content": "lost"})
    talk(model(Say("Sorry.")), {"message": "Well?", "history": history}, budget=1, tools=TOOLS)
    call, result, asked = provider.seen[0].body["messages"]
    assert (result["tool_call_id"], result["content"]) == (call["tool_calls"][0]["id"], "lost")
    assert asked == {"role": "user", "content": "Well?"}


def test_claudes_thinking_goes_back_with_the_result_and_is_no_reply(talk, provider):
    thinking = [
        {"type": "thinking", "thinking": "Hmm.", "signature": "c2ln"},
        {"type": "redacted_thinking", "data": "eA"},
    ]
    steps = [
        ([*thinking, {"type": "tool_use", "id": "t1", "name": "find_order", "input": {"id": "1001"}}], "tool_use"),
        ([thinking[0], {"type": "text", "text": "It has left."}], "end_turn"),
    ]

    def claude(seen):
        content, stop = steps[seen.number]
        body = {"id": "m", "type": "message", "role": "assistant", "model": "claude-haiku-4-5", "content": content}
        return answer(body | {"stop_reason": stop, "usage": {"input_tokens": 9, "output_tokens": 9}})

    provider.answer = claude
    agent = {"llm": "claude-haiku-4-5", "api_base": provider.url, "api_key": "made-up", "reasoning_effort": "low"}
    found = talk(agent | {"max_tokens": 4000}, budget=1, tools=TOOLS)
    assert found.exchanges[0].reply.text == "It has left."
    sent = provider.seen[1].body
    assert (sent["messages"][1]["content"][:2], sent["thinking"]["type"]) == (thinking, "enabled")
