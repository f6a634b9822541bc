"""What hosted judging costs, on the bill of a mock that discounts as providers do."""

import json
import shutil
import sys
from collections.abc import Iterator
from contextlib import closing
from decimal import Decimal
from pathlib import Path
from typing import Any

from workloads import recorded_set, waiting_agent_set

sys.path.append(str(Path(__file__).resolve().parents[2]))
from tests.support.discounts import DiscountProvider, answer_all, prices
from tests.support.provider import MODEL, Say, verdict

DISCOUNTED_PRICES = prices(MODEL)
WAIT_SECONDS = 0.5


def costs(bench: Any) -> Iterator[tuple[str, str, str, str, bool | None]]:
    with closing(DiscountProvider()) as server:
        server.is_quick = True
        judge = {"model": MODEL, "api_base": server.url, "family": "till", "client": "direct"}

        def billed(folder: Path, *flags: object) -> tuple[Decimal, Decimal]:
            server.bill = server.full_price = Decimal(0)
            server.prefixes.clear()
            server.seen.clear()
            bench.fresh_run(folder, "--budget", 50, *flags)
            return server.bill, server.full_price

        folder = recorded_set(bench.work / "five", 100, for_judge=True, judge=judge)
        apart, combined = (billed(folder, "--calls", calls)[0] for calls in ("per_dimension", "combined"))
        work, share = "100 cases × 5 dimensions, combined and cached", combined / apart
        yield work, f"${combined:.2f}", f"a call each ${apart:.2f}", f"{share:.2f} of the cost (0.25)", share <= 0.25
        paid, full = billed(folder, "--calls", "combined", "--batch", "--wait")
        yield (
            "The same in a batch",
            f"${paid:.2f}",
            f"full price ${full:.2f}",
            f"{paid / full:.2f} (0.5)",
            paid * 2 <= full,
        )

        rubric = bench.work / "one.yaml"
        others = dict.fromkeys(("grounding", "correct_answer", "language", "card_suitability"))
        rubric.write_text(json.dumps({"extends": "support", "dimensions": others}), encoding="utf-8")
        settings = {"judge": judge, "rubric": str(rubric)}
        gate = {"min_check_rate": 0, "min_pass_rate": 0.9}
        server.answer = lambda seen: Say(verdict("fail" if "07 left our" in seen.prompt else "pass"))
        billed(recorded_set(bench.work / "gated", 3000, passes_checks=True, gate=gate, **settings), "--until-decided")
        work, calls = "A 90% gate on 3,000 cases that pass at 99%", len(server.seen)
        yield work, f"{calls} verdicts", "3,000", f"{calls} (300)", calls <= 300

        server.answer = lambda seen: Say(answer_all(seen).text, delay=WAIT_SECONDS)
        folder = waiting_agent_set(bench.work / "live", 160, WAIT_SECONDS, **settings)

        def judge_alone() -> Any:
            shutil.rmtree(bench.work / ".judge/cache", ignore_errors=True)
            return bench.time(bench.judge, "regrade", "latest", "--budget", 50)

        agent, alone, both = bench.medians(
            lambda: bench.fresh_run(folder), judge_alone, lambda: bench.fresh_run(folder, "--budget", 50)
        )
        slower = max(agent.seconds, alone.seconds)
        work, ratio = "160 cases, a 0.5 s agent and a 0.5 s judge", both.seconds / slower
        yield work, f"{both.seconds:.1f} s", f"the slower alone {slower:.1f} s", f"{ratio:.2f}× (1.25×)", ratio <= 1.25
