import asyncio
import os
import subprocess
import time
from decimal import Decimal
from pathlib import Path

import pytest

from judge.agents.build import build_agent
from judge.llm.budget import Budget
from judge.llm.models import Models
from judge.sets.golden_set import load_set
from judge.sets.project import find_project


class Talk:
    """Puts the cases of the set `shop` to its agent, all at once, with nothing of a run around them."""

    def __init__(self, shop):
        self.shop = shop
        self.warnings = []

    def all(self, agent, cases, budget=None, repeat=0, **settings):
        cases = [{"message": case} if isinstance(case, str) else case for case in cases]
        cases = [{"id": f"c{number}", **case} for number, case in enumerate(cases)]
        self.shop.golden_set(cases, agent={"family": "none", **agent}, **settings)
        return asyncio.run(self._converse(None if budget is None else Decimal(budget), repeat))

    def __call__(self, agent, case="Hi", **settings):
        return self.all(agent, [case], **settings)[0]

    async def _converse(self, budget, repeat):
        golden_set = load_set(self.shop.root / "shop")
        async with Models(Budget(budget, find_project()), os.urandom(4).hex()) as models:
            agent = build_agent(golden_set, golden_set.cases, models)
            try:
                await agent.start()
                return await asyncio.gather(*(agent.converse(case, repeat) for case in golden_set.cases))
            finally:
                await agent.close()
                self.warnings = agent.warnings()


@pytest.fixture
def talk(shop, monkeypatch):
    monkeypatch.chdir(shop.root)
    for name, value in shop.env.items():
        monkeypatch.setenv(name, value)
    return Talk(shop)


@pytest.fixture
def eventually():
    def wait(condition, seconds=20):
        deadline = time.monotonic() + seconds
        while not condition() and time.monotonic() < deadline:
            time.sleep(0.02)
        return condition()

    return wait


@pytest.fixture
def has_ended(eventually):
    """Whether the processes whose ids are in a file are gone, or soon will be."""

    def is_gone(pid):
        if Path("/proc").is_dir():
            try:
                return Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[0] == "Z"
            except OSError:
                return True
        return subprocess.run(["ps", "-p", pid], capture_output=True, check=False).returncode != 0

    return lambda file: eventually(lambda: all(map(is_gone, file.read_text().split())))


@pytest.fixture
def serve(provider):
    """An agent that gives these responses in turn, and then the last one again."""

    def make(*responses, **settings):
        provider.answer = lambda seen: responses[min(seen.number, len(responses) - 1)]
        return {"http": provider.url, **settings}

    return make
