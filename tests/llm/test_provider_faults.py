"""Every fault, through both clients, against a real server."""

import json
import socket
import time

import pytest

from judge.llm import faults as retries
from tests.support.provider import MODEL, Refuse, Say, verdict
from tests.support.shop import KEY


@pytest.fixture(params=["litellm", "direct"])
def judged(request, shop, provider, monkeypatch):
    monkeypatch.setattr(retries, "FIRST_WAIT", 0.01)

    def prepare(count, **judge):
        shop.judged_set(provider, count, judge={"client": request.param, **judge})

    return prepare


def statuses(outcome):
    return sorted(outcome.grade("kind").values())


def reserved_usd(shop):
    shop.judge("spend", "--csv", "calls.csv")
    rows = (shop.root / "calls.csv").read_text(encoding="utf-8-sig").splitlines()[1:]
    return sum(float(row.split(",")[6]) for row in rows)


@pytest.mark.parametrize("status", [429, 500, 502, 503, 529])
def test_a_passing_refusal_is_ridden_out_and_costs_nothing(shop, provider, judged, status):
    judged(1)
    provider.answer = lambda seen: Refuse(status) if seen.number < 2 else Say()
    outcome = shop.run("--budget", 1)
    assert (outcome.code, len(provider.seen)) == (0, 3)
    assert outcome.json["spend"]["judge_usd"] == pytest.approx(float(provider.bill))


def test_a_case_that_always_fails_is_an_error_and_the_rest_go_on(shop, provider, judged):
    judged(4)
    provider.answer = lambda seen: Refuse(500, "Broken.") if "Answer 2" in seen.prompt else Say()
    outcome = shop.run("--budget", 1)
    assert (outcome.code, statuses(outcome), len(provider.seen)) == (3, ["error", "pass", "pass", "pass"], 7)
    assert "Broken." in outcome.grade("kind", "reason")["c2"]
    assert outcome.json["metrics"]["pass_rate"]["n"] == 3


def test_retry_after_is_waited_for(shop, provider, judged):
    judged(1)
    provider.answer = lambda seen: Say() if seen.number else Refuse(429, headers={"Retry-After": "0.6"})
    assert shop.run("--budget", 1).code == 0
    assert provider.seen[1].at - provider.seen[0].at >= 0.6


FATAL = {
    "bad key": (Refuse(401, f"Incorrect API key provided: {KEY}"), "refused the key"),
    "unknown model": (Refuse(404, "The model does not exist.", "model_not_found"), "not known"),
    "quota": (Refuse(429, "You exceeded your current quota.", "insufficient_quota"), "no quota"),
    "low credit": (Refuse(400, "Your credit balance is too low."), "no quota"),
    "a day's wait": (Refuse(429, "Slow down.", headers={"Retry-After": "86400"}), "24 hours"),
}


@pytest.mark.parametrize("name", FATAL)
def test_a_fatal_fault_stops_the_judge_with_one_message_and_can_be_resumed(shop, provider, judged, name):
    refusal, words = FATAL[name]
    judged(20)
    provider.answer = lambda seen: refusal
    outcome = shop.run("--budget", 1, "--concurrency", 3)
    assert (outcome.code, outcome.json["spend"]["judge_usd"]) == (3, 0)
    assert len(provider.seen) <= 3
    assert outcome.err.count(words) == 1 and KEY not in outcome.out + outcome.err
    assert set(outcome.grade("max_words").values()) == {"pass"}

    provider.answer = lambda seen: Say()
    resumed = shop.run("--budget", 1, "--resume")
    assert (resumed.code, resumed.json["run"]) == (0, outcome.json["run"])


def test_a_dead_endpoint_stops_the_judge_and_costs_nothing(shop, provider, judged):
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        judged(20, api_base=f"http://127.0.0.1:{unused.getsockname()[1]}/v1")
        outcome = shop.run("--budget", 1, "--concurrency", 2)
    assert (outcome.code, outcome.json["spend"]["judge_usd"]) == (3, 0)
    assert outcome.json["spend"]["calls"] <= 6 and "can't be reached" in outcome.err

    judged(20)
    assert shop.run("--budget", 1, "--resume").code == 0


def test_a_provider_that_is_down_is_given_up(shop, provider, judged):
    judged(60)
    provider.answer = lambda seen: Refuse(503)
    outcome = shop.run("--budget", 1, "--concurrency", 2)
    assert outcome.code == 3 and "calls in a row" in outcome.err
    assert len(provider.seen) <= 24


def trickle(handler):
    handler.send_response(200)
    handler.send_header("Content-Type", "application/json")
    handler.send_header("Content-Length", "100")
    handler.end_headers()
    for _ in range(100):
        handler.wfile.write(b" ")
        time.sleep(0.05)


def hang_up(handler):
    handler.close_connection = True


def web_page(handler):
    handler.send_response(200)
    handler.send_header("Content-Type", "text/html")
    handler.send_header("Content-Length", "6")
    handler.end_headers()
    handler.wfile.write(b"<html>")


@pytest.mark.parametrize(
    "misbehave", [trickle, hang_up, web_page, lambda handler: handler.send_json(200, {"choices": []})]
)
def test_a_call_of_unknown_cost_is_charged_in_full_and_tried_twice(shop, provider, judged, misbehave):
    judged(1, timeout=1)
    provider.answer = lambda seen: misbehave
    outcome = shop.run("--budget", 1)
    spend = outcome.json["spend"]
    assert (statuses(outcome), len(provider.seen)) == (["error"], 2)
    assert 0 < spend["judge_usd"] == spend["estimated_usd"] == pytest.approx(reserved_usd(shop))


def test_the_deadline_bounds_a_call_with_its_retries(shop, provider, judged):
    judged(1, deadline=1)
    provider.answer = lambda seen: Refuse(503, headers={"Retry-After": "30"})
    assert (statuses(shop.run("--budget", 1)), len(provider.seen)) == (["error"], 1)


def test_an_answer_with_no_usage_counts_but_is_charged_in_full(shop, provider, judged):
    judged(2)
    provider.answer = lambda seen: Say(usage=False)
    outcome = shop.run("--budget", 1)
    assert outcome.code == 0
    assert outcome.json["spend"]["estimated_usd"] == pytest.approx(reserved_usd(shop))


def test_overbilling_is_booked_and_stops_the_run(shop, provider, judged):
    judged(5)
    provider.answer = lambda seen: Say(output_tokens=50_000)
    outcome = shop.run("--budget", 5, "--concurrency", 1)
    assert (outcome.code, statuses(outcome)) == (3, ["pass"] + ["skipped"] * 4)
    assert outcome.json["spend"]["judge_usd"] == pytest.approx(float(provider.bill))
    assert "billed" in outcome.err


def test_a_case_too_long_for_the_model_is_an_error_that_says_so(shop, provider, judged):
    judged(3)
    too_long = Refuse(400, "This model's maximum context length is 8192 tokens.", "context_length_exceeded")
    provider.answer = lambda seen: too_long if "Answer 1" in seen.prompt else Say()
    outcome = shop.run("--budget", 1)
    assert (statuses(outcome), len(provider.seen)) == (["error", "pass", "pass"], 3)
    assert outcome.grade("kind", "reason")["c1"].startswith("Too long")


def test_parameters_that_a_model_rejects_are_left_out_from_then_on(shop, provider, judged):
    def picky(seen):
        for name in ("temperature", "response_format"):
            if name in seen.body:
                return Refuse(400, f"Unsupported parameter: '{name}' is not supported with this model.")
        return Refuse(400, "Use 'max_completion_tokens' instead.") if "max_tokens" in seen.body else Say()

    judged(4)
    provider.answer = picky
    assert shop.run("--budget", 1, "--concurrency", 1).code == 0
    assert (len(provider.seen), provider.seen[-1].body["max_completion_tokens"]) == (7, 300)


def test_an_unreadable_verdict_gets_one_retry_and_is_never_cached(shop, provider, judged):
    judged(1)
    provider.answer = lambda seen: Say("All good, I think.")
    outcome = shop.run("--budget", 1)
    assert (statuses(outcome), outcome.grade("kind", "raw"), len(provider.seen)) == (
        ["error"],
        {"c0": "All good, I think."},
        2,
    )

    provider.answer = lambda seen: Say("Hm.") if seen.number == 2 else Say(verdict("fail"))
    assert statuses(shop.run("--budget", 1)) == ["fail"]


def test_a_key_echoed_in_a_verdict_is_stored_nowhere(shop, provider, judged):
    judged(2)
    provider.answer = lambda seen: Say(verdict("fail", f"I saw {KEY}") if "Answer 0" in seen.prompt else KEY)
    outcome = shop.run("--budget", 1)
    shop.judge("cache", "export", "shop")
    assert f"Bearer {KEY}" in provider.seen[0].headers.values()
    assert KEY not in json.dumps(outcome.json) + outcome.err
    assert not [path for path in shop.root.rglob("*") if path.is_file() and KEY.encode() in path.read_bytes()]


def test_concurrency_backs_off_on_429_and_recovers(shop, provider, judged):
    busy = []

    def answer(seen):
        busy.append(provider.in_flight)
        return Refuse(429) if seen.number in (0, 8, 12) else Say(delay=0.15)

    judged(70)
    provider.answer = answer
    assert shop.run("--budget", 5, "--concurrency", 8).code == 0
    assert max(busy[14:18]) <= 5 < max(busy[40:]) <= 8


def test_requests_per_minute_spaces_the_calls(shop, provider, judged):
    judged(6, requests_per_minute=300)
    started = time.monotonic()
    assert shop.run("--budget", 1).code == 0
    assert provider.seen[-1].at - started >= 5 * 0.2


def test_both_clients_share_cached_verdicts(shop, provider):
    for client in ("direct", "litellm"):
        shop.judged_set(provider, 2, judge={"client": client})
        assert shop.run("--budget", 1).json["judge"]["model"] == MODEL
    assert len(provider.seen) == 2


def test_a_firewall_that_forbids_one_case_does_not_block_the_rest(shop, provider, judged):
    judged(12)
    provider.answer = lambda seen: Refuse(403, "Blocked.") if "Answer 1 " in seen.prompt else Say()
    shop.run("--budget", 1, "--concurrency", 1)
    assert statuses(shop.run("--budget", 1, "--concurrency", 1, "--resume")) == ["error"] + ["pass"] * 11


def test_a_model_that_is_cut_off_every_time_is_not_paid_for_every_case(shop, provider, judged):
    judged(50)
    provider.answer = lambda seen: Say("", finish="length")
    outcome = shop.run("--budget", 5, "--concurrency", 1)
    assert (outcome.code, len(provider.seen)) == (3, 24) and "Raise max_tokens from 300" in outcome.err


def test_a_passing_server_error_that_names_a_parameter_does_not_drop_it(shop, provider, judged):
    judged(1)
    provider.answer = lambda seen: Say() if seen.number else Refuse(500, "GPU temperature is too high.")
    assert (shop.run("--budget", 1).code, provider.seen[-1].body["temperature"]) == (0, 0)


@pytest.mark.parametrize(("key", "code"), [(f"{KEY}\n", 0), ("sk-first\nsecond", 2)])
def test_a_key_is_trimmed_or_refused_before_it_can_cost_anything(shop, provider, judged, key, code):
    judged(1)
    shop.env["OPENAI_API_KEY"] = key
    assert shop.run("--budget", 1).code == code


def test_a_provider_fault_under_an_llm_agent_can_be_resumed(shop, provider):
    shop.judged_set(provider, 5, agent={"llm": MODEL, "api_base": provider.url, "client": "direct"})
    flags = ("--budget", 1, "--deterministic-only")
    provider.answer = lambda seen: Refuse(401, "Wrong key.")
    assert shop.run(*flags).code == 3
    provider.answer = lambda seen: Say("Hello.")
    assert shop.run(*flags, "--resume").json["cases"]["passed"] == 5
