"""A small benchmark in a `Shop`, and stand-ins for the people who review it."""

import csv
import json
import shlex

from judge.bench.records import COST_CATEGORIES

PROTOCOL = "shop/benchmark.yaml"
WRONG = "Wrong"


def reply(number, right=True, **more):
    text = f"{'Right' if right else WRONG} answer to parcel query {number}."
    return {"case": f"c{number}", "text": text, "retrieved": [{"id": "faq", "text": "The private page."}], **more}


def observation(system, number, phase="live", **more):
    row = {"system": system, "phase": phase, "case": f"t{number}", "message": f"Ticket query {number}?"}
    row |= {"reply": f"Right {phase} answer {number}.", "evidence": "Order log"}
    ended = {"outcome": "resolved", "closed_at": "2025-03-01 10:00", "reopened_at": ""} if phase == "live" else {}
    return row | ended | more


def honest(row, rater):
    """Fails the facts of a reply that calls itself wrong, and passes all else."""
    return "fail" if WRONG in row["reply"] and row["dimension"] == "factual_correctness" else "pass"


class Benchmark:
    """By default, `good` answers all 12 cases rightly and `poor` only the first 3."""

    def __init__(self, shop, size=12, right=None, **protocol):
        self.shop, self._sheets = shop, 0
        self.right = right or {"good": size, "poor": 3}
        self.cases = [
            {
                "id": f"c{n}",
                "message": f"Parcel query {n}?",
                "tags": {"intent": "returns" if n % 2 else "shipping", "risk": "low"},
                "expect": {"answer": f"Reference {n}.", "text": ["Right"]},
            }
            for n in range(size)
        ]
        self.replies = {name: [reply(n, n < count) for n in range(size)] for name, count in self.right.items()}
        systems = {name: {"agent": {"replay": f"{name}.jsonl", "family": "none"}} for name in self.right}
        self.protocol = {"name": "Trial", "systems": systems, **protocol}
        self.save()

    def save(self):
        self.shop.golden_set(self.cases)
        self.shop.write(PROTOCOL, self.protocol)
        for name, replies in self.replies.items():
            self.shop.write(f"shop/{name}.jsonl", replies)

    def do(self, command, *args):
        return self.shop.judge("bench", command, PROTOCOL, *args)

    def must(self, command, *args):
        outcome = self.do(command, *args)
        assert outcome.code == 0, outcome.err
        return outcome

    def run(self, *args):
        return self.do("run", "--out", "package", "--json", *args)

    def results(self, *args):
        return self.run(*args).json

    def blockers(self):
        results = self.results()
        assert (results["ranking"] is None) == bool(results["blockers"])
        return [blocker["kind"] for blocker in results["blockers"]]

    def follow(self, blocker, **blanks):
        """Runs the command that a blocker gives, with its capitals filled in."""
        words = [blanks.get(word, word) for word in shlex.split(blocker["command"])]
        return self.shop.judge(*words[1:])

    def stage(self, system="good", phase="offline"):
        return self.results()["systems"][system]["phases"][phase]

    def sheet(self, rater, *flags):
        self._sheets += 1
        self.must("review", "--sheet", f"sheet{self._sheets}.csv", "--reviewer", rater, *flags)
        with (self.shop.root / f"sheet{self._sheets}.csv").open(encoding="utf-8-sig", newline="") as file:
            return list(csv.DictReader(file))

    def review(self, decide=honest, raters=("one", "two"), flags=(), reason="It quotes the private page."):
        for rater in raters:
            rows = [row | {"label": decide(row, rater)} for row in self.sheet(rater, *flags)]
            for row in rows:
                row["reason"] = reason if row["label"] == "fail" or flags else ""
            assert self.load("labels", rows).code == 0

    def load(self, table, rows, *args):
        with (self.shop.root / "table.csv").open("w", encoding="utf-8", newline="") as file:
            writer = csv.DictWriter(file, list(dict.fromkeys(key for row in rows for key in row)))
            writer.writeheader()
            writer.writerows(rows)
        return self.do("import", table, "table.csv", *args)

    def pay(self, phase="offline", systems=None, invoiced=120):
        """A platform fee of $120 and no other cost."""
        whose = [{"system": name, "phase": phase} for name in systems or self.right]
        costs = [one | {"category": name, "amount_usd": 0} for one in whose for name in COST_CATEGORIES[1:]]
        fees = [one | {"category": "platform_fees", "amount_usd": 120} for one in whose]
        assert self.load("costs", [*fees, *costs]).code == 0
        if invoiced:
            assert self.load("invoices", [fee | {"amount_usd": invoiced, "reference": "A-1"} for fee in fees]).code == 0

    def sign(self):
        self.must("sign-off", "--by", "owner")

    def publish(self, decide=honest):
        self.run()
        self.review(decide)
        self.pay()
        self.sign()
        return self.run()

    def package(self):
        return {path.name: path.read_text(encoding="utf-8") for path in (self.shop.root / "package").iterdir()}

    def lines(self, name):
        return [json.loads(line) for line in self.package()[name].splitlines()]

    def verify(self, *args):
        return self.shop.judge("bench", "verify", "package", "--json", *args)
