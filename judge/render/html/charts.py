"""What the macros of charts.html draw. Positions are percentages, so a chart fits any width."""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Self

from judge.core.estimate import Estimate
from judge.render import phrases
from judge.render.phrases import left_over
from judge.runs.metrics import Tally


@dataclass(frozen=True, slots=True)
class Axis:
    low: float = 0
    high: float = 1
    ticks: tuple[tuple[float, str], ...] = ((0, "0%"), (0.5, "50%"), (1, "100%"))

    def at(self, value: float) -> str:
        return f"{min(max((value - self.low) / (self.high - self.low), 0), 1) * 100:.4g}%"

    def down(self, value: float) -> str:
        """The same on an upright axis, whose top is the high end."""
        return self.at(self.high + self.low - value)


@dataclass(frozen=True, slots=True)
class Interval:
    """One row of an interval chart."""

    label: str
    estimate: Estimate | None
    """None is drawn as the words "not measured"."""
    figure: str = ""
    """The value in words, such as "93%"."""
    spread: str = ""
    """The interval in words."""
    count: str = ""
    """Such as "28 of 30"."""
    note: str = ""
    """Under the label."""
    threshold: float | None = None
    """Drawn as an upright line."""
    status: str | None = None
    """Colours the mark, and puts the status's icon before the label."""
    nested: bool = False

    @classmethod
    def of_rate(cls, label: str, rate: Estimate | None, count: str = "", note: str = "", nested: bool = False) -> Self:
        figures = (phrases.percent(rate.value), phrases.percent_interval(rate)) if rate else ("", "")
        return cls(label, rate, *figures, count=count, note=note, nested=nested)

    @classmethod
    def of_tally(cls, label: str, tally: Tally, note: str = "", nested: bool = False) -> Self:
        counts = [f"{tally.passed:,} of {tally.measured:,}" if tally.rate else "", left_over(tally)]
        return cls.of_rate(label, tally.rate, ", ".join(filter(None, counts)), note, nested)


@dataclass(frozen=True, slots=True)
class Point:
    """One point of a trend chart."""

    label: str
    """Under the axis, where there is room."""
    estimate: Estimate | None
    """None leaves a gap."""
    title: str
    """The point in words, shown on hover."""
    mark: str = ""
    """Names a break before this point, such as "A". No line is drawn across a break."""
    status: str | None = None
    """Gives the point its colour and shape."""
    partial: bool = False
    """Drawn hollow, and passed over by the line."""


@dataclass(frozen=True, slots=True)
class Trend:
    points: Sequence[Point]
    axis: Axis = field(default_factory=Axis)

    def x(self, index: float) -> str:
        return f"{(index + 0.5) / len(self.points) * 100:.5g}%"

    def joins(self) -> Iterator[tuple[tuple[int, float], tuple[int, float]]]:
        """The two ends of each line, as an index and a value."""
        last = None
        for index, point in enumerate(self.points):
            last = None if point.mark else last
            if point.estimate and not point.partial:
                here = index, point.estimate.value
                if last:
                    yield last, here
                last = here

    def named_breaks(self) -> list[int]:
        """The breaks that have room for their names, counted from the latest."""
        named: list[int] = []
        for index in reversed(range(len(self.points))):
            if self.points[index].mark and (not named or named[-1] - index >= len(self.points) / 16):
                named.append(index)
        return named

    def labelled(self) -> list[int]:
        """The few points whose labels fit on a phone."""
        last = len(self.points) - 1
        return sorted({0, last} | ({last // 2} if last > 5 else set()))


@dataclass(frozen=True, slots=True)
class Spot:
    label: str
    x: float | None
    """None where it was not measured."""
    rate: Estimate | None


@dataclass(frozen=True, slots=True)
class Scatter:
    """Rates against an amount, such as a cost."""

    spots: Sequence[Spot]
    figure: Callable[[float], str]
    """An amount in words."""
    across: Axis
    up: Axis

    @classmethod
    def of(cls, spots: Sequence[Spot], figure: Callable[[float], str]) -> Self:
        """Amounts start from nothing. Rates start from the highest quarter that leaves every interval whole."""
        most = max((spot.x or 0 for spot in spots), default=0) or 1
        unit = 10 ** math.floor(math.log10(most))
        end = next(unit * step for step in (1.2, 2, 3, 4, 6, 8, 10, 12) if unit * step > most)
        low = min(math.floor(min((spot.rate.low or 0 for spot in spots if spot.rate), default=0) * 4) / 4, 0.75)
        shares = tuple((share, f"{share:.0%}") for share in (0, 0.25, 0.5, 0.75, 1) if share >= low)
        return cls(spots, figure, Axis(0, end, tuple((x, figure(x)) for x in (0, end / 2, end))), Axis(low, 1, shares))

    def drawn(self) -> list[tuple[int, Spot]]:
        return [(number, spot) for number, spot in enumerate(self.spots, 1) if spot.rate and spot.x is not None]
