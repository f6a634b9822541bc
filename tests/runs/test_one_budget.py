"""Every command that pays, under each way of being stopped, held against the provider's own bill."""

import json
import os
import shutil
import signal
import subprocess
import sys
import threading
from collections import Counter
from contextlib import closing
from decimal import Decimal

import pytest

from judge.llm.ledger import Ledger
from tests.rubric_tools.test_tune import labelled
from tests.support.provider import MODEL, PRICE_TOML, Say, verdict
from tests.support.shop import dimension, wait_for
from tests.support.tickets import LATER, answered, judge_settings

CAP = Decimal("0.06")
IN_FLIGHT = 8
LEAK = "Card 4111 1111 1111 1111 is on file."
DIRECT = {"client": "direct"}
JUDGE = ("-m", "judge")


def llm_agent(provider, prompt="Help."):
    return {
        "llm": MODEL,
        "api_base": provider.url,
        "family": "other",
        "max_tokens": 500,
        "system_prompt": prompt,
    } | DIRECT


def answer(seen, **how):
    return Say(verdict(4 if '"score"' in seen.prompt else "pass"), **how)


def run(shop, provider):
    shop.judged_set(provider, 30, judge=DIRECT)
    return *JUDGE, "run", "shop", "--budget"


def regrade(shop, provider):
    shop.judged_set(provider, 30, judge=DIRECT)
    return *JUDGE, "regrade", shop.run().json["run"], "--budget"


def conversations(shop, provider):
    cases = [{"id": f"c{n}", "turns": [{"message": f"Part {turn} of {n}."} for turn in range(5)]} for n in range(10)]
    shop.golden_set(cases, agent=llm_agent(provider), defaults={"expect": {"no_leaks": True}})
    return *JUDGE, "run", "shop", "--deterministic-only", "--budget"


def shadow(shop, provider):
    shop.golden_set(agent=llm_agent(provider), defaults={"expect": {"no_leaks": True}})
    shop.write("tickets.jsonl", answered(40))
    return *JUDGE, "shadow", "tickets.jsonl", "--set", "shop", "--json", "--budget"


def redraft(shop, provider):
    *command, flag = shadow(shop, provider)
    assert shop.judge(*command[2:], flag, 5).code == 0
    provider.seen.clear()
    provider.bill = Decimal(0)
    return *command, "--redraft", flag


def ship(shop, provider):
    rows = [
        {"ticket_id": f"t{n}", "message": f"Parcel {n}?", "agent_reply": f"Friday, {n}.", "human_reply": f"Soon, {n}."}
        for n in range(4)
    ]
    shop.write("tickets.jsonl", rows)
    shop.write("knowledge/parcels.md", "A parcel will leave on Thursday.")
    shop.write("ship.yaml", {"judge": judge_settings(provider), "agent": {"family": "none"}})
    return *JUDGE, "ship", "tickets.jsonl", *LATER, "--budget"


def bench(shop, provider):
    cases = [{"id": f"c{n}", "message": f"Query {n}?", "expect": {"no_leaks": True}} for n in range(16)]
    shop.golden_set(cases, agent=llm_agent(provider))
    systems = {name: {"agent": llm_agent(provider, f"Be {name}.")} for name in "abc"}
    shop.write("shop/benchmark.yaml", {"name": "Trial", "systems": systems})
    return *JUDGE, "bench", "run", "shop/benchmark.yaml", "--out", "package", "--json", "--budget"


def rubric_test(shop, provider):
    shop.judged_set(provider, 1, dimensions=("kind", "clear", "brief", "calm"), judge=DIRECT)
    return *JUDGE, "rubric", "test", "rubric.yaml", "--budget"


def rubric_diff(shop, provider):
    shop.judged_set(provider, 16, judge=DIRECT)
    shop.write("new.yaml", {"name": "manners", "dimensions": {"kind": dimension("gentle")}})
    shop.run()
    return *JUDGE, "rubric", "diff", "rubric.yaml", "new.yaml", "--budget"


def rubric_tune(shop, provider):
    labelled(shop, provider)
    shutil.rmtree(shop.root / ".judge/cache")
    return *JUDGE, "rubric", "tune", "rubric.yaml", "--budget"


def plugin(shop, provider):
    for name in ("one", "two", "three"):
        shop.judged_set(provider, [f"Answer {n} of {name}." for n in range(12)], judge=DIRECT)
        (shop.root / "shop").rename(shop.root / name)
    shop.env["PYTEST_DISABLE_PLUGIN_AUTOLOAD"] = "1"
    return "-m", "pytest", "-p", "judge.pytest_plugin", "--golden-sets", "--golden-budget"


def start(shop, *command):
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "encoding": "utf-8"}
    return subprocess.Popen([sys.executable, *map(str, command)], cwd=shop.root, env=os.environ | shop.env, **pipes)


def complete(shop, *command):
    return shop.judge(*command[2:]) if command[:2] == JUDGE else wait_for(start(shop, *command))


def signalled(shop, provider, command, number, say=answer, after=14):
    """The signal is sent while the provider holds its answer to request `after`, and to any later one."""
    reached, sent = threading.Event(), threading.Event()

    def hold(seen):
        if seen.number >= after:
            reached.set()
            sent.wait(60)
        return say(seen, delay=0.1 * (seen.number >= after))

    provider.answer = hold
    process = start(shop, *command, 5)
    assert reached.wait(60), wait_for(process).err
    process.send_signal(number)
    sent.set()
    outcome = wait_for(process)
    provider.answer = answer
    return outcome


def booked(shop):
    with closing(Ledger(shop.root / ".judge")) as ledger:
        return sum(entry.charged for entry in ledger.entries())


def paid_twice(provider):
    return sum(count - 1 for count in Counter(provider.prompts).values())


@pytest.mark.parametrize("stop", ["budget", "run_usd", "SIGTERM", "SIGKILL"])
@pytest.mark.parametrize(
    "prepare",
    [run, regrade, conversations, shadow, redraft, ship, bench, rubric_test, rubric_diff, rubric_tune, plugin],
)
def test_a_stopped_command_keeps_its_cap_and_what_it_paid_for(shop, provider, prepare, stop):
    command = prepare(shop, provider)
    before = booked(shop)
    if stop.startswith("SIG"):
        stopped = signalled(shop, provider, command, getattr(signal, stop))
        assert len(provider.seen) <= 14 + IN_FLIGHT
    else:
        provider.answer = lambda seen: answer(seen, greedy=True)
        shop.write("budgets.toml", PRICE_TOML + (f"[limits]\nrun_usd = {CAP}" if stop == "run_usd" else ""))
        stopped = complete(shop, *command, CAP if stop == "budget" else 5)
        assert CAP / 2 < provider.bill <= CAP
        shop.write("budgets.toml", PRICE_TOML)
    assert stopped.code in ((-9,) if stop == "SIGKILL" else (1, 2) if prepare is plugin else (3,)), stopped.err
    assert "Traceback" not in stopped.err
    assert provider.bill <= booked(shop) - before

    calls, resume = len(provider.seen), ["--resume"] if prepare in (run, regrade, conversations) else []
    finished = complete(shop, *command, 5, *resume)
    assert len(provider.seen) > calls and "no room" not in finished.out + finished.err
    assert paid_twice(provider) <= (IN_FLIGHT if stop == "SIGKILL" else 0)


def leaking(seen, **how):
    return Say(LEAK if seen.number == 0 else "On Friday.", **how)


def test_a_killed_benchmark_keeps_its_severe_events(shop, provider):
    command = bench(shop, provider)
    signalled(shop, provider, command, signal.SIGKILL, leaking)
    assert "privacy_exposure" in shop.judge(*command[2:], 5, "--again", "a", "--reason", "Killed").out


@pytest.mark.parametrize("prepare", [shadow, redraft])
def test_ship_reports_the_severe_events_of_a_killed_shadow(shop, provider, prepare):
    command = prepare(shop, provider)
    signalled(shop, provider, command, signal.SIGKILL, leaking, after=30)
    assert "privacy_exposure" in shop.judge("ship", "tickets.jsonl", "--json", *LATER).out
    finished = shop.judge(*command[2:], 5).json
    assert [event["kind"] for event in finished["severe"]] == ["privacy_exposure"]
    pairs = (shop.root / finished["drafts"]).read_text().splitlines()
    assert len(pairs) == (80 if prepare is redraft else 40) and all(json.loads(one)["human_reply"] for one in pairs)


def test_a_finished_redraft_can_be_repeated_and_a_new_agent_begins_its_own(shop, provider):
    command = redraft(shop, provider)[2:]
    assert [shop.judge(*command, 5).json["tickets"]["drafted"] for _ in range(2)] == [40, 40]
    assert 0 < shop.judge(*command, "0.008").json["tickets"]["drafted"] < 40
    shop.golden_set(agent=llm_agent(provider, "Help more."))
    assert shop.judge(*command, 5).json["tickets"]["drafted"] == 40


@pytest.mark.parametrize("prepare", [shadow, redraft, bench])
def test_two_commands_at_once_pay_once(shop, provider, prepare):
    command, reached, waiting = prepare(shop, provider), threading.Event(), threading.Event()

    def hold(seen):
        reached.set()
        waiting.wait(60)
        return answer(seen)

    provider.answer = hold
    first = start(shop, *command, 5)
    assert reached.wait(60)
    second = start(shop, *[word.replace("package", "other") for word in command], 5)
    assert any(line.startswith("Waiting for another") for line in second.stderr)
    waiting.set()
    assert wait_for(first).code == wait_for(second).code == (3 if prepare is bench else 0)
    assert paid_twice(provider) == 0
