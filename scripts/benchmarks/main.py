"""Whole processes are timed, rivals in turn, and the medians reported."""

import argparse
import json
import os
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from statistics import median
from urllib.request import ProxyHandler, build_opener

from costs import DISCOUNTED_PRICES, costs
from workloads import PRICES, busy_agent_set, recorded_set

HERE = Path(__file__).resolve().parent
JUDGE = Path(sys.executable).with_name("judge")
CALLS, MODEL_SECONDS, IN_FLIGHT = 1500, 0.2, 32
Row = tuple[str, str, str, str, bool | None]


@dataclass(frozen=True)
class Sample:
    seconds: float
    megabytes: float
    output: str = ""

    def __str__(self) -> str:
        return f"{self.seconds:.2f} s, {self.megabytes:.0f} MB"


@dataclass(frozen=True)
class Bench:
    work: Path
    peer: Path
    rounds: int
    judge: Path = JUDGE

    def time(self, *command: object) -> Sample:
        dropped = ("_API_KEY", "_AUTH_TOKEN", "_BASE_URL", "_API_BASE", "JUDGE_HOME", "GITHUB_STEP_SUMMARY")
        env = {name: value for name, value in os.environ.items() if not name.endswith(dropped)}
        with tempfile.TemporaryFile("w+") as output:
            started = time.perf_counter()
            process = subprocess.Popen(
                list(map(str, command)),
                cwd=self.work,
                env=env | {"OPENAI_API_KEY": "sk-made-up"},
                stdout=output,
                stderr=output,
            )
            _, status, usage = os.wait4(process.pid, 0)
            seconds = time.perf_counter() - started
            output.seek(0)
            text = output.read()
        if status:
            sys.exit(f"{command} failed:\n{text[-2000:]}")
        return Sample(seconds, usage.ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10), text)

    def fresh_run(self, *flags: object, program: tuple[object, ...] = (JUDGE,)) -> Sample:
        shutil.rmtree(self.work / ".judge", ignore_errors=True)
        return self.time(*program, "run", *flags)

    def medians(self, *rivals: Callable[[], Sample], rounds: int | None = None) -> list[Sample]:
        table = [[rival() for rival in rivals] for _ in range(rounds or self.rounds)]
        return [
            Sample(median(s.seconds for s in samples), median(s.megabytes for s in samples), samples[-1].output)
            for samples in zip(*table, strict=True)
        ]


def beside_peer(bench: Bench, count: int) -> list[Sample]:
    folder = recorded_set(bench.work / f"recorded-{count}", count)
    rivals = (lambda: bench.fresh_run(folder), lambda: bench.time(bench.peer, HERE / "peer.py", folder))
    ours, theirs = bench.medians(*rivals, rounds=bench.rounds * 3)
    assert theirs.output.strip() in ours.output, "the two must agree on the result"
    return [ours, theirs]


def checks(bench: Bench) -> Iterator[Row]:
    ours, theirs = beside_peer(bench, 30)
    ratio = theirs.seconds / ours.seconds
    yield (
        "30 recorded replies, 4 checks each",
        f"{ours}",
        f"pydantic-evals {theirs}",
        f"{ratio:.1f}× faster (2×)",
        ratio >= 2,
    )


def large(bench: Bench) -> Iterator[Row]:
    ours, theirs = beside_peer(bench, 10_000)
    ratio = theirs.seconds / ours.seconds
    is_met = ratio >= 6 and ours.megabytes <= theirs.megabytes
    yield (
        "10,000 of them",
        f"{ours}",
        f"pydantic-evals {theirs}",
        f"{ratio:.1f}× faster (6×, in no more memory)",
        is_met,
    )
    folder = recorded_set(bench.work / "recorded-100000", 100_000)
    (most,) = bench.medians(lambda: bench.fresh_run(folder))
    growth = most.seconds / ours.seconds
    is_met = growth <= 11 and most.megabytes < 600
    yield "100,000 of them", f"{most}", "", f"{growth:.1f}× the time of 10,000 (11×, under 600 MB)", is_met


def judge(bench: Bench) -> Iterator[Row]:
    ideal = CALLS * MODEL_SECONDS / IN_FLIGHT
    with subprocess.Popen(
        [sys.executable, HERE / "slow_model.py", str(MODEL_SECONDS)], stdout=subprocess.PIPE
    ) as server:
        try:
            litellm, bare, direct, cached = _judged_runs(bench, f"http://127.0.0.1:{int(server.stdout.readline())}")
        finally:
            server.kill()
    work = "300 cases × 5 dimensions, 200 ms judge, 32 in flight"
    ratio = litellm.seconds / bare.seconds
    yield f"{work}: litellm", f"{litellm}", f"bare litellm loop {bare}", f"{ratio:.2f}× the loop (1.1×)", ratio <= 1.1
    for name, sample, target in (("direct", direct, 1.3), ("cached", cached, 0.25)):
        ratio = sample.seconds / ideal
        yield (
            f"The same: {name}",
            f"{sample}",
            f"ideal {ideal:.1f} s",
            f"{ratio:.2f}× ideal ({target}×)",
            ratio <= target,
        )


def _judged_runs(bench: Bench, address: str) -> list[Sample]:
    def flags(client: str) -> tuple[object, ...]:
        settings = {"model": "openai/slow", "api_base": f"{address}/v1", "family": "slow", "client": client}
        folder = recorded_set(bench.work / client, CALLS // 5, for_judge=True, judge=settings)
        return folder, "--budget", 20, "--concurrency", IN_FLIGHT

    requests, direct, through_litellm = bench.work / "requests.jsonl", flags("direct"), flags("litellm")
    bench.fresh_run(*direct)
    requests.write_bytes(build_opener(ProxyHandler({})).open(f"{address}/requests").read())
    assert len(requests.read_bytes().splitlines()) == CALLS
    return bench.medians(
        lambda: bench.fresh_run(*through_litellm),
        lambda: bench.time(sys.executable, HERE / "bare_litellm.py", requests, f"{address}/v1", IN_FLIGHT),
        lambda: bench.fresh_run(*direct),
        lambda: bench.time(JUDGE, "run", *direct),
    )


def embedded(bench: Bench) -> Iterator[Row]:
    flags = (HERE.parents[1] / "goldensets/ecommerce-v3", "--judge", "embedded", "--budget", 0, "--json")
    # Fetches the models if they are not on disk yet.
    bench.fresh_run(*flags)
    untuned = (sys.executable, HERE / "untuned_judge.py")
    after, before = bench.medians(lambda: bench.fresh_run(*flags), lambda: bench.fresh_run(*flags, program=untuned))
    verdicts = _verdicts(after)
    assert verdicts == _verdicts(before), "tuning must change no verdict"
    rates = f"{len(verdicts) / after.seconds:.0f} verdicts a second, up from {len(verdicts) / before.seconds:.0f}"
    yield "The example, embedded judge", f"{after}", f"unbatched, on one core {before}", rates, None


def _verdicts(sample: Sample) -> list[dict]:
    report = json.loads(next(line for line in sample.output.splitlines() if line.startswith("{")))
    return [grade for result in report["results"] for grade in result["grades"].values() if grade["layer"] == "judge"]


def cluster(bench: Bench) -> Iterator[Row]:
    folder, cores = busy_agent_set(bench.work / "busy", 120), os.cpu_count()
    one, spread = bench.medians(
        lambda: bench.fresh_run(folder, "--concurrency", 1),
        lambda: bench.fresh_run(folder, "--concurrency", cores, "--cluster", "local"),
    )
    work, speed_up = f"120 turns of a CPU-bound agent: {cores} Dask workers", one.seconds / spread.seconds
    yield work, f"{spread.seconds:.1f} s", f"one process {one.seconds:.1f} s", f"{speed_up:.2f}× faster", None


PARTS = {part.__name__: part for part in (checks, large, judge, costs, embedded, cluster)}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", choices=[[], *PARTS], default=[])
    parser.add_argument("--peer", type=Path, required=True, help="a Python that has pydantic-evals")
    parser.add_argument("--rounds", type=int, default=3)
    arguments = parser.parse_args()
    print("| Work | judge | Against | Result (target) | Met |\n|---|---|---|---|---|")
    with tempfile.TemporaryDirectory() as work:
        Path(work, "budgets.toml").write_text(PRICES + DISCOUNTED_PRICES, encoding="utf-8")
        for name in arguments.parts or PARTS:
            for *cells, is_met in PARTS[name](Bench(Path(work), arguments.peer, arguments.rounds)):
                print("|", " | ".join([*cells, {True: "yes", False: "**no**", None: ""}[is_met]]), "|", flush=True)


if __name__ == "__main__":
    main()
