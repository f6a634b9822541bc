"""Telling from a growing sample whether a finite set's mean is above a threshold, however often one looks."""

import math
from collections.abc import Iterable

# The shares of the largest safe bet. Bold ones settle a clear case soon, and timid ones a close case at all.
_STAKES = (0.95, 0.8, 0.6, 0.4, 0.2, 0.1, 0.05)
_SURE = 1e300


def is_surely_above(sample: Iterable[float], population: int, threshold: float, risk: float) -> bool:
    """`sample` holds values from 0 to 1, in the random order in which they were drawn without replacement.

    A gambler bets on each draw being above the mean that the undrawn values would have, were the whole mean at the
    threshold. If it is no higher, the bets are at best fair, and by Ville's inequality the chance that the capital
    ever reaches 1 / risk is at most `risk`. This is the betting confidence sequence of Waudby-Smith and Ramdas.
    """
    capitals, needed = [1.0] * len(_STAKES), threshold * population
    for drawn, value in enumerate(sample):
        if needed < 1e-9:
            return needed < -1e-9 or math.fsum(capitals) * risk >= len(capitals)
        # Beyond 1 the threshold is out of reach, and every bet loses.
        fair = needed / (population - drawn)
        capitals = [
            min(c * (1 + stake * (value / fair - 1)), _SURE) for c, stake in zip(capitals, _STAKES, strict=True)
        ]
        needed -= value
    return math.fsum(capitals) * risk >= len(capitals)
