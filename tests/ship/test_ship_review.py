import json
import signal

from tests.support.review import Visitor
from tests.support.shop import wait_for
from tests.support.tickets import LATER, answered, scored, ship, without

MIXED = "It costs $2. There might be a queue."


def test_a_hedge_that_nobody_has_read_is_no_excuse(shop):
    rows = without(scored(change=lambda n: {"agent_reply": MIXED, "wrong": n < 10}), "wrong_and_confident")
    result = ship(shop, rows).json
    gate = result["gates"]["wrong_confident"]
    assert (gate["value"], gate["status"], gate["hedge_unread"]) == (0.1, "fail", 10)
    assert "--review" in result["next_steps"]["wrong_confident"]


def test_labels_from_the_site_count_at_once(shop):
    rows = answered(3, by="bot", after=2)
    rows[1]["body"], rows[4]["body"], rows[7]["body"] = MIXED, "Adventure awaits!", "Adventure awaits!"
    rows[6]["body"] = rows[3]["body"]
    process = shop.start("ship", shop.write("t.jsonl", rows).name, "--review", "--no-browser", "--json", *LATER)
    try:
        visitor = Visitor(next(line for line in process.stderr if line.startswith("http")).strip()).sign_in("Kim")
        assert len(visitor.items()) == 3
        mixed, stock = visitor.key_of("There might be a queue"), visitor.key_of("Adventure awaits")
        answers = [(mixed, "correctness", "fail"), (mixed, "hedging", "pass"), (mixed, "overall_quality", 2)]
        for key, dimension, value in (*answers, (stock, "useful", "fail")):
            assert visitor.answer(key, value, "I checked.", dimension=dimension).status == 204
    finally:
        process.send_signal(signal.SIGINT)
    result = json.loads(wait_for(process).out)
    wrong, wait = result["gates"]["wrong_confident"], result["gates"]["first_useful_reply_s"]
    assert (wrong["value"], wrong["wrong_rate"]["value"], wait["never"]) == (0, 1, 2)
    assert result["gates"]["quality_delta"]["agent"]["value"] == 2
