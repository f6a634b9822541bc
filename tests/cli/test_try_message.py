import pytest

from tests.support.provider import MODEL, Say


@pytest.fixture
def service(shop, provider):
    """A set with no cases yet, whose HTTP agent always answers the same."""

    def make(data, status=200, **agent):
        provider.answer = lambda seen: lambda handler: handler.send_json(status, data)
        shop.golden_set(agent={"http": provider.url, **agent}, defaults={"context": {"plan": "gold", "id": 1}})

    return make


def test_what_was_sent_the_raw_answer_and_the_reply_are_shown(shop, service):
    service({"out": {"say": "Hello \x1b[2J[bold]there"}}, body={"q": "{{message}}"}, mapping={"text": "out.say"})
    outcome = shop.judge("try", "shop", "Hi")
    assert outcome.code == 0, outcome.err
    for part in ('{"q": "Hi"}', '{"out": {"say":', "text       Hello \\x1b[2J[bold]there", "cards      not reported"):
        assert part in outcome.out


def test_several_messages_are_one_conversation_with_the_given_context(shop, service):
    service({"text": "Yes?"})
    first, second = shop.judge("try", "shop", "One", "Two", "--context", '{"id": 2}', "--json").json["turns"]
    assert (first["raw"], first["reply"]) == ({"text": "Yes?"}, {"text": "Yes?"})
    assert (second["sent"]["context"], len(second["sent"]["history"])) == ({"plan": "gold", "id": 2}, 2)


@pytest.mark.parametrize(
    ("status", "path", "code", "told"),
    [(200, "out", 3, '"text" must be text'), (200, "typo", 1, "matched nothing"), (422, "out.say", 3, "HTTP 422")],
)
def test_the_raw_answer_is_shown_when_no_reply_comes_of_it(shop, service, status, path, code, told):
    service({"out": {"say": "Hello"}}, status, mapping={"text": path})
    outcome = shop.judge("try", "shop", "Hi")
    assert outcome.code == code
    assert '{"out": {"say": "Hello"}}' in outcome.out and told in outcome.err


def test_an_echoed_token_is_not_shown(shop, service):
    shop.env["SHOP_PASS"] = "made-up-token-6604"
    service({"text": "Hi", "echo": "made-up-token-6604"}, body={"q": "{{message}}", "token": "${SHOP_PASS}"})
    for flags in ([], ["--json"]):
        outcome = shop.judge("try", "shop", "Hi", *flags)
        assert outcome.code == 0 and "made-up-token" not in outcome.out


@pytest.mark.parametrize("source", ["def answer(request): 1 / 0", "1 / 0\ndef answer(request): ..."])
def test_a_traceback_is_shown_only_with_debug(shop, source):
    shop.write("shop/agent.py", source)
    shop.golden_set(agent={"python": "agent.py:answer"})
    plain, debug = shop.judge("try", "shop", "Hi"), shop.judge("try", "shop", "Hi", "--debug")
    assert "ZeroDivisionError" in plain.err and "Traceback" not in plain.out + plain.err
    assert 'agent.py", line 1' in debug.err


def test_a_model_needs_a_budget_and_its_cost_is_told(shop, provider):
    provider.answer = lambda seen: Say("Hello.")
    shop.golden_set(agent={"llm": MODEL, "api_base": provider.url, "client": "direct"})
    assert (shop.judge("try", "shop", "Hi").code, provider.seen) == (2, [])
    assert shop.judge("try", "shop", "Hi", "--budget", 1, "--json").json["spent_usd"] == float(provider.bill) > 0


@pytest.mark.parametrize(
    ("arguments", "told"), [([" "], "empty"), (["Hi", "--context", "[1]"], "JSON object"), (["Hi"], "recorded replies")]
)
def test_what_cannot_be_tried_is_bad_usage(shop, arguments, told):
    shop.golden_set(replies=[])
    outcome = shop.judge("try", "shop", *arguments)
    assert outcome.code == 2 and told in outcome.err
