import re

import pytest

CASES = [{"id": "a", "message": "Hi"}, {"id": "b", "message": "Hi", "holdout": True}]
REPLIES = [{"case": "a", "text": "Hello"}, {"case": "b", "text": "Hello"}]


def test_a_valid_set_gets_one_line(shop):
    shop.golden_set(CASES, REPLIES, version=3)
    shop.write("shop/knowledge/help/returns.md", "30 days")
    result, facts = shop.judge("validate", "shop"), shop.judge("validate", "shop", "--json").json
    counts = "2 cases (1 held out), 1 document, rubric support with 5 dimensions"
    assert (result.code, result.err) == (0, "")
    assert result.out == f"shop (version 3) is valid: {counts}, digest {facts['digest'][:12]}.\n"
    assert (facts["valid"], facts["cases"], list(facts["knowledge"])) == (True, 2, ["help/returns"])


def test_problems_of_set_cases_rubric_and_replies_come_at_once(shop):
    shop.golden_set([{"id": "a"}], [{"text": "Whose?"}], rubric="rubric.yaml", retrieval_k="many")
    shop.write("shop/rubric.yaml", "dimensions: {}")
    result = shop.judge("validate", "shop", "--json")
    assert (result.code, result.json["valid"]) == (2, False)
    places = [("set.yaml", 5), ("cases.jsonl", 1), ("replies.jsonl", 1), ("rubric.yaml", 1)]
    assert [(problem["file"][5:], problem["line"]) for problem in result.json["problems"]] == places
    assert re.search(r"^shop.set\.yaml:5: retrieval_k must be a whole number", result.err)


def test_warnings_leave_the_set_valid(shop):
    cases = [CASES[0] | {"expires": "2020-01-01"}, CASES[1]]
    shop.golden_set(cases, REPLIES[:1], judge={"api_key": "${NOT_SET}"})
    result = shop.judge("validate", "shop", "--json")
    assert (result.code, len(result.json["warnings"])) == (0, 3)
    for words in ("NOT_SET", '"a" is stale', "has no reply"):
        assert words in result.err


def test_an_http_agent_is_checked_and_not_called(shop, provider):
    shop.golden_set(CASES, agent={"http": provider.url})
    assert (shop.judge("validate", "shop").code, provider.prompts) == (0, [])
    shop.golden_set(CASES, agent={"http": provider.url, "mapping": {"text": "data..answer"}})
    result = shop.judge("validate", "shop")
    assert (result.code, "JMESPath" in result.err) == (2, True)


def test_a_wrong_folder_points_to_the_sets_nearby(shop):
    shop.golden_set(CASES, REPLIES)
    for path in ("shpo", ".", "shop/cases.jsonl"):
        result = shop.judge("validate", path)
        assert (result.code, "Did you mean shop?" in result.err) == (2, True)


@pytest.mark.parametrize(
    ("agent", "told"),
    [
        ({"http": "localhost:8000"}, "set.yaml:2: agent.http must be a whole URL"),
        ({"command": ["no-such-program"]}, "set.yaml:2: agent.command: there is no program"),
        ({"python": "agent.py:answer", "mapping": {"text": "a-b"}}, "set.yaml:4: agent.mapping.text"),
        ({"llm": "openai/till", "knowledge": "search"}, "set.yaml:3: agent.knowledge is search"),
    ],
)
def test_an_agents_problems_come_with_their_line_beside_those_of_the_cases(shop, agent, told):
    shop.write("shop/agent.py", "def answer(request): return 'Hi'")
    shop.golden_set([{"id": "a", "mesage": "Hi"}], agent=agent)
    outcome = shop.judge("validate", "shop")
    assert (outcome.code, told in outcome.err, "cases.jsonl:1" in outcome.err) == (2, True, True), outcome.err


def test_an_llm_agent_is_valid_with_no_key_or_price(shop):
    shop.golden_set([{"id": "a", "message": "Hi"}], agent={"llm": "unknown/model"})
    assert shop.judge("validate", "shop").code == 0
