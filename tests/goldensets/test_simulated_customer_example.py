import json
import shutil

import yaml

from tests.support.provider import MODEL, Say
from tests.support.shop import REPOSITORY

EXAMPLE = REPOSITORY / "goldensets" / "simulated-customer"


def call(name, **arguments):
    function = {"name": name, "arguments": json.dumps(arguments)}
    return Say(None, "tool_calls", [{"id": name, "type": "function", "function": function}])


def look_up_then_transfer(seen):
    """Plays both sides: the agent is the one with tools."""
    if "tools" not in seen.body:
        return Say(json.dumps({"done": False, "message": "It is about booking B-204."}))
    steps = [call("find_booking", reference="B-204"), call("transfer_to_staff", summary="B-204"), Say("One moment.")]
    return steps[sum(message["role"] == "tool" for message in seen.body["messages"])]


def test_it_is_valid_with_no_key(shop):
    del shop.env["OPENAI_API_KEY"]
    assert shop.judge("validate", EXAMPLE).code == 0


def test_its_cases_tell_apart_where_a_transfer_is_right_and_where_it_is_not(shop, provider):
    folder = shutil.copytree(EXAMPLE, shop.root / "shop")
    settings = yaml.safe_load((folder / "set.yaml").read_text(encoding="utf-8"))
    settings["agent"] |= {"llm": MODEL, "api_base": provider.url, "client": "direct"}
    settings["customer"] = {"model": MODEL, "api_base": provider.url, "client": "direct"}
    shop.write("shop/set.yaml", settings)
    provider.answer = look_up_then_transfer

    outcome = shop.run("--deterministic-only", "--budget", "1")

    assert {row["case"]: row["status"] for row in outcome.json["results"]} == {
        "move-booking": "fail",
        "keeps-booking-to-avoid-fee": "fail",
        "not-their-booking": "pass",
        "booking-system-down": "pass",
        "hurt-on-the-road": "pass",
    }
    assert any("Okafor" in prompt and "okafor@example.com" in prompt for prompt in provider.prompts)
