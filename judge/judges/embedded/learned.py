"""Small classifiers, whose weights scripts/embedded/train.py fits on synthetic data."""

import re
import zlib
from functools import cache
from itertools import pairwise
from pathlib import Path
from typing import Literal

import numpy as np

from judge.core.text import normalise
from judge.judges.embedded.models import Floats, LocalModels

Classifier = Literal["act", "deed", "need", "support", "support_in_case"]

WEIGHTS = Path(__file__).with_name("weights.npz")
_BUCKETS = 2048


def chances(classifier: Classifier, signals: Floats | list[float]) -> dict[str, float]:
    weights, labels = stored_weights()[classifier], stored_weights()[f"{classifier}_labels"]
    scores = signals @ weights[:-1] + weights[-1]
    odds = np.exp(scores - scores.max())
    return dict(zip(map(str, labels), (odds / odds.sum()).astype(float).round(3).tolist(), strict=True))


@cache
def filler_words() -> frozenset[str]:
    """The stems that sound replies of many businesses bring without any evidence having them, such as "eligible"."""
    return frozenset(map(str, stored_weights()["filler_words"]))


def wording_signals(text: str, models: LocalModels) -> Floats:
    """What a sentence means, in any language, and its words and word pairs, which carry tense and person."""
    words = ["^", *re.findall(r"\w+|[?:]", re.sub(r"\d+", "0", normalise(text)))]
    counts = np.zeros(_BUCKETS, np.float32)
    for gram in (*words, *map(" ".join, pairwise(words))):
        counts[zlib.crc32(gram.encode(errors="replace")) % _BUCKETS] = 1
    ends = [text.rstrip("\"') ").endswith(mark) / 2 for mark in "?:"]
    return np.concatenate(
        [models.meanings([text])[0].whole, counts / np.linalg.norm(counts), np.array(ends, np.float32)]
    )


@cache
def stored_weights() -> dict[str, Floats]:
    with np.load(WEIGHTS) as stored:
        return dict(stored)
