import json
import socket

import pytest

from tests.support.review import reviewing


@pytest.fixture
def unjudged(shop):
    shop.golden_set([{"id": "hello", "message": "Hi"}], [{"case": "hello", "text": "Hello."}])
    shop.run()
    return shop


@pytest.mark.parametrize(
    ("args", "message"),
    [
        (["--sample", "0"], '--sample takes a number from 1 up, or "all"'),
        (["--sample", "most"], '--sample takes a number from 1 up, or "all"'),
        (["--case", "helo"], 'Did you mean "hello"?'),
        (["--dimension", "brevty"], 'Did you mean "brevity"?'),
        (["--reviewer", "judge"], "Choose another"),
        (["--rater", "judge"], "Choose another"),
        (["latest", "nothing"], 'There is no run "nothing"'),
    ],
)
def test_bad_usage_is_explained(unjudged, args, message):
    outcome = unjudged.judge("review", "--no-browser", *args)
    assert (outcome.code, outcome.out) == (2, "")
    assert message in outcome.err


def test_a_port_in_use_is_a_clear_error(unjudged):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        outcome = unjudged.judge("review", "--no-browser", "--port", port)
    assert outcome.code == 2
    assert f"Port {port} is in use" in outcome.err


def test_the_address_comes_at_once_and_ctrl_c_ends_cleanly(unjudged):
    unjudged.write("shop/labels.jsonl", "torn\n")
    with reviewing(unjudged, "--json") as review:
        pass
    assert json.loads(review.first_line) == {
        "format": 1,
        "url": review.url,
        "items": 1,
        "labels": ["shop/labels.jsonl"],
    }
    assert (review.outcome.code, review.outcome.out) == (0, "")
    assert "labels.jsonl:1: this line is damaged" in review.outcome.err
    assert review.outcome.err.endswith("Stopped, with 0 new labels saved.\n")


def test_only_the_named_dimensions_are_asked(unjudged):
    with reviewing(unjudged, "--dimension", "brevity") as review:
        visitor = review.visitor("reviewer-a")
        assert visitor.answer(visitor.key_of("Hello."), "pass", dimension="brevity").status == 204
        assert "All done" in visitor.get("/").text
