"""Whether a judge can be relied on: from one calibration, and from all of them over time."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from judge.analysis.calibration import Figures
from judge.store.calibrations import Calibration, History, Trust

MIN_LABELS = 30
MIN_OF_EACH_VERDICT = 5
TRUSTED_AGREEMENT, TRUSTED_KAPPA, MOST_ABSTENTIONS = 0.85, 0.6, 0.2
STOP_AGREEMENT, STOP_KAPPA = 0.8, 0.2


@dataclass(frozen=True, slots=True)
class Setup:
    """A judge on one dimension."""

    model: str
    judge_digest: str
    dimension: str
    dimension_digest: str

    def is_measured_by(self, calibration: Calibration) -> bool:
        """Whether it was of this very set-up."""
        digests = calibration.judge_digest, calibration.dimension_digest
        return digests == (self.judge_digest, self.dimension_digest) and calibration.dimension == self.dimension

    def follows(self, calibration: Calibration) -> bool:
        """Whether it was of this model and dimension, before or after an edit, a new name or a change of settings."""
        is_same = calibration.dimension == self.dimension or calibration.dimension_digest == self.dimension_digest
        return is_same and calibration.model == self.model


def earned_trust(figures: Figures) -> tuple[Trust, list[str]]:
    """What the figures earn alone, and what keeps them from `trusted`."""
    if figures.n >= MIN_LABELS and (reasons := list(_shortfalls(figures, STOP_AGREEMENT, STOP_KAPPA))):
        return "stop", reasons
    reasons = [*_lacks(figures), *_shortfalls(figures, TRUSTED_AGREEMENT, TRUSTED_KAPPA)]
    return "watch" if reasons else "trusted", reasons


def timeline(history: History, setup: Setup) -> list[Calibration]:
    """The calibrations that bear on a set-up. Other sets' count until this set has a full one of its own."""
    own = list(filter(setup.follows, history.of_set))
    return own if any(one.n >= MIN_LABELS for one in own) else list(filter(setup.follows, history.of_project))


def standing_stop(calibrations: Sequence[Calibration], setup: Setup) -> Calibration | None:
    """The stop that no full calibration has cleared. Going back to a set-up that was stopped brings its stop back."""
    full = [calibration for calibration in reversed(calibrations) if calibration.n >= MIN_LABELS]
    latest = (next(iter(full), None), next(filter(setup.is_measured_by, full), None))
    return next((calibration for calibration in latest if calibration and calibration.trust == "stop"), None)


def standing(history: History, setup: Setup) -> Trust | None:
    """None when it is uncalibrated. Trust is lost with any edit; a stop is not."""
    calibrations = timeline(history, setup)
    if standing_stop(calibrations, setup):
        return "stop"
    return next((one.trust for one in reversed(calibrations) if setup.is_measured_by(one)), None)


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
