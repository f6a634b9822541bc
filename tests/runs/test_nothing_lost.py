import json
import os
import resource
import shutil
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest

from tests.support.provider import Say, verdict
from tests.support.shop import wait_for

DIRECT = {"client": "direct"}
COUNTING_AGENT = """
import pathlib, time
def answer(request):
    with pathlib.Path(__file__).with_name("turns.log").open("a") as log:
        log.write(request["message"] + "\\n")
    time.sleep(0.02)
    return "About " + request["message"]
"""


def wait_until(condition):
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.005)


def turns(shop):
    log = shop.root / "shop/turns.log"
    return log.read_text().splitlines() if log.exists() else []


def live_set(shop, provider, count):
    shop.write("shop/agent.py", COUNTING_AGENT)
    shop.judged_set(provider, count, judge=DIRECT, agent={"python": "agent.py:answer", "family": "none"})


def edit(path, old, new):
    assert old in path.read_text()
    path.write_text(path.read_text().replace(old, new))


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_ends_the_run_quickly_with_a_readable_result(shop, provider, number):
    shop.judged_set(provider, 20, judge=DIRECT)
    provider.answer = lambda seen: Say(delay=30 if seen.number >= 6 else 0)
    process = shop.start("run", "shop", "--budget", 1, "--concurrency", 2, "--json")
    wait_until(lambda: len(provider.seen) == 8)
    process.send_signal(number)
    outcome = wait_for(process, timeout=15)
    assert (outcome.code, outcome.json["cases"]["passed"]) == (3, 6) and "Traceback" not in outcome.err
    assert outcome.json["spend"]["judge_usd"] >= provider.bill and outcome.json["spend"]["estimated_usd"] > 0

    provider.answer = lambda seen: Say()
    assert (shop.run("--budget", 1, "--resume").code, len(provider.seen)) == (0, 22)


def test_a_signal_stops_the_checking_of_recorded_replies_and_resume_finishes_it(shop):
    shop.write(
        "shop/own.py", "import os, signal\ndef stop(*_):\n    os.kill(os.getppid(), signal.SIGINT)\n    return True\n"
    )
    cases = [{"id": f"c{n}", "message": "Hi"} for n in range(600)]
    cases[0]["expect"] = {"python": "own.py:stop"}
    shop.golden_set(cases, [{"case": case["id"], "text": "Hello."} for case in cases])
    stopped = shop.spawn("run", "shop", "--json")
    assert (stopped.code, stopped.json["stops"]) == (3, ["The run was interrupted."])
    assert stopped.json["cases"]["passed"] == 1
    assert shop.spawn("run", "shop", "--json", "--resume").json["cases"]["passed"] == 600


def test_after_kill_9_only_the_calls_in_flight_are_repeated(shop, provider):
    live_set(shop, provider, 20)
    provider.answer = lambda seen: Say(delay=30 if seen.number >= 9 else 0)
    process = shop.start("run", "shop", "--budget", 1, "--concurrency", 3)
    wait_until(lambda: len(provider.seen) == 12)
    # Judging begins while the agent is still answering, and a turn in flight would be asked again too.
    [saved] = shop.root.glob(".judge/runs/*/conversations.jsonl")
    wait_until(lambda: saved.read_bytes().count(b"\n") == 20)
    assert "still going" in shop.run("--budget", 1, "--resume").err
    process.kill()
    process.communicate()
    killed = shop.judge("show", "latest", "--json").json
    assert (killed["decision"], killed["cases"]["passed"], killed["spend"]["calls"]) == ("incomplete", 9, 12)

    provider.answer = lambda seen: Say()
    shop.judge("cache", "clear")
    resumed = shop.run("--budget", 1, "--resume")
    assert (resumed.code, len(provider.seen), len(turns(shop))) == (0, 23, 20)
    assert resumed.json["spend"]["judge_usd"] >= provider.bill


def test_a_run_killed_while_answering_asks_again_only_what_was_in_flight(shop, provider):
    live_set(shop, provider, 60)
    process = shop.start("run", "shop", "--concurrency", 2)
    wait_until(lambda: len(turns(shop)) >= 10)
    process.kill()
    process.communicate()
    assert shop.run("--resume").json["cases"]["passed"] == 60
    assert len(turns(shop)) <= 62


@pytest.mark.parametrize("file", ["grades.jsonl", "conversations.jsonl", "verdicts.jsonl"])
def test_a_torn_last_line_loses_nothing_else(shop, provider, file):
    shop.judged_set(provider, 20, judge=DIRECT)
    path = Path(shop.run("--budget", "0.02").json["run"]) / file
    path.write_bytes(path.read_bytes()[:-9])
    assert shop.judge("show", "latest", "--json").json["decision"] == "incomplete"
    assert (shop.run("--budget", 1, "--resume").code, len(provider.seen)) == (0, 20)
    assert all(json.loads(line) for line in path.read_text().splitlines())
    assert shop.judge("show", "latest", "--json").json["decision"] == "pass"


def test_a_full_disk_is_one_clear_message_and_the_run_can_be_resumed(shop, provider):
    shop.judged_set(provider, [f"Reply {n}. " + "x" * 3000 for n in range(60)], judge=DIRECT)
    full = subprocess.run(
        [sys.executable, "-m", "judge", "run", "shop"],
        cwd=shop.root,
        env=os.environ | shop.env,
        capture_output=True,
        text=True,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (100_000, 100_000)),
    )
    assert full.returncode == 3 and "--resume" in full.stderr and "Traceback" not in full.stderr
    assert shop.run("--resume").json["cases"]["passed"] == 60


@pytest.mark.parametrize(
    ("file", "old", "new", "named"),
    [
        ("shop/cases.jsonl", "Query 3", "Another query", "the cases"),
        ("shop/replies.jsonl", "Answer 3", "Another answer", "the agent or its replies"),
        ("rubric.yaml", "Is it kind", "Is it warm", "the rubric"),
        ("shop/set.yaml", "max_tokens: 300", "max_tokens: 200", "the judge"),
    ],
)
def test_resume_refuses_changed_inputs(shop, provider, file, old, new, named):
    shop.judged_set(provider, 20, judge=DIRECT)
    shop.run("--budget", "0.02")
    calls = len(provider.seen)
    edit(shop.root / file, old, new)
    outcome = shop.run("--budget", 1, "--resume")
    assert (outcome.code, len(provider.seen)) == (2, calls) and named in outcome.err


def test_resume_remembers_the_flags_but_wants_a_budget(shop, provider):
    shop.judged_set(provider, 30, judge=DIRECT)
    shop.run("--budget", "0.02", "--votes", 3, "--case", "c1*")
    assert "--budget" in shop.run("--resume").err
    assert shop.run("--resume", "--budget", 1, "--votes", 5).code == 2
    assert (shop.run("--resume", "--budget", 1).json["cases"]["passed"], len(provider.seen)) == (11, 33)
    assert "no unfinished run" in shop.run("--resume", "--budget", 1).err


def test_a_regrade_applies_todays_checks_and_rubric_without_the_agent(shop, provider):
    live_set(shop, provider, 3)
    first = shop.run().json
    (shop.root / "shop/agent.py").unlink()
    edit(shop.root / "shop/cases.jsonl", "99", "2")
    provider.answer = lambda seen: Say(verdict("fail"))
    again = shop.judge("regrade", "latest", "--budget", 1, "--json")
    assert set(again.grade("max_words").values()) == set(again.grade("kind").values()) == {"fail"}
    assert (again.code, len(turns(shop))) == (1, 3)
    assert shop.judge("show", first["id"], "--json").json == first


def test_a_regrade_never_grades_a_reply_to_another_question(shop, provider):
    shop.judged_set(provider, 2)
    shop.run()
    shop.judged_set(provider, 3)
    edit(shop.root / "shop/cases.jsonl", "Query 1", "Something else")
    again = shop.judge("regrade", "latest", "--json")
    assert again.grade("answered") == {"c0": "pass", "c1": "error"} and "c2" in again.err


def test_a_stopped_regrade_can_be_resumed(shop, provider):
    shop.judged_set(provider, 20, judge=DIRECT)
    shop.run()
    stopped = shop.judge("regrade", "latest", "--budget", "0.02", "--json")
    resumed = shop.judge("regrade", "latest", "--budget", 1, "--resume", "--json")
    assert (stopped.code, resumed.code, resumed.json["id"]) == (3, 0, stopped.json["id"])


def test_a_run_outlives_its_golden_set(shop, provider):
    shop.write("shop/knowledge/returns.md", "You have a month.")
    shop.write("shop/own.py", "def check(reply, case): return 'Not to my taste.'")
    shop.judged_set(provider, 2, judge=DIRECT, defaults={"expect": {"python": "own.py:check"}})
    shop.write(
        "shop/replies.jsonl", [{"case": f"c{n}", "text": f"Soon, {n}.", "retrieved": ["returns"]} for n in range(2)]
    )
    shop.run()
    shutil.rmtree(shop.root / "shop")
    edit(shop.root / "rubric.yaml", "Is it kind", "Is it warm")
    assert "You have a month." in shop.judge("show", "latest", "c0").out
    again = shop.judge("regrade", "latest", "--budget", 1, "--json")
    assert (again.grade("kind")["c0"], again.grade("python")["c0"]) == ("pass", "fail")
    assert "You have a month." in provider.prompts[0] and "Is it warm" in provider.prompts[0]


def test_a_run_of_a_newer_format_is_refused(shop, provider):
    shop.judged_set(provider, 1)
    shop.run()
    edit(Path(shop.run().json["run"]) / "manifest.json", '"format": 1', '"format": 2')
    for command in ("show", "regrade"):
        outcome = shop.judge(command, "latest")
        assert outcome.code == 2 and "newer judge" in outcome.err
    assert "newer judge" in shop.judge("runs").err


def test_a_damaged_line_is_not_measured_and_is_named(shop, provider):
    shop.judged_set(provider, 3)
    edit(Path(shop.run().json["run"]) / "grades.jsonl", '{"case":"c1"', "garbage")
    shown = shop.judge("show", "latest", "--json")
    assert shown.json["decision"] == "incomplete" and "grades.jsonl:2" in shown.err


def test_a_run_is_not_resumed_on_a_ledger_that_has_forgotten_it(shop, provider):
    shop.judged_set(provider, 20, judge=DIRECT)
    shop.run("--budget", "0.02")
    (shop.root / ".judge/ledger.sqlite").unlink()
    outcome = shop.run("--budget", "0.02", "--resume")
    assert outcome.code == 2 and "ledger" in outcome.err


def test_a_run_with_replies_resumes_from_another_folder(shop, provider):
    shop.judged_set(provider, 20, judge=DIRECT)
    shop.run("--budget", "0.02", "--replies", "shop/replies.jsonl")
    shop.root /= "shop"
    assert shop.judge("run", ".", "--budget", 1, "--resume").code == 0
