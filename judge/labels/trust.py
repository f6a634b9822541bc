"""The trust that one calibration earns a judge."""

from collections.abc import Iterator

from judge.labels.calibration import Figures
from judge.runs.trust import MIN_LABELS
from judge.store.calibrations import Trust

MIN_OF_EACH_VERDICT = 5
TRUSTED_AGREEMENT, TRUSTED_KAPPA, MOST_ABSTENTIONS = 0.85, 0.6, 0.2
STOP_AGREEMENT, STOP_KAPPA = 0.8, 0.2


def earned_trust(figures: Figures) -> tuple[Trust, list[str]]:
    """What the figures earn alone, and what keeps them from `trusted`."""
    if figures.n >= MIN_LABELS and (reasons := list(_shortfalls(figures, STOP_AGREEMENT, STOP_KAPPA))):
        return "stop", reasons
    reasons = [*_lacks(figures), *_shortfalls(figures, TRUSTED_AGREEMENT, TRUSTED_KAPPA)]
    return "watch" if reasons else "trusted", reasons


def _kappa_counts(figures: Figures) -> bool:
    return min(figures.passes, figures.fails) >= MIN_OF_EACH_VERDICT


def _lacks(figures: Figures) -> Iterator[str]:
    if figures.n < MIN_LABELS:
        yield f"it needs {MIN_LABELS} labelled verdicts, and has {figures.n}"
    if figures.n and not _kappa_counts(figures):
        yield (
            f"people passed {figures.passes:,} and failed {figures.fails:,}, "
            f"and kappa needs {MIN_OF_EACH_VERDICT} of each to count"
        )
    if figures.abstention_rate is not None and _is_below(MOST_ABSTENTIONS, figures.abstention_rate):
        yield f"the judge abstains on {figures.abstention_rate:.1%}, which is over {MOST_ABSTENTIONS:.0%}"


def _shortfalls(figures: Figures, agreement: float, kappa: float) -> Iterator[str]:
    if figures.agreement and _is_below(figures.agreement.value, agreement):
        yield f"agreement of {figures.agreement.value:.1%} is under {agreement:.0%}"
    if _kappa_counts(figures) and figures.kappa is not None and _is_below(figures.kappa, kappa):
        yield f"kappa of {round(figures.kappa, 3) + 0:.3f} is under {kappa}"


def _is_below(value: float, threshold: float) -> bool:
    """A value exactly on its threshold meets it, whatever floating point makes of it."""
    return round(value - threshold, 9) < 0
