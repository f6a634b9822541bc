"""Fits the embedded judge's four classifiers on the synthetic data beside this file, and writes weights.npz.

    .venv/bin/python scripts/embedded/train.py

It is seeded, and takes about five CPU minutes. Run it after any change to the signals.
"""

import json
import random
import re
from pathlib import Path

import numpy as np
import yaml
from scipy.optimize import minimize
from scipy.special import log_softmax

from judge.core.reply import Action
from judge.judges.embedded import files, learned
from judge.judges.embedded.evidence import Sources
from judge.judges.embedded.models import LocalModels
from judge.judges.embedded.reading import read
from judge.judges.embedded.support import SIGNS, compare
from judge.judges.embedded.text import clauses, content, sentences
from judge.judges.embedded.values import Values

SENTENCES_A_TEMPLATE = 14
SHOPS_A_FACT = 3
CHOICE = re.compile(r"\(([^()]*\|[^()]*|:)\)")
SIDES = ("right", "wrong", "absent")


def load(name):
    return yaml.safe_load(Path(__file__).with_name(f"{name}.yaml").read_text(encoding="utf-8"))


def draw_shop(draw):
    n, m = sorted(draw.sample(range(2, 31), 2))
    price, cost = draw.sample(range(32, 400), 2)
    return draw.choice(SHOPS) | {"n": n, "m": m, "price": price, "cost": cost}


def fill(template, shop, draw):
    chosen = CHOICE.sub(lambda choice: draw.choice(choice[1].split("|")), template)
    text = " ".join(re.sub(r"\{(\w+)\}", lambda slot: str(shop[slot[1]]), chosen).split()).replace(" .", ".")
    return text[0].upper() + text[1:] if template[0] in "({" else text


def sentences_by_label(templates):
    """Each template has its own seed, so that editing one leaves the others' sentences as they were."""
    for label, group in templates.items():
        for template in group:
            draw = random.Random(template)
            count = min(SENTENCES_A_TEMPLATE + template.count("|") // 2, 2 + 3 * template.count("|"))
            for text in dict.fromkeys(fill(template, draw_shop(draw), draw) for _ in range(count)):
                yield text, label


def act_examples():
    yield from sentences_by_label(load("acts"))
    claims = [text for fact in load("facts") for side in SIDES for text in fact[side]]
    yield from ((fill(text, draw_shop(random.Random(text)), random.Random(text)), "claim") for text in claims)
    yield from ((text, "claim") for pair in load("pairs") for text in sentences(pair.get("evidence", ""))[:1])


def support_examples(models):
    """Claims with their sources and side. A fact is drawn for several shops, alone or among that shop's other facts."""
    facts = load("facts")
    for fact in facts:
        draw = random.Random(fact["message"])
        for turn in range(SHOPS_A_FACT):
            shop = draw_shop(draw)
            documents = [fact["evidence"][turn % len(fact["evidence"])]] if "evidence" in fact else []
            if turn and "{" in json.dumps(fact["right"]):
                documents += [
                    other["evidence"][0]
                    for other in draw.sample(facts[:10], 4)
                    if "evidence" in other and other != fact
                ]
            result = json.loads(fill(json.dumps(fact["result"]), shop, draw)) if "result" in fact else None
            calls = [Action(name="look_up", result=result)] if result else []
            sources = Sources(
                [fill(text, shop, draw) for text in documents], calls, [fill(fact["message"], shop, draw)]
            )
            yield from ((fill(text, shop, draw), sources, side) for side in SIDES for text in fact[side])
    for pair in load("pairs"):
        sources = Sources(
            [pair.get("evidence", "")], [Action(**call) for call in pair.get("actions", [])], [pair["message"]]
        )
        yield from (
            (each.text, sources, "right")
            for each in read(pair["right"], models)
            if each.act == "claim" and content(each.text)
        )
        if len(parts := [part for sentence in sentences(pair["wrong"]) for part in clauses(sentence)]) == 1:
            yield parts[0], sources, "wrong"
    draw = random.Random(0)
    for pair, text in zip((each for each in load("pairs") if "evidence" in each), load("strays"), strict=False):
        yield fill(text, draw_shop(draw), draw), Sources([pair["evidence"]], customer=[pair["message"]]), "absent"


def support_signals(models):
    for claim, sources, side in support_examples(models):
        said = read(claim, models)
        values = Values(said, sources)
        # What the exact comparison catches never reaches the classifier.
        if not any([values.fault(clause) for clause in said]):  # noqa: C419 (each call records its sums)
            yield compare(claim, sources, models, values.is_settled).signals, side


def fit(name, examples, penalty, bounds=None):
    """Multinomial logistic regression, as the arrays that `learned.chances` reads."""
    rows, sides = zip(*examples, strict=True)
    labels = sorted(set(sides))
    x = np.hstack([np.array(rows, np.float64), np.ones((len(rows), 1))])
    y = np.array([[side == label for label in labels] for side in sides], np.float64)

    def loss(flat):
        weights = flat.reshape(-1, len(labels))
        logs = log_softmax(x @ weights, axis=1)
        held = np.vstack([weights[:-1], np.zeros(len(labels))])
        return -(y * logs).sum() + penalty * (held**2).sum() / 2, (x.T @ (np.exp(logs) - y) + penalty * held).ravel()

    weights = minimize(
        loss, np.zeros(x.shape[1] * len(labels)), jac=True, method="L-BFGS-B", bounds=bounds, tol=1e-6
    ).x.reshape(-1, len(labels))
    print(f"{name}: {len(rows)} examples, {((x @ weights).argmax(1) == y.argmax(1)).mean():.1%} fitted")
    return {name: weights.round(3).astype(np.float32), f"{name}_labels": np.array(labels)}


def support_bounds():
    """A signal may only push the way that it means, so that a quirk of the synthetic data can't be learned."""
    towards = {1: (None, 0), -1: (0, None), 0: (None, None)}
    return [(0, 0) if side == "right" else towards[sign] for sign in (*SIGNS, 0) for side in sorted(SIDES)]


def fit_wording(name, examples, models):
    examples = list(examples)
    models.meanings([text for text, _ in examples])
    return fit(name, [(learned.wording_signals(text, models), label) for text, label in examples], penalty=0.02)


def train(models):
    weights = fit_wording("act", act_examples(), models)
    for name in ("deed", "need"):
        weights |= fit_wording(name, sentences_by_label(load(f"{name}s")), models)
    # The support examples are read with the classifiers above.
    np.savez_compressed(learned.WEIGHTS, **weights)
    weights |= fit("support", support_signals(models), penalty=0.3, bounds=support_bounds())
    np.savez_compressed(learned.WEIGHTS, **weights)


SHOPS = load("shops")

if __name__ == "__main__":
    train(LocalModels(files.locate(None, show_progress=True)))
