"""The harness from a program or a notebook."""

import asyncio
import json
import sys
import time
from datetime import date
from functools import partial
from pathlib import Path

import pandas
import pytest

import judge
from tests.support.shop import KEY, dimension
from tests.support.tickets import judge_settings

CASES = [
    {"id": f"c{n}", "message": f"Q{n}", "tags": {"odd": n % 2}, "expect": {"forbidden": ["voucher"]}} for n in range(8)
]


@pytest.fixture(autouse=True)
def in_the_project(shop, monkeypatch):
    monkeypatch.chdir(shop.root)
    monkeypatch.delenv("JUDGE_HOME", raising=False)
    monkeypatch.setenv("OPENAI_API_KEY", KEY)


def hello(request):
    return "Hello."


def test_a_closure_answers_and_the_commands_take_the_run(shop):
    seen = []

    async def polite(request):
        seen.append(request["message"])
        return {"text": f"On {request['message']}."}

    checks = {"on_topic": lambda reply, case: case["message"] in reply["text"]}
    a = judge.run(CASES, agent=polite, checks=checks)
    b = judge.run(CASES, replies=["A <b>voucher</b>."] * 8, checks=checks)
    assert (a.decision, b.decision, len(seen)) == ("pass", "fail", 8)
    assert (a.results[1].message, a.results[1].reply.text, len(a.results[1].turns)) == ("Q1", "On Q1.", 1)
    comparison = judge.compare(a, b.id)
    assert (comparison.verdict, comparison.regressed, comparison.fixed) == ("worse", [case["id"] for case in CASES], [])
    printed = shop.judge("compare", a.id, b.id, "--json").json
    assert printed == comparison.to_json() and all(hasattr(comparison, key) for key in printed)
    for shown in (b, comparison):
        assert "&lt;b&gt;voucher" in shown._repr_html_() and "<b>" not in shown._repr_html_()
    assert "On Q1." in shop.judge("show", a.id, "c1").out
    regraded = shop.judge("regrade", a.id, "--json")
    assert (regraded.code, set(regraded.grade("python").values())) == (0, {"pass"})
    assert "is gone" not in regraded.err


def test_it_works_where_an_event_loop_is_running():
    async def waits(reply, case):
        await asyncio.sleep(0)
        return "no"

    async def cell():
        return judge.run(CASES[:1], replies=["Hi."], checks=waits)

    assert asyncio.run(cell()).results[0].grades["python"].reason == "waits: no"


def test_an_agents_faults_are_results():
    async def later(message):
        await asyncio.sleep(30 if message == "Q3" else 0)
        sys.exit(1)

    def agent(request):
        request["context"]["changed"] = True
        faults = {"Q0": lambda: 1 / 0, "Q1": object, "Q2": sys.exit, "Q5": partial(time.sleep, 2)}
        return faults.get(request["message"], partial(later, request["message"]))()

    run = judge.run(CASES[:6], agent=agent, settings={"agent": {"timeout": 0.5}})
    causes = ["ZeroDivisionError", "type object", "SystemExit", "timed out", "sys.exit(1)", "timed out"]
    for result, cause in zip(run.results, causes, strict=True):
        assert cause in result.grades["answered"].reason and result.reply is None
    assert (run.decision, run.results[0].message, run.record.inputs.cases["c0"].context) == ("incomplete", "Q0", {})


def test_a_frame_is_read_as_a_spreadsheet_and_rows_make_one():
    frame = pandas.DataFrame(
        [
            {"id": 1, "message": "Hi", "max_words": 1, "tag:risk": "high", "expires": date(2999, 1, 1)},
            {"id": 2, "message": "Ho", "text": "Hello\nthere", "expect": {"python": [lambda r, c: True]}},
            {"id": 3, "message": "Ha", "forbidden": ["x", {"word": "hello"}], "context": {"n": "007"}},
        ]
    )
    replies = pandas.DataFrame({"case": [1, 2, 3], "text": "Hello there", "latency_ms": [1.5, None, 3]})
    run = judge.run(frame.set_index("id"), replies=replies, checks=[lambda r, c: {"pass": True, "score": 0.5}])
    table = pandas.DataFrame(run.rows()).set_index("case")
    assert list(table["status"]) == ["fail", "pass", "fail"]
    assert list(table.loc["1", ["grade:max_words", "tag:risk", "reply", "latency_ms"]]) == [
        "fail",
        "high",
        "Hello there",
        1.5,
    ]
    assert set(table["score:lambda"]) == {0.5} and len({tuple(row) for row in run.rows()}) == 1
    assert run.record.inputs.cases["3"].context == {"n": "007"}


def test_a_folder_takes_a_function_replies_and_checks(shop):
    shop.golden_set(CASES[:2], None, agent={"python": "gone.py:answer", "family": "none", "handoff_action": "transfer"})
    run = judge.run("shop", agent=lambda request: {"text": "A voucher.", "actions": ["transfer"]})
    assert run.decision == "fail" and run.results[0].reply.handoff
    assert run.to_json()["agent"] == {"kind": "function", "model": None, "family": "none"} | run.to_json()["agent"]
    replies = [{"case": f"c{n}", "text": "Hi."} for n in range(2)]
    checked = judge.run("shop", replies=replies, checks=[lambda reply, case: False])
    assert checked.grades["python"].failed == 2
    assert set(shop.judge("regrade", checked.id, "--json").grade("python").values()) == {"fail"}


@pytest.mark.parametrize(("tags", "total"), [({"odd": "1"}, 4), ({"odd": 0}, 4), ({"odd": [0, 1]}, 8), ("odd=1", 4)])
def test_tags_filter(tags, total):
    assert judge.run(CASES, agent=hello, tags=tags).cases.total == total


def test_a_rubric_in_code_is_judged_under_the_budget_and_cached(shop, provider):
    given = {"rubric": {"dimensions": {"kind": dimension("kind")}}, "settings": {"judge": judge_settings(provider)}}
    with pytest.raises(judge.InputError, match="same family"):
        judge.run(CASES, agent=hello, budget=1, family="till", **given)
    stopped = judge.run(CASES, agent=hello, budget=0, family="none", **given)
    assert (stopped.decision, provider.seen) == ("incomplete", [])
    assert "--resume" not in shop.judge("show", stopped.id).out
    assert shop.judge("regrade", stopped.id, "--budget", 1).code == 0
    run = judge.run(CASES, agent=hello, budget=1, family="none", **given)
    assert (run.decision, len(provider.seen), run.spend.cached, run.rows()[0]["grade:kind"]) == ("pass", 8, 8, "pass")


@pytest.mark.parametrize(
    ("cases", "arguments", "message"),
    [
        ([*CASES, {"id": "x", "question": "Hi"}], {}, r'cases\[8\]: unknown key "question".*"message"'),
        ([CASES[0], CASES[0]], {}, r"cases\[1\]: duplicate id.*cases\[0\]"),
        ([{"id": "a", "message": "Hi", "context": {"db": object()}}], {}, r"cases\[0\]: .*type object"),
        (["Hi"], {}, r"cases\[0\]: .*mapping"),
        (CASES[0], {}, "list of dicts"),
        (None, {}, "list of dicts"),
        ([], {}, "empty"),
        (CASES, {"agent": None}, "Nothing answers"),
        (CASES, {"agent": "agent.py:answer"}, "function of one argument"),
        (CASES, {"agent": lambda: ""}, "function of one argument"),
        (CASES, {"replies": ["Hi"]}, "not both"),
        (CASES, {"agent": None, "replies": ["Hi"]}, "1 for 8"),
        (CASES, {"agent": None, "replies": [{"text": "Hi"}]}, r'replies\[0\]: .*"case"'),
        (CASES, {"agent": None, "replies": [{"case": "c0"}] * 2}, r"replies\[1\]: .* at replies\[0\]"),
        (CASES, {"checks": ["short"]}, r"checks\[0\] must be a function"),
        (CASES, {"checks": [lambda reply: True]}, r"\(reply, case\)"),
        (CASES, {"rubric": "suport"}, 'mean "support"'),
        (CASES, {"rubric": {"dimension": {}}}, 'mean "dimensions"'),
        (CASES, {"rubric": 3}, "a name, a path or a dict"),
        (CASES, {"settings": {"gaet": {}}}, 'mean "gate"'),
        (CASES, {"settings": {"gate": {"tags": {"odd=2": {"min_pass_rate": 1}}}}}, "no case has the tag"),
        (pandas.DataFrame({"id": [1], "question": ["Hi"]}), {}, 'no column is "message".* in settings'),
        (pandas.DataFrame({"id": [1, 2], "message": ["Hi", None]}), {}, r'cases\[1\]: .*"message"'),
        (CASES, {"bugdet": 1}, 'mean "budget"'),
        (CASES, {"budget": [1]}, "budget"),
        (CASES, {"repeats": "2"}, "repeats must be a whole number"),
        (CASES, {"concurrency": None}, "concurrency must be"),
        (CASES, {"baseline": 3}, "baseline must be"),
        (CASES, {"tags": {"odd": []}}, "no value"),
        (CASES, {"cases": CASES}, "first argument"),
        (CASES, {"resume": True}, "can't be resumed"),
        (CASES, {"cluster": "local:2"}, "can't be sent"),
    ],
)
def test_a_wrong_argument_is_an_input_error_with_its_place_and_remedy(cases, arguments, message):
    with pytest.raises(judge.InputError, match=message):
        judge.run(cases, **{"agent": hello} | arguments)


def test_long_work_shows_progress_only_in_a_notebook(monkeypatch, capsys):
    monkeypatch.setattr("judge.api.notebook._SECONDS_BETWEEN_UPDATES", 0)
    judge.run(CASES, agent=hello)
    assert capsys.readouterr().out == ""
    monkeypatch.setitem(sys.modules, "ipykernel", sys)
    judge.run(CASES, agent=hello)
    assert capsys.readouterr().out.endswith("8 of 8\n")


def test_the_example_notebook_runs():
    notebook = json.loads((Path(__file__).parents[2] / "examples/notebook.ipynb").read_text(encoding="utf-8"))
    names = {}
    for cell in notebook["cells"]:
        exec("".join(cell["source"]) if cell["cell_type"] == "code" else "", names)
    assert (names["today"].decision, names["comparison"].verdict) == ("pass", "worse")


def test_every_public_name_can_be_imported():
    assert [getattr(judge, name).__name__ for name in judge.__all__] == judge.__all__
