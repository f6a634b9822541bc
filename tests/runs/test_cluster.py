"""A real Dask cluster on loopback, whose workers are processes with their own folder and environment."""

import json
import os
import socket
import subprocess
import sys
import threading
import time
from datetime import timedelta
from decimal import Decimal

import pytest

from judge.runs.cluster import workers
from tests.support import tickets
from tests.support.bench import Benchmark
from tests.support.provider import Say, verdict

WORKER_KEY = "sk-worker-not-a-real-key-81aa"
DIRECT = {"client": "direct"}
AGENT = """
import os, pathlib, time
from helper import GREETING

def answer(request):
    here = pathlib.Path(__file__).parent
    with open(request["context"]["log"], "a") as log:
        log.write(request["message"] + "\\n")
    time.sleep(request["context"].get("seconds", 0))
    files = sorted(path.name for path in here.iterdir() if path.is_file())
    return {"text": f"{GREETING} {request['message']}", "cards": [{"files": files, "side": os.environ.get("SIDE")}]}
"""


class Farm:
    def __init__(self, folder):
        self.folder, self.processes = folder, []
        self.start("distributed.cli.dask_scheduler", "--port", "0", "--no-dashboard")
        self.address = self.wait_for(lambda: json.loads((folder / "scheduler.json").read_text())["address"])

    def start(self, module, *flags):
        common = ["--host", "127.0.0.1", "--dashboard-address", "127.0.0.1:0", "--scheduler-file", "scheduler.json"]
        env = os.environ | {"OPENAI_API_KEY": WORKER_KEY, "SIDE": "worker"}
        process = subprocess.Popen(
            [sys.executable, "-m", module, *common, *flags], cwd=self.folder, env=env, stderr=subprocess.DEVNULL
        )
        self.processes.append(process)
        return process

    def fill(self):
        """Two live workers."""
        from distributed import Client

        while len(self.workers()) < 2:
            self.start("distributed.cli.dask_worker", "--nthreads", "1", "--no-nanny", "--no-dashboard")
        with Client(self.address, set_as_default=False) as client:
            client.wait_for_workers(2, timeout=120)

    def workers(self):
        return [process for process in self.processes[1:] if process.poll() is None]

    def wait_for(self, read):
        for _ in range(1200):
            try:
                return read()
            except (OSError, ValueError):
                time.sleep(0.1)
        raise TimeoutError


@pytest.fixture(scope="module")
def standing_farm(tmp_path_factory):
    farm = Farm(tmp_path_factory.mktemp("farm"))
    yield farm
    for process in farm.processes:
        process.kill()
        process.wait()


@pytest.fixture
def farm(standing_farm):
    standing_farm.fill()
    return standing_farm


def live_set(shop, provider, count, seconds=0):
    shop.write("shop/agent.py", AGENT)
    shop.write("shop/helper.py", "GREETING = 'About'")
    context = {"log": str(shop.root / "turns.log"), "seconds": seconds}
    agent = {"python": "agent.py:answer", "family": "none"}
    shop.judged_set(provider, count, judge=DIRECT, agent=agent, defaults={"context": context})
    (shop.root / "shop/replies.jsonl").unlink()


def turns(shop):
    log = shop.root / "turns.log"
    return log.read_text().splitlines() if log.exists() else []


def kill_a_worker_when(farm, condition):
    def watch():
        deadline = time.monotonic() + 120
        while not condition() and time.monotonic() < deadline:
            time.sleep(0.005)
        victim = farm.workers()[0]
        victim.kill()
        victim.wait()

    watcher = threading.Thread(target=watch, daemon=True)
    watcher.start()
    return watcher


def verdicts(outcome):
    return [(r["case"], {name: g["status"] for name, g in r["grades"].items()}) for r in outcome.json["results"]]


def test_workers_get_the_agent_but_no_cases_and_use_their_own_keys(shop, provider, farm):
    live_set(shop, provider, 6)
    provider.answer = lambda seen: Say(verdict("fail" if "About Query 2" in seen.prompt else "pass"))
    local = shop.run("--budget", 1)
    shop.env = {}
    spread = shop.run("--budget", 1, "--cluster", farm.address)
    assert (spread.code, verdicts(spread)) == (1, verdicts(local))
    assert {seen.headers["Authorization"] for seen in provider.seen[6:]} == {f"Bearer {WORKER_KEY}"}
    (conversation,) = shop.judge("show", "latest", "c0", "--json").json["conversations"]
    assert conversation["exchanges"][0]["reply"]["cards"] == [{"files": ["agent.py", "helper.py"], "side": "worker"}]


def test_the_cap_holds_and_no_verdict_is_lost_when_a_worker_is_killed(shop, provider, farm):
    shop.judged_set(provider, 120, judge=DIRECT)
    provider.answer = lambda seen: Say(greedy=True, delay=0.2)
    watcher = kill_a_worker_when(farm, lambda: len(provider.seen) >= 14)
    outcome = shop.run("--budget", "0.40", "--cluster", farm.address)
    watcher.join()
    spend = outcome.json["spend"]
    assert Decimal("0.3") < provider.bill <= Decimal(str(spend["judge_usd"])) <= Decimal("0.40")
    assert spend["estimated_usd"] > 0 and len(provider.seen) <= spend["calls"]
    assert set(outcome.grade("kind").values()) == {"pass", "skipped"} and "lost 1 worker" in outcome.err

    provider.answer = lambda seen: Say()
    assert shop.run("--budget", 5, "--resume", "--cluster", farm.address).json["cases"]["passed"] == 120


def test_a_turn_on_a_killed_worker_is_not_sent_again_until_the_user_resumes(shop, provider, farm):
    live_set(shop, provider, 12, seconds=0.5)
    watcher = kill_a_worker_when(farm, lambda: len(turns(shop)) >= 4)
    outcome = shop.run("--cluster", farm.address, "--concurrency", 4)
    watcher.join()
    lost = [case for case, status in outcome.grade("answered").items() if status != "pass"]
    assert outcome.code == 3 and 1 <= len(lost) <= 3 and "may have acted" in outcome.err
    assert len(turns(shop)) == len(set(turns(shop)))
    assert shop.run("--resume").json["cases"]["passed"] == 12


def test_a_worker_without_what_it_needs_is_named_before_anything_is_spent(shop, provider, farm):
    shop.judged_set(provider, 2, judge={"api_key": "${ONLY_HERE}", **DIRECT})
    shop.env["ONLY_HERE"] = "made-up-key-5"
    outcome = shop.run("--budget", 1, "--cluster", farm.address)
    assert (outcome.code, provider.seen) == (2, []) and "On the worker" in outcome.err and "ONLY_HERE" in outcome.err


def test_a_credential_written_in_the_set_is_never_sent(shop, provider):
    shop.judged_set(provider, 1, judge={"api_key": "sk-written-in-the-file-1"})
    outcome = shop.run("--budget", 1, "--cluster", "local")
    assert outcome.code == 2 and "${NAME}" in outcome.err


def test_an_address_with_no_scheduler_is_bad_input(shop, provider, monkeypatch):
    monkeypatch.setattr(workers, "CONNECT_SECONDS", 0.5)
    shop.judged_set(provider, 1)
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        outcome = shop.run("--cluster", f"tcp://127.0.0.1:{unused.getsockname()[1]}")
    assert outcome.code == 2 and "No Dask cluster" in outcome.err


@pytest.fixture
def local_clusters(monkeypatch):
    """Those that were started."""
    import distributed

    started = []

    class Counted(distributed.LocalCluster):
        def __init__(self, **settings):
            started.append(self)
            super().__init__(**settings)

    monkeypatch.setattr(distributed, "LocalCluster", Counted)
    return started


def test_shadow_and_ship_each_start_one_local_cluster_for_all_their_runs(shop, provider, local_clusters):
    rows = tickets.answered(3, columns=lambda n: {"start": tickets.START + timedelta(n)})
    tickets.shadowed(shop, rows, 'return request["as_of"] + " it leaves."', judge=tickets.judge_settings(provider))
    drafted = shop.judge("shadow", "tickets.jsonl", "--set", "shop", "--redraft", "--cluster", "local", "--json").json
    assert (drafted["tickets"]["drafted"], len(drafted["runs"]), len(local_clusters)) == (3, 3, 1)
    provider.answer = tickets.grading()
    gates = tickets.ship(shop, rows, "--set", "shop", "--budget", 1, "--cluster", "local").json["gates"]
    assert (gates["quality_delta"]["n"], gates["wrong_confident"]["n"]) == (3, 3)
    assert [cluster.status.name for cluster in local_clusters] == ["closed", "closed"]


def test_a_benchmark_starts_one_local_cluster_and_none_with_nothing_to_collect(shop, local_clusters):
    bench = Benchmark(shop, size=2)
    for _ in range(2):
        assert (list(bench.results("--cluster", "local")["runs"]), len(local_clusters)) == (["good", "poor"], 1)


@pytest.mark.model
def test_a_local_cluster_gives_the_embedded_judges_very_results(shop):
    evidence = [{"id": "returns", "text": "Items can be returned within 30 days of delivery."}]
    texts = ["You can send it back within 30 days of delivery.", "You can send it back within 60 days of delivery."]
    cases = [{"id": f"c{n}", "message": "How long do I have to return my order?"} for n in range(2)]
    replies = [{"case": f"c{n}", "text": text, "retrieved": evidence} for n, text in enumerate(texts)]
    shop.golden_set(cases, replies, judge={"model": "embedded"})
    local = shop.run("--budget", 0)
    shop.judge("cache", "clear")
    spread = shop.spawn("run", "shop", "--budget", 0, "--cluster", "local", "--json")
    assert (spread.json["results"], spread.grade("grounding")) == (local.json["results"], {"c0": "pass", "c1": "fail"})
