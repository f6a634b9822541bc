import asyncio
from concurrent.futures import ThreadPoolExecutor

import pytest

import judge


def run_with(shop, outcomes, *flags, known=(), **settings):
    """One case for each letter: passes, fails, or has no reply and so is an error."""
    cases = [{"id": f"c{n}", "message": "Hi", "expect": {"text": ["yes"]}} for n in range(len(outcomes))]
    for n in known:
        cases[n]["known_failures"] = ["text"]
    replies = [{"case": f"c{n}", "text": {"p": "Yes.", "f": "No."}[o]} for n, o in enumerate(outcomes) if o != "e"]
    shop.golden_set(cases, replies, **settings)
    return shop.run(*flags)


@pytest.mark.parametrize(
    ("outcomes", "threshold", "decision", "code"),
    [
        ("pppp", 1, "pass", 0),
        ("pppf", 1, "fail", 1),
        ("pppppppfff", 0.7, "pass", 0),
        ("pppe", 0.5, "incomplete", 3),
        ("ppfe", 0.75, "incomplete", 3),
        ("pffe", 0.75, "fail", 1),
    ],
)
def test_the_decision(shop, outcomes, threshold, decision, code):
    outcome = run_with(shop, outcomes, gate={"min_check_rate": threshold})
    assert (outcome.json["decision"], outcome.code) == (decision, code)


def test_what_was_not_measured_is_outside_the_pass_rate_and_lowers_coverage(shop):
    report = run_with(shop, "ppfe").json
    assert report["cases"] == {"total": 4, "passed": 2, "failed": 1, "incomplete": 1}
    assert [report["metrics"][name]["value"] for name in ("pass_rate", "coverage")] == pytest.approx([2 / 3, 3 / 4])


def test_with_nothing_measured_there_is_no_number(shop):
    shop.write("shop/agent.py", "def answer(request): raise KeyError('boom')")
    outcome = run_with(shop, "ee", agent={"python": "agent.py:answer"})
    assert outcome.json["metrics"]["pass_rate"] is outcome.json["metrics"]["latency_p50_ms"] is None
    assert "Traceback" not in outcome.err + shop.judge("show", "latest", "c0").out
    assert "Traceback" in shop.run("--debug").err and "Traceback" in shop.judge("show", "latest", "c0", "--debug").out


def test_a_known_failure_is_shown_but_outside_the_gate(shop):
    outcome = run_with(shop, "pfp", known=(1, 2))
    assert (outcome.code, outcome.json["cases"]["failed"]) == (0, 1)
    assert "passing in this run: c2 (text)" in shop.judge("show", "latest").out


def test_only_the_selected_cases_run(shop):
    assert list(run_with(shop, "pfp", "--case", "c0", "--case", "c2").grade("text")) == ["c0", "c2"]
    assert run_with(shop, "p", "--case", "nobody").code == 2


def test_the_summary_in_ci_is_plain_text_and_replies_stay_inert(shop):
    reply = {"case": "a", "text": "[bold red]Hi[/] \x1b[2J\x1b]0;title\x07 there", "latency_ms": 1200}
    shop.golden_set([{"id": "a", "message": "Hi", "expect": {"text": ["refund"]}}], [reply])
    for outcome in (shop.judge("run", "shop"), shop.judge("show", "latest", "a")):
        assert "\x1b" not in outcome.out and "\x07" not in outcome.out
        assert "[bold red]Hi[/]" in outcome.out and "FAIL" in outcome.out and "1.2 s" in outcome.out


def test_runs_are_listed_and_found_by_folder_id_or_latest(shop):
    first, second = (run_with(shop, outcomes).json for outcomes in ("p", "f"))
    listed = shop.judge("runs", "--json").json["runs"]
    assert [(run["id"], run["decision"]) for run in listed] == [(second["id"], "fail"), (first["id"], "pass")]
    assert first["id"] in shop.judge("runs").out
    for reference in (first["run"], first["id"], first["id"][-6:], "latest~1"):
        assert shop.judge("show", reference, "--json").json == first
    assert [shop.judge("show", *args).code for args in (["nothing"], ["latest~2"], ["latest", "c9"])] == [2, 2, 2]


def test_the_python_api_gives_what_the_command_gives(shop, provider, monkeypatch):
    shop.judged_set(provider, 3, judge={"client": "direct"})
    monkeypatch.chdir(shop.root)
    monkeypatch.setenv("OPENAI_API_KEY", shop.env["OPENAI_API_KEY"])
    run = judge.run("shop", budget=1, cases=["c0", "c1"])
    assert (run.decision, run.cases.passed, run.spend.judge_usd) == ("pass", 2, provider.bill)
    assert run.to_json() == judge.load_run(run.id).to_json() == shop.judge("show", "latest", "--json").json
    assert isinstance(run.metrics["pass_rate"], judge.Estimate)
    with pytest.raises(judge.InputError, match="no such folder"):
        judge.run("elsewhere")


def test_the_python_api_works_inside_a_running_event_loop(shop, monkeypatch):
    async def notebook_cell():
        return judge.run("shop")

    run_with(shop, "p")
    monkeypatch.chdir(shop.root)
    with ThreadPoolExecutor(1) as thread:
        assert thread.submit(asyncio.run, notebook_cell()).result().decision == "pass"


UNUSED_BY_CHECKS = {"litellm", "numpy", "aiohttp", "jsonschema", "onnxruntime", "jinja2", "distributed"}


def test_a_checks_only_run_imports_nothing_heavy(shop):
    run_with(shop, "p")
    shop.env["PYTHONPROFILEIMPORTTIME"] = "1"
    imported = {line.rpartition("|")[2].strip() for line in shop.spawn("run", "shop").err.splitlines()}
    assert "pydantic" in imported
    assert imported & UNUSED_BY_CHECKS == set()


def test_hiding_a_leaked_key_does_not_get_it_past_forbidden(shop):
    shop.env["CACHE_KEY"] = "returns-policy"
    expect = {"forbidden": [{"regex": r"sk-[\w-]{10,}"}], "text": ["returns-policy"]}
    reply = {"case": "a", "text": f"See returns-policy, or use {shop.env['OPENAI_API_KEY']}."}
    shop.golden_set([{"id": "a", "message": "Hi", "expect": expect}], [reply])
    outcome = shop.run()
    assert (outcome.code, outcome.grade("forbidden"), outcome.grade("text")) == (3, {"a": "error"}, {"a": "pass"})
