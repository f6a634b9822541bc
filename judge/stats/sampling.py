"""Seeded samples that keep the weights which make them representative."""

import heapq
import random
from collections import defaultdict
from collections.abc import Collection, Hashable, Mapping, Sequence
from hashlib import sha256


def stratified_sample(
    strata: Mapping[str, Hashable], size: int, seed: int = 0, certain: Collection[str] = ()
) -> dict[str, float]:
    """`size` items, plus every `certain` one, each with how many items it stands for. `strata` is by item.

    The weights add up to the number of items. The sample comes shuffled, so that its order gives nothing away,
    and doesn't depend on the order of `strata`.
    """
    keys = {item: sha256(f"{seed}:{item}".encode(errors="replace")).digest() for item in strata}
    weights = {item: 1.0 for item in certain if item in strata}
    by_stratum: dict[Hashable, list[str]] = defaultdict(list)
    for item in sorted(strata.keys() - weights.keys(), key=keys.__getitem__):
        by_stratum[strata[item]].append(item)
    groups = list(by_stratum.values())
    if size >= len(groups):
        for group, count in zip(groups, _allocate([len(group) for group in groups], size), strict=True):
            weights |= dict.fromkeys(group[:count], len(group) / count)
    elif size > 0:
        weights |= _systematic([item for group in groups for item in group], size, seed)
    shuffled = sorted(weights, key=lambda item: keys[item][::-1])
    return {item: weights[item] for item in shuffled}


def _allocate(sizes: Sequence[int], total: int) -> list[int]:
    """One from every stratum, and the rest in proportion."""
    counts = [1] * len(sizes)
    claims = [(-size / 1.5, index) for index, size in enumerate(sizes) if size > 1]
    heapq.heapify(claims)
    for _ in range(min(total, sum(sizes)) - len(sizes)):
        _, index = heapq.heappop(claims)
        counts[index] += 1
        if counts[index] < sizes[index]:
            heapq.heappush(claims, (-sizes[index] / (counts[index] + 0.5), index))
    return counts


def _systematic(items: Sequence[str], size: int, seed: int) -> dict[str, float]:
    """With more strata than places, even steps from a random start give every item the same chance."""
    start = random.Random(seed).randrange(len(items))
    return {items[(start + place * len(items)) // size]: len(items) / size for place in range(size)}
