import json
import time

from judge.core.grade import Grade
from judge.runs.themes import find_themes
from tests.support.provider import Say, verdict


def themes_of(shop, *flags):
    return shop.judge("themes", "latest", "--json", *flags).json["themes"]


def run_of(shop, rows, **settings):
    """Rows of (message, expectations, reply)."""
    cases = [{"id": f"c{n}", "message": message, "expect": expect} for n, (message, expect, _) in enumerate(rows)]
    shop.golden_set(cases, [{"case": f"c{n}", **row[2]} for n, row in enumerate(rows)], **settings)
    return shop.run("--markdown", "run.md", "--html", "run.html")


def test_one_grade_is_split_by_its_reasons_and_every_failed_case_is_in_a_theme(shop):
    rule = {"rules": {"small": {"action": ["refund", "credit"], "arguments": {"sum": {"max": 9}}}}, "max_words": 2}
    replies = [{"actions": [{"name": "refund", "arguments": {"sum": 10 + n}}]} for n in range(5)]
    replies += [{"actions": [{"name": "credit", "arguments": {"sum": 99}}]}] * 3 + [{"text": "a b c"}, {"text": "Ok"}]
    run_of(shop, [("Hi", rule, reply) for reply in replies])
    first, second, third = themes_of(shop)
    assert first["title"] == 'rules.small: refund has sum N, where the rule wants {"max": 9}'
    assert (first["cases"], first["share"], len(first["examples"])) == (["c0", "c1", "c2", "c3", "c4"], 5 / 9, 3)
    assert (second["cases"], third["cases"], third["grades"]) == (["c5", "c6", "c7"], ["c8"], ["max_words"])
    assert "1. rules.small: refund" in shop.judge("themes").out
    for report in ("run.md", "run.html"):
        assert "refund has sum N" in (shop.root / report).read_text("utf-8")


def test_reasons_that_all_differ_are_grouped_by_what_the_customers_asked(shop):
    rows = [(f"What does shipping to zone {n} cost?", {"text": [f"zone{n}"]}, {"text": f"Try {n}"}) for n in range(6)]
    rows += [(f"Where is parcel {n}?", {"text": [f"depot{n}"]}, {"text": f"In depot{n or 'X'}"}) for n in range(12)]
    run_of(shop, rows)
    shipping, rest = themes_of(shop)
    assert (len(shipping["cases"]), rest["cases"]) == (6, ["c6"]) and "on messages about" in shipping["title"]


def test_a_theme_whose_reasons_all_differ_is_named_after_the_fault(shop):
    rows = [("Hi", {"text": [f"zone{n}"]}, {"text": f"Depot {n}"}) for n in range(4)]
    rows += [("Hi", {"forbidden": [word]}, {"text": word}) for word in ("free", "never", "always")]
    rows += [("Hi", {"cards": 0}, {"text": "Ok", "cards": [{"title": "Tent"}] * n}) for n in (1, 2)]
    rows += [("Hi", {"max_words": 1}, {"text": "One two three"})]
    run_of(shop, rows)
    assert [theme["title"] for theme in themes_of(shop)] == [
        "text: the reply lacks the expected wording",
        "forbidden: the reply has forbidden wording",
        "cards: wanted 0 cards",
        "max_words: 3 words, 2 over the limit of 1",
    ]


def test_a_judges_theme_whose_reasons_all_differ_quotes_one(shop, provider):
    shop.judged_set(provider, ["Curt", "Vague"], judge={"client": "direct"})
    provider.answer = lambda seen: Say(verdict("fail", "Rude." if "Curt" in seen.prompt else "Unclear."))
    shop.run("--budget", 1)
    assert [theme["title"] for theme in themes_of(shop)] == ['kind: varied faults, such as "Rude."']


def test_a_python_checks_theme_is_named_after_its_function(shop):
    shop.write("shop/checks.py", "def is_polite(reply, case):\n    return reply['text']\n")
    run_of(shop, [("Hi", {"python": ["checks.py:is_polite"]}, {"text": text}) for text in ("Go away", "No")])
    assert [theme["title"] for theme in themes_of(shop)] == ["python: checks.py:is_polite fails"]


def test_one_stock_reply_to_many_questions_is_a_theme(shop):
    run_of(shop, [("Hi", {"text": [f"zone{n}"]}, {"text": "Tell me more."}) for n in range(3)])
    assert [theme["title"] for theme in themes_of(shop)] == ['text: the same wrong reply, "Tell me more."']


def test_an_unwanted_handoff_explains_what_is_missing_from_then_on_and_nothing_else(shop):
    wanted = {"handoff": False, "text": ["Friday"], "actions": ["find_order"], "cards": 1, "forbidden": ["sorry"]}
    turns = [{"message": "Hi", "expect": {"text": ["Hello"]}}, {"message": "When?"}]
    cases = [
        {"id": "a", "message": "When?", "expect": wanted},
        {"id": "b", "turns": turns, "expect": {"handoff": False}},
    ]
    replies = [{"case": "a", "text": "Sorry", "handoff": True}, {"case": "b", "turn": 1, "text": "What?"}]
    shop.golden_set(cases, [*replies, {"case": "b", "turn": 2, "text": "Bye", "handoff": True}])
    shop.run()
    assert [(theme["grades"], theme["cases"]) for theme in themes_of(shop)] == [
        (["handoff", "text", "cards", "actions"], ["a", "b"]),
        (["forbidden"], ["a"]),
        (["text"], ["b"]),
    ]


def test_grades_that_fail_together_are_one_theme(shop):
    run_of(shop, [("Hi", {"forbidden": ["sorry"], "handoff": False}, {"text": "Sorry", "handoff": True})] * 4)
    assert [theme["grades"] for theme in themes_of(shop)] == [["forbidden", "handoff"]]


def test_a_judges_failures_are_grouped_by_words_that_its_passes_lack_and_a_model_may_title_them(shop, provider):
    reasons = {"A": "The tone is fine but it invents a delivery date.", "B": "The tone is rude and mocking."}
    reasons |= {"C": "The tone is fine."}
    shop.judged_set(provider, [f"Kind{kind} {n}" for kind in "ABC" for n in range(4)], judge={"client": "direct"})

    def answer(seen):
        kind = seen.body["messages"][-1]["content"].split("Kind")[1][0]
        return Say(verdict("pass" if kind == "C" else "fail", reasons[kind]))

    provider.answer = answer
    shop.run("--budget", 1)
    free = themes_of(shop)
    assert sorted(theme["cases"][0] for theme in free) == ["c0", "c4"] and not any("tone" in t["title"] for t in free)
    calls = len(provider.seen)
    provider.answer = lambda seen: Say(json.dumps({"title": "Rude"}) if "rude" in seen.prompt else "No JSON")
    bought = themes_of(shop, "--budget", 1)
    assert [theme["cases"] for theme in bought] == [theme["cases"] for theme in free]
    assert [new["title"] for new, old in zip(bought, free, strict=True) if new != old] == ["kind: Rude"]
    assert len(provider.seen) == calls + 3


def test_a_comparison_shows_which_themes_grew(shop):
    for failing in (1, 5):
        run_of(shop, [("Hi", {"forbidden": ["sorry"]}, {"text": "Sorry" if n < failing else "Ok"}) for n in range(8)])
    [theme] = shop.judge("compare", "latest~1", "latest", "--json").json["grown_themes"]
    assert (theme["before"], theme["after"]) == (1, 5)
    assert theme["title"] in shop.judge("compare", "latest~1", "latest").out


def test_a_shared_report_has_no_theme_of_a_holdout_case(shop):
    cases = [{"id": f"c{n}", "message": "Hi", "holdout": True, "expect": {"forbidden": ["zebra"]}} for n in range(3)]
    shop.golden_set(cases, [{"case": case["id"], "text": "zebra"} for case in cases])
    shop.run("--holdout", "--markdown", "run.md", "--html", "run.html")
    assert not any("zebra" in (shop.root / name).read_text("utf-8") for name in ("run.md", "run.html"))


def test_ten_thousand_failures_take_seconds(shop, monkeypatch):
    import judge
    from judge.core.grade import Result

    run_of(shop, [("Hi", {}, {"text": "Ok"})])
    monkeypatch.chdir(shop.root)
    record = judge.load_run("latest").record
    case, words = record.inputs.cases["c0"], [a + b + c for a in "bcdfg" for b in "aeiou" for c in "lmnprstv"]
    for n in range(10_000):
        text = " ".join(words[n * step % len(words)] for step in range(1, 16))
        record.inputs.cases[f"c{n}"] = case.model_copy(update={"id": f"c{n}", "message": text})
        record.graded[f"c{n}", 0] = Result(f"c{n}", 0, {"kind": Grade.failed("kind", text, "judge")})
    began = time.process_time()
    assert len({case for theme in find_themes(record) for case in theme.cases}) == 10_000
    assert time.process_time() - began < 20
