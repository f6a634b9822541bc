"""The scorecard as one self-contained page, which prints on one sheet."""

import math
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from judge.formats.files import display_path, write_text
from judge.render.html.charts import Axis
from judge.render.html.kit import Page
from judge.ship import wording
from judge.ship.measures import Measure
from judge.ship.scorecard import Scorecard, Week
from judge.ship.settings import RATES, GateName
from judge.ship.ticket import NEVER, Side
from judge.store.layout import keep_out_of_git

_MOST_WEEKS = 12
_SHORTEST_WAIT = 0.1
# What fits on the sheet. The screen has the rest, a click away.
_PRINTED_OFFENDERS = 4


@dataclass(frozen=True, slots=True)
class Dot:
    x: str
    y: str
    title: str
    joined_to: "Dot | None" = None


@dataclass(frozen=True, slots=True)
class WeekChart:
    title: str
    ticks: list[tuple[str, str]]
    """Each one's height and text."""
    threshold: str | None
    series: dict[Side, list[Dot]]


def write_scorecard(card: Scorecard, path: Path | None, home: Path) -> str | None:
    """Returns where. Nobody asked for the copy in `home`, so it is no fault if that can't be written."""
    if path:
        write_text(path, scorecard_page(card))
        return str(path)
    with suppress(OSError):
        write_text(home / "scorecard.html", scorecard_page(card))
        keep_out_of_git(home)
        return display_path(home / "scorecard.html")
    return None


def scorecard_page(card: Scorecard) -> str:
    weeks = card.weeks[-_MOST_WEEKS:]
    names = list(wording.TITLES)[:4]
    charts = [chart for name in names if len(weeks) > 1 and (chart := _chart(name, weeks, card))]
    return Page("scorecard.html", styles=("scorecard.css",), package="judge.ship").render(
        card=card, words=wording, weeks=weeks, charts=charts, printed=_PRINTED_OFFENDERS
    )


def _chart(name: GateName, weeks: list[Week], card: Scorecard) -> WeekChart | None:
    values: dict[Side, list[float | None]] = {
        "human": [_value(name, week.humans.get(name), "human") for week in weeks],
        "agent": [_value(name, week.agent.get(name), "agent") for week in weeks],
    }
    known = [value for series in values.values() for value in series if value is not None]
    if not known:
        return None
    # The quality chart shows both scores, while its gate is on their difference.
    threshold = next((gate.threshold for gate in card.gates if gate.key == name != "quality_delta"), None)
    axis = _axis(name, [value for value in (*known, threshold) if value is not None and value != NEVER])
    series = {side: _dots(name, side, weeks, own, axis) for side, own in values.items()}
    ticks = [(axis.down(value), text) for value, text in axis.ticks]
    title = {"quality_delta": "Quality score", "first_useful_reply_s": "First useful reply, median"}.get(name)
    line = None if threshold is None else axis.down(_scaled(name, threshold))
    return WeekChart(title or wording.TITLES[name], ticks, line, series)


def _value(name: GateName, measure: Measure | None, side: Side) -> float | None:
    if measure is None:
        return None
    estimate = measure.beside["agent"] if (name, side) == ("quality_delta", "agent") else measure.estimate
    return estimate.value if estimate else None


def _scaled(name: GateName, value: float) -> float:
    """Waits run from a fraction of a second to days, so their axis is logarithmic."""
    return math.log(max(value, _SHORTEST_WAIT)) if name == "first_useful_reply_s" else value


def _axis(name: GateName, values: list[float]) -> Axis:
    if name == "quality_delta":
        low = min(3, math.floor(min(values)))
        return Axis(low, 5, tuple((score, str(score)) for score in range(low, 6)))
    if name in RATES:
        top = next(top for top in (0.04, 0.1, 0.2, 0.5, 1) if max(values) <= top) if name != "resolution" else 1
        foot = 0.5 if name == "resolution" and min(values) >= 0.5 else 0
        return Axis(foot, top, tuple((value, wording.share(value)) for value in (foot, (foot + top) / 2, top)))
    marks = [1, 60, 3600, *([86_400] if max(values, default=0) > 3600 else [])]
    ticks = tuple((math.log(mark), wording.wait(mark)) for mark in marks)
    return Axis(_scaled(name, min([*values, 1])), math.log(max([*values, *marks])), ticks)


def _dots(name: GateName, side: Side, weeks: list[Week], values: list[float | None], axis: Axis) -> list[Dot]:
    dots: list[Dot] = []
    for number, (week, value) in enumerate(zip(weeks, values, strict=True)):
        if value is not None:
            title = f"{side.title()}, week of {wording.day(week.monday)}: {wording.amount(name, value, is_score=True)}"
            height = axis.down(min(_scaled(name, value), axis.high))
            before = dots[-1] if number and values[number - 1] is not None else None
            dots.append(Dot(f"{(number + 0.5) / len(weeks):.2%}", height, title, before))
    return dots
