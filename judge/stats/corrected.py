"""The pass rate that people would give, from many verdicts of a judge and a few of their labels.

This is prediction-powered inference in its stratified form: people's pass rate is measured within each of the
judge's verdicts, then weighted by how often the judge gave that verdict. A lenient judge can't bias it, and a
useless one costs little width.
"""

import math
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

from judge.core.estimate import Estimate
from judge.stats.distributions import Z
from judge.stats.intervals import wilson_bounds
from judge.stats.weighted import effective_size


@dataclass(frozen=True, slots=True)
class Labelled:
    judge: bool | None
    """None when the judge abstained."""
    human: bool
    weight: float = 1.0
    """How many items it stands for. Among heavier ones, 1 means that it was sure to be chosen."""


@dataclass(frozen=True, slots=True)
class _Stratum:
    size: int
    rate: float
    low: float
    high: float
    variance: float = 0.0


def corrected_rate(verdicts: Iterable[bool | None], labelled: Sequence[Labelled]) -> Estimate | None:
    """`verdicts` are the judge's on every item, the labelled ones too. `n` is the number of labels."""
    labelled = [item for item in labelled if item.weight > 0]
    if not labelled:
        return None
    strata = list(_strata(Counter(verdicts) | Counter(item.judge for item in labelled), labelled))
    value = math.fsum(stratum.size * stratum.rate for stratum in strata) / sum(stratum.size for stratum in strata)
    return Estimate(value, *_bounds(value, strata), len(labelled))


def _bounds(value: float, strata: Sequence[_Stratum]) -> tuple[float, float]:
    """The wider of two intervals on each side.

    Adding up the strata's own intervals is sound near 0 and 1, but narrow in the middle. Wilson's interval at the
    effective size is sound in the middle, but takes a stratum with no disagreement yet for a certain one.
    """
    total = sum(stratum.size for stratum in strata)
    # The judge's own shares come from a sample too.
    between = math.fsum(stratum.size * (stratum.rate - value) ** 2 for stratum in strata)
    below = math.hypot(Z * math.sqrt(between), *(stratum.size * (stratum.rate - stratum.low) for stratum in strata))
    above = math.hypot(Z * math.sqrt(between), *(stratum.size * (stratum.high - stratum.rate) for stratum in strata))
    variance = (between + math.fsum(stratum.size**2 * stratum.variance for stratum in strata)) / total**2
    low, high = wilson_bounds(value, min(total, value * (1 - value) / variance) if variance else total)
    return max(0.0, min(low, value - below / total)), min(1.0, max(high, value + above / total))


def _strata(verdicts: Counter[bool | None], labelled: Sequence[Labelled]) -> Iterator[_Stratum]:
    # An item that was added for being severe or unsure speaks for itself alone.
    has_weights = any(item.weight > 1 for item in labelled)
    certain = [item for item in labelled if has_weights and item.weight == 1]
    drawn = [item for item in labelled if not (has_weights and item.weight == 1)]
    for human, count in Counter(item.human for item in certain).items():
        yield _Stratum(count, human, human, human)
    for verdict, count in (verdicts - Counter(item.judge for item in certain)).items():
        if sample := [item for item in drawn if item.judge == verdict]:
            rate, size = _weighted_rate(sample), effective_size([item.weight for item in sample])
            yield _Stratum(count, rate, *wilson_bounds(rate, size), variance=rate * (1 - rate) / size)
        else:
            # Nobody checked this verdict, so the interval allows for the judge being wrong on all of them.
            yield _Stratum(count, _weighted_rate(drawn) if verdict is None else float(verdict), 0.0, 1.0)


def _weighted_rate(sample: Sequence[Labelled]) -> float:
    return math.fsum(item.weight for item in sample if item.human) / math.fsum(item.weight for item in sample)
