"""The litellm path in each provider's own format. respx answers in place of the network."""

import json

import pytest
import respx

from judge.llm import faults as retries
from judge.llm.litellm_client import load_litellm
from tests.support.provider import verdict

FAIL = verdict("fail", "Curt.")
# Each answer reports 1,000 input tokens, 600 of them cached, and 100 output tokens, 40 of them reasoning.
OPENAI = {
    "id": "1",
    "object": "chat.completion",
    "created": 0,
    "model": "gpt-5.4-mini",
    "choices": [{"index": 0, "finish_reason": "stop", "message": {"role": "assistant", "content": FAIL}}],
    "usage": {
        "prompt_tokens": 1000,
        "completion_tokens": 100,
        "total_tokens": 1100,
        "prompt_tokens_details": {"cached_tokens": 600},
        "completion_tokens_details": {"reasoning_tokens": 40},
    },
}
ANTHROPIC = {
    "id": "1",
    "type": "message",
    "role": "assistant",
    "model": "claude-haiku-4-5",
    "content": [{"type": "text", "text": FAIL}],
    "stop_reason": "end_turn",
    "usage": {
        "input_tokens": 300,
        "cache_read_input_tokens": 600,
        "cache_creation_input_tokens": 100,
        "output_tokens": 100,
    },
}
GEMINI = {
    "candidates": [{"content": {"role": "model", "parts": [{"text": FAIL}]}, "finishReason": "STOP"}],
    "usageMetadata": {
        "promptTokenCount": 1000,
        "cachedContentTokenCount": 600,
        "candidatesTokenCount": 60,
        "thoughtsTokenCount": 40,
        "totalTokenCount": 1100,
    },
}
PROVIDERS = {
    "openai": ("gpt-5.4-mini", "OPENAI_API_KEY", OPENAI, 400 * 0.75 + 600 * 0.075 + 100 * 4.5),
    "anthropic": ("claude-haiku-4-5", "ANTHROPIC_API_KEY", ANTHROPIC, 300 * 1 + 600 * 0.1 + 100 * 1.25 + 100 * 5),
    "gemini": ("gemini/gemini-3.5-flash-lite", "GEMINI_API_KEY", GEMINI, 400 * 0.3 + 600 * 0.03 + 100 * 2.5),
}


@pytest.fixture
def route(monkeypatch):
    monkeypatch.setattr(load_litellm(), "disable_aiohttp_transport", True)
    monkeypatch.setattr(retries, "FIRST_WAIT", 0.01)
    with respx.mock as router:
        yield router.post(host="127.0.0.1")


def use(shop, provider, name):
    """The judge is left to `auto`. Only this provider has a key."""
    shop.judged_set(provider, 1, judge={"model": "auto", "family": None})
    shop.env = {PROVIDERS[name][1]: f"made-up-{name}-key-1"}


@pytest.mark.parametrize("name", PROVIDERS)
def test_a_verdict_and_its_cost_are_read(shop, provider, route, name):
    model, _, answer, micro_usd = PROVIDERS[name]
    use(shop, provider, name)
    route.respond(json=answer)
    outcome = shop.run("--budget", 1)
    assert (route.call_count, provider.seen) == (1, [])
    assert (outcome.json["judge"]["model"], outcome.grade("kind", "reason")) == (model, {"c0": "Curt."})
    assert outcome.json["spend"]["judge_usd"] == pytest.approx(micro_usd / 1e6)
    assert f"made-up-{name}-key-1" in str(list(route.calls.last.request.headers.values()))


@pytest.mark.parametrize("name", PROVIDERS)
def test_the_request_caps_its_output_and_asks_for_the_schema(shop, provider, route, name):
    use(shop, provider, name)
    route.respond(json=PROVIDERS[name][2])
    shop.run("--budget", 1)
    body = json.loads(route.calls.last.request.content)
    config = body.get("generationConfig", body)
    assert [value for key, value in config.items() if key.startswith("max")] == [300]
    assert '"enum": ["pass", "fail", "unsure"]' in json.dumps(body)


def test_anthropic_is_told_to_cache_the_fixed_part(shop, provider, route):
    use(shop, provider, "anthropic")
    route.respond(json=ANTHROPIC)
    shop.run("--budget", 1)
    (system,) = json.loads(route.calls.last.request.content)["system"]
    assert system["cache_control"] == {"type": "ephemeral"}
    assert "Is it kind?" in system["text"] and "Answer 0" not in system["text"]


def error(message, **more):
    return {"type": "error", "error": {"message": message, **more}}


@pytest.mark.parametrize(
    ("name", "status", "body", "requests", "words"),
    [
        ("openai", 429, error("You exceeded your current quota.", code="insufficient_quota"), 1, "no quota"),
        ("anthropic", 400, error("Your credit balance is too low.", type="invalid_request_error"), 1, "no quota"),
        ("anthropic", 401, error("invalid x-api-key", type="authentication_error"), 1, "refused the key"),
        ("anthropic", 529, error("Overloaded", type="overloaded_error"), 4, "Overloaded"),
        ("anthropic", 400, error("prompt is too long: 210000 tokens > 200000 maximum"), 1, "Too long"),
        ("gemini", 400, error("API key not valid. Please pass a valid API key."), 1, "refused the key"),
        ("gemini", 429, error("You exceeded your current quota: GenerateRequestsPerMinute."), 10, "keeps refusing"),
        ("gemini", 429, error("Quota: GenerateRequestsPerDayPerProject. Please retry in 36s."), 1, "quota for the day"),
        ("gemini", 429, error("Your prepayment credits are depleted."), 1, "Top the account up"),
    ],
)
def test_each_providers_refusal_is_understood(shop, provider, route, name, status, body, requests, words):
    use(shop, provider, name)
    route.respond(status, json=body)
    outcome = shop.run("--budget", 1)
    assert (outcome.code, route.call_count, outcome.json["spend"]["judge_usd"]) == (3, requests, 0)
    assert words in outcome.grade("kind", "reason")["c0"]


@pytest.mark.parametrize(
    ("name", "answer"),
    [
        ("anthropic", ANTHROPIC | {"stop_reason": "max_tokens"}),
        ("gemini", GEMINI | {"candidates": [GEMINI["candidates"][0] | {"finishReason": "MAX_TOKENS"}]}),
        ("gemini", GEMINI | {"candidates": [{"finishReason": "SAFETY"}]}),
    ],
)
def test_a_cut_or_filtered_answer_is_no_verdict(shop, provider, route, name, answer):
    use(shop, provider, name)
    route.respond(json=answer)
    assert shop.run("--budget", 1).grade("kind") == {"c0": "error"}


def test_a_temperature_that_litellm_refuses_is_left_out(shop, provider, route):
    shop.judged_set(provider, 1, judge={"model": "o3", "family": None})
    route.respond(json=OPENAI)
    assert shop.run("--budget", 1).grade("kind") == {"c0": "fail"}
    assert "temperature" not in json.loads(route.calls.last.request.content)


def with_own_cap(shop, provider, model, **judge):
    """The cap is left unset."""
    shop.judged_set(provider, 1)
    shop.golden_set(rubric="../rubric.yaml", judge={"model": model, "api_base": provider.url, **judge})
    shop.env |= {"ANTHROPIC_API_KEY": "made-up-key-1", "OPENROUTER_API_KEY": "made-up-key-2"}


@pytest.mark.parametrize("effort", ["low", "high"])
def test_claude_gets_room_to_think_and_no_temperature(shop, provider, route, effort):
    with_own_cap(shop, provider, "claude-haiku-4-5", reasoning_effort=effort)
    route.respond(json=ANTHROPIC)
    assert shop.run("--budget", 1).grade("kind") == {"c0": "fail"}
    body = json.loads(route.calls.last.request.content)
    assert body["max_tokens"] >= body["thinking"]["budget_tokens"] + 1024 and "temperature" not in body


def test_a_cap_under_claudes_thinking_is_refused(shop, provider):
    with_own_cap(shop, provider, "claude-haiku-4-5", reasoning_effort="low", max_tokens=1024)
    outcome = shop.run("--budget", 1)
    assert outcome.code == 2 and "max_tokens must be above" in outcome.err


def test_a_model_that_reasons_by_default_gets_room_under_its_old_cache_key(shop, provider, route):
    with_own_cap(shop, provider, "gpt-5.5")
    route.respond(json=OPENAI)
    shop.run("--budget", 1)
    assert json.loads(route.calls.last.request.content)["max_completion_tokens"] > 4096
    with_own_cap(shop, provider, "gpt-5.5", max_tokens=1024)
    assert shop.run("--budget", 0).json["spend"]["cached"] == 1


def test_gpt_5_6_writes_only_the_fixed_part_to_its_cache(shop, provider, route):
    with_own_cap(shop, provider, "gpt-5.6")
    route.respond(json=OPENAI)
    shop.run("--budget", 1)
    body = json.loads(route.calls.last.request.content)
    assert (body["prompt_cache_options"], bool(body["prompt_cache_key"])) == ({"mode": "explicit"}, True)
    assert body["messages"][0]["content"][0]["prompt_cache_breakpoint"] == {"mode": "explicit"}
    assert isinstance(body["messages"][1]["content"], str)


@pytest.mark.parametrize("client", ["litellm", "direct"])
@pytest.mark.parametrize(("code", "words"), [(502, "Upstream is down"), (402, "no quota")])
def test_openrouters_error_inside_a_200_costs_nothing(shop, provider, monkeypatch, client, code, words):
    monkeypatch.setattr(retries, "FIRST_WAIT", 0.01)
    with_own_cap(shop, provider, "openrouter/anthropic/claude-haiku-4.5", client=client)
    provider.answer = lambda seen: (
        lambda to: to.send_json(200, {"error": {"code": code, "message": "Upstream is down"}})
    )
    outcome = shop.run("--budget", 1)
    assert outcome.json["spend"]["judge_usd"] == 0 and words in outcome.grade("kind", "reason")["c0"]


def test_a_rate_limit_with_no_time_is_waited_out_for_a_minute(monkeypatch):
    monkeypatch.setattr(retries.random, "uniform", lambda low, high: low)
    attempts, fault = retries.Attempts(600), retries.fault_from_response(429, "Too many requests.", {})
    assert 60 < sum(iter(lambda: attempts.wait_after(fault), None)) < 120
