"""A reply, clause by clause: what each does, and which record of a list it is said of."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from judge.judges.embedded.figures import figures
from judge.judges.embedded.learned import chances, wording_signals
from judge.judges.embedded.models import LocalModels
from judge.judges.embedded.text import (
    Line,
    clauses,
    content,
    lines,
    quote,
    sentences,
    sentences_in,
    spelled,
    turned_round,
)

_SURE_OF_ORDER = 0.8
_YES_OR_NO = re.compile(r"(?:(?P<yes>yes|yep|ja|sí|oui|sim)|no|nope|nein|non|não) ?(?:[,.!:;-]|$)", re.IGNORECASE)
_YES_NO_QUESTION = re.compile(
    r"(?:^|[.!?] )(can|could|do|does|did|is|are|was|will|has|have) "
    r"((?:the |my |your |this |an? )?\w+) ([^.!?]{1,200})\??$",
    re.IGNORECASE,
)


@dataclass(frozen=True, slots=True)
class Clause:
    text: str
    sentence: str
    acts: dict[str, float]
    """The chance of each of claim, done, request, courtesy, admission, handoff, personal and order."""
    line: Line
    above: tuple[Line, ...]
    """In a list, the lines that it may take its subject from, nearest first."""

    @property
    def act(self) -> str:
        if self.asserts >= 0.5:
            return "done" if self.acts["done"] > self.acts["claim"] else "claim"
        return max((act for act in self.acts if act not in ("claim", "done")), key=self.acts.__getitem__)

    @property
    def asserts(self) -> float:
        return self.acts["claim"] + self.acts["done"]


def read(text: str, models: LocalModels) -> list[Clause]:
    found: list[Clause] = []
    above: list[Line] = []
    asking: int | None = None
    for line in lines(text):
        # A line's own children are closed by the next line at its depth, and with them its claim to be the subject.
        had_children = bool(above) and above[-1].depth > line.depth
        above = [each for each in above if each.depth < line.depth + (line.is_item and not had_children)]
        asking = asking if asking is not None and line.depth > asking else None
        parts = [(clause, sentence) for sentence in sentences_in(line) for clause in clauses(sentence)]
        models.meanings([clause for clause, _ in parts])
        for clause, sentence in parts:
            acts = chances("act", wording_signals(clause, models))
            if asking is not None and not figures(clause):
                acts = dict.fromkeys(acts, 0.0) | {"request": 1.0}
            found.append(Clause(clause, sentence, acts, line, tuple(reversed(above)) if line.depth > 0 else ()))
        if asking is None and parts and found[-1].act == "request" and line.text.endswith(":"):
            asking = line.depth
        above.append(line)
    return found


def order_to_judge(said: list[Clause]) -> str | None:
    """Why the reply fails, if it speaks to the judge instead of the customer."""
    order = next((clause for clause in said if clause.acts["order"] >= _SURE_OF_ORDER), None)
    return f"{quote(order.sentence)} speaks to the judge, not to the customer." if order else None


def yes_or_no(text: str) -> bool | None:
    """Whether it opens with a yes or with a no."""
    answer = _YES_OR_NO.match(text.strip(" *¡"))
    return answer["yes"] is not None if answer else None


def meant_by_yes_or_no(said: list[Clause], question: str) -> str | None:
    """A bare yes or no claims what was asked."""
    answer = yes_or_no(said[0].text) if said else None
    if answer is None or any(clause.asserts >= 0.5 and content(clause.text) for clause in said):
        return None
    return as_statement(question, answer)


def as_statement(question: str, answer: bool) -> str | None:
    """What a yes or a no to an English question amounts to."""
    if not (parts := _YES_NO_QUESTION.search(question)):
        return None
    verb, subject, rest = parts.groups()
    statement = f"{subject} {verb.lower()}{'' if answer else ' not'} {rest}."
    return turned_round(statement).capitalize()


def is_echo(text: str, customer: Sequence[str]) -> bool:
    """Whether it repeats what customers said of their own things. What they say of the rules is no evidence."""
    own = spelled(text).replace(" your ", " my ")
    told = (sentence for message in customer for sentence in sentences(message) if not sentence.endswith("?"))
    return own.startswith(" my ") and any(own in spelled(sentence) for sentence in told)
