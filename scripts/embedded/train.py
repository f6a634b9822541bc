"""Fits the embedded judge's classifiers on the synthetic data beside this file, and writes weights.npz.

    .venv/bin/python scripts/embedded/train.py

It is seeded, and takes about fifteen CPU minutes. Run it after any change to the signals.
"""

import json
import random
import re
from collections import defaultdict
from dataclasses import replace
from pathlib import Path

import numpy as np
import yaml
from claims import blocks
from scipy.optimize import minimize
from scipy.special import log_softmax

from judge.core.case import Message
from judge.core.reply import Action
from judge.core.subject import Subject
from judge.judges.embedded import files, learned
from judge.judges.embedded.evidence import Sources, sources_of
from judge.judges.embedded.grounding import examine_reply
from judge.judges.embedded.models import LocalModels
from judge.judges.embedded.reading import read
from judge.judges.embedded.signals import Claim, compare
from judge.judges.embedded.text import clauses, content, sentences
from judge.judges.embedded.values import Values

SENTENCES_A_TEMPLATE = 14
BUSINESSES_A_FILLER = 3
CHOICE = re.compile(r"\(([^()]*\|[^()]*|:)\)")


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
    lines = Path(__file__).with_name("sentences.txt").read_text(encoding="utf-8").splitlines()[1:]
    yield from (tuple(line.split(" ", 1))[::-1] for line in lines if line)
    # One claim of each block. Those about outcomes are mostly deeds.
    stating = (block for block in blocks() if block.topic != "outcomes")
    facts = ([text for text, side in block.claims if side == "right"] for block in stating)
    yield from ((texts[-1], "claim") for texts in facts if texts)
    claims = load("facts")
    yield from ((fill(text, draw_shop(random.Random(text)), random.Random(text)), "claim") for text in claims)
    yield from ((text, "claim") for pair in load("pairs") for text in sentences(pair.get("evidence", ""))[:1])


def passage_examples(models):
    """Claims that the adapter never saw, with their sources and whether they are sound."""
    for pair in load("pairs"):
        calls = [Action(**call) for call in pair.get("actions", [])]
        sources = Sources([pair.get("evidence", "")], calls, [pair["message"]])
        right = (each.text for each in read(pair["right"], models) if each.act == "claim" and content(each.text))
        yield from ((text, sources, True) for text in right)
        if len(parts := [part for sentence in sentences(pair["wrong"]) for part in clauses(sentence)]) == 1:
            yield parts[0], sources, False
    kept_back = [block for block in blocks() if block.is_kept_back]
    for place, block in enumerate(kept_back):
        around = [other.documents[0] for other in kept_back[max(0, place - 3) : place] if place % 2]
        sources = Sources([*around, *block.documents])
        yield from ((text, sources, side in ("right", "idle")) for text, side in block.claims)


def passage_signals(models):
    for claim, sources, is_sound in passage_examples(models):
        said = read(claim, models)
        values = Values(said, sources)
        # What the exact comparison catches never reaches the classifier.
        if not any([values.fault(clause) for clause in said]):  # noqa: C419 (each call records its sums)
            yield compare(Claim(claim, values.is_settled), sources, models).signals, is_sound


def replies():
    """The business, a sound reply in its conversation, and the copies of its text with one fact changed."""
    for path in sorted(Path(__file__).with_name("conversations").glob("*.jsonl")):
        opening, *conversations = map(json.loads, path.read_text(encoding="utf-8").splitlines())
        for conversation in conversations:
            history, calls, message = [], [], ""
            for step in conversation["steps"]:
                if "user" in step:
                    message = step["user"]
                elif "call" in step:
                    calls.append(Action(name=step["call"], arguments=step["arguments"], result=step["result"]))
                else:
                    text = step["reply"]
                    subject = Subject(message, text, tuple(history), actions=tuple(calls), policy=opening["policy"])
                    yield path.stem, subject, [text.replace(*change) for change in step.get("changed", ())]
                    history += [Message(role="user", content=message), Message(role="assistant", content=text)]


def case_signals(models):
    def compared(subject):
        findings = examine_reply(subject, read(subject.reply, models), sources_of(subject), models)
        return {finding.claim: finding.comparison for finding in findings if finding.comparison}

    for _, subject, changed in replies():
        sound = compared(subject)
        yield from ((found.signals, True) for found in sound.values())
        for text in changed:
            new = [found for claim, found in compared(replace(subject, reply=text)).items() if claim not in sound]
            yield from ((found.signals, False) for found in sorted(new, key=lambda each: each.inference.entailed)[:1])


def filler_words():
    businesses = defaultdict(set)
    for business, subject, _ in replies():
        sources = sources_of(subject)
        for word in content(subject.reply) - sources.vocabulary - sources.customer_vocabulary:
            businesses[word].add(business)
    return np.array(sorted(word for word, found in businesses.items() if len(found) >= BUSINESSES_A_FILLER))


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


def fit_support(name, examples):
    """A signal may only push the way that it means, so that a quirk of the synthetic data can't be learned."""
    examples = [(signals, "sound" if is_sound else "unsound") for signals, is_sound in examples]
    bounds = [(0, None), (0, 0)] * len(examples[0][0]) + [(None, None), (0, 0)]
    return fit(name, examples, penalty=0.3, bounds=bounds)


def fit_wording(name, examples, models):
    examples = list(examples)
    models.meanings([text for text, _ in examples])
    return fit(name, [(learned.wording_signals(text, models), label) for text, label in examples], penalty=0.02)


def save(weights):
    np.savez_compressed(learned.WEIGHTS, **weights)
    learned.stored_weights.cache_clear()


def train(models):
    weights = fit_wording("act", act_examples(), models)
    for name in ("deed", "need"):
        weights |= fit_wording(name, sentences_by_label(load(f"{name}s")), models)
    weights["filler_words"] = filler_words()
    # The claims are read with what has been fitted so far.
    save(weights)
    weights |= fit_support("support", passage_signals(models))
    # Until it is fitted, the other one stands in for it.
    weights |= {"support_in_case": weights["support"], "support_in_case_labels": weights["support_labels"]}
    save(weights)
    save(weights | fit_support("support_in_case", case_signals(models)))


SHOPS = load("shops")

if __name__ == "__main__":
    train(LocalModels(files.locate(None, show_progress=True)))
