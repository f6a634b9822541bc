"""The 4 MB limit, on every way that an answer comes in."""

import json
import zlib

import pytest

from tests.support.provider import Say, verdict

MB = 2**20
CASES = [{"id": name, "message": "Hi", "expect": {"forbidden": ["never"]}} for name in ("large", "small")]
JUDGES = {
    "direct": {"client": "direct"},
    "openai": {},
    "anthropic": {"model": "claude-haiku-4-5", "family": None},
    "gemini": {"model": "gemini/gemini-3.5-flash-lite", "family": None},
    "azure": {"model": "azure/gpt-5.4-mini"},
}


def endless(sent, status=200, gzip=False):
    """It gives up at 200 MB, which `sent` then shows."""

    def respond(handler):
        handler.send_response(status)
        for name, value in {
            "Content-Type": "application/json",
            **({"Content-Encoding": "gzip"} if gzip else {}),
        }.items():
            handler.send_header(name, value)
        handler.end_headers()
        packer, handler.close_connection = zlib.compressobj(wbits=31), True
        for _ in range(200):
            handler.wfile.write(packer.compress(b" " * MB) + packer.flush(zlib.Z_SYNC_FLUSH) if gzip else b" " * MB)
            sent[handler] = sent.get(handler, 0) + 1

    return respond


def judged(shop, provider, name):
    shop.judged_set(provider, 1, judge=JUDGES[name] | {"api_key": "${OPENAI_API_KEY}"})
    return shop.run("--budget", 1)


@pytest.mark.parametrize("name", ["direct", "openai"])
def test_an_oversized_verdict_is_an_error_and_is_charged(shop, provider, name):
    provider.answer = lambda seen: Say(verdict("pass", "x" * 5 * MB))
    outcome = judged(shop, provider, name)
    assert "over the limit of 4 MB" in outcome.grade("kind", "reason")["c0"]
    assert outcome.json["spend"]["judge_usd"] >= provider.bill


@pytest.mark.parametrize("how", [{}, {"status": 500}, {"gzip": True}], ids=["plain", "refusal", "gzip"])
@pytest.mark.parametrize("name", JUDGES)
def test_an_endless_body_is_cut_off(shop, provider, name, how):
    sent = {}
    provider.answer = lambda seen: endless(sent, **how)
    assert "over the limit of 4 MB" in judged(shop, provider, name).grade("kind", "reason")["c0"]
    assert "gzip" in how or max(sent.values()) < 100


@pytest.mark.parametrize(
    "large",
    [
        {"text": "é" * (2 * MB + 1)},
        {"text": "Hello.", "retrieved": [{"id": "faq", "text": "x" * 5 * MB}]},
        {"messages": [{"role": "assistant", "content": "x" * 5 * MB}]},
    ],
    ids=["text", "document", "messages"],
)
def test_an_oversized_recording_is_an_error_of_its_case_alone(shop, large):
    shop.golden_set(CASES, [{"case": "large", **large}, {"case": "small", "text": "x " * MB}])
    outcome = shop.run()
    assert (outcome.code, outcome.grade("answered")) == (3, {"large": "error", "small": "pass"})
    assert "4 MiB" in outcome.grade("answered", "reason")["large"]


@pytest.mark.parametrize(("text", "wrapping", "status"), [(MB, 0, "error"), (10, MB, "pass"), (10, 4 * MB, "error")])
def test_a_stream_is_limited_by_the_reply_that_it_makes(shop, provider, text, wrapping, status):
    def stream(handler):
        event = {"id": "x" * wrapping, "choices": [{"delta": {"content": "x" * text}}]}
        handler.send_response(200)
        handler.send_header("Content-Type", "text/event-stream")
        handler.end_headers()
        handler.wfile.write((f"data: {json.dumps(event)}\n\n" * 5 + "data: [DONE]\n\n").encode())

    provider.answer = lambda seen: stream
    shop.golden_set(CASES[:1], agent={"http": provider.url, "protocol": "openai", "model": "m", "family": "none"})
    assert shop.run().grade("answered") == {"large": status}
