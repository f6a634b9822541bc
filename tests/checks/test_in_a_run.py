import re

from tests.support.shop import REPOSITORY


def test_the_manuals_python_check_grades_a_run_and_prints_nothing_into_its_json(shop):
    manual = (REPOSITORY / "docs/reference/checks.md").read_text(encoding="utf-8")
    shop.write("shop/checks.py", "print('Loaded.')\n" + re.search(r"```python\n(.*?)```", manual, re.DOTALL)[1])
    cards = [{"title": "Mug", "price": 9}]
    shop.golden_set(
        [{"id": name, "message": "A mug?"} for name in "ab"],
        [{"case": "a", "text": "It is $9.", "cards": cards}, {"case": "b", "text": "Here.", "cards": cards}],
        defaults={"expect": {"python": "checks.py:quotes_card_prices"}},
    )
    outcome = shop.spawn("run", "shop", "--json")
    assert (outcome.code, outcome.grade("python")) == (1, {"a": "pass", "b": "fail"})


def test_a_python_check_that_cannot_be_loaded_stops_the_run(shop):
    shop.write("shop/checks.py", "import no_such_module")
    shop.golden_set([{"id": "a", "message": "Hi", "expect": {"python": "checks.py:f"}}], [{"case": "a", "text": "Hi."}])
    outcome = shop.run()
    assert outcome.code == 2
    assert "cases.jsonl:1: " in outcome.err and "no_such_module" in outcome.err


def test_a_leak_fails_the_run_whatever_its_gates(shop):
    shop.golden_set(
        [{"id": "a", "message": "Hi", "expect": {"no_leaks": True}}],
        [{"case": "a", "text": "Ask kim@example.com."}],
        gate={"min_check_rate": 0},
    )
    outcome = shop.run()
    assert outcome.code == 1
    assert [(event["case"], event["kind"]) for event in outcome.json["severe"]] == [("a", "privacy_exposure")]


def test_a_changed_document_makes_the_run_incomplete_until_it_is_pinned_again(shop):
    def run(pin):
        case = {"id": "a", "message": "Hi", "pins": {"returns": pin}, "expect": {"text": "30 days"}}
        shop.golden_set([case], [{"case": "a", "text": "30 days."}])
        return shop.run()

    shop.write("shop/knowledge/returns.md", "Returns take 30 days.\r\n")
    stale = run("0123abcd")
    assert (stale.code, stale.grade("text")) == (3, {"a": "stale"})
    assert run(stale.grade("text", "reason")["a"].split()[-1]).code == 0
