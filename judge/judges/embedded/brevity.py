"""Is the reply free of padding, repetition and detail that nobody asked for?"""

from itertools import combinations

from judge.core.subject import Subject, Verdict
from judge.core.text import count_words
from judge.judges.embedded.evidence import customer_words
from judge.judges.embedded.figures import figures, figures_offered, is_among
from judge.judges.embedded.models import LocalModels
from judge.judges.embedded.reading import Clause
from judge.judges.embedded.text import content, quote, spelled

_WORDS_A_QUESTION = 150
_MOST_FILLER_WORDS = 25
_ALIKE = 0.7
_ENTAILED = 0.85
_UNRELATED = 0.2


def judge_brevity(subject: Subject, said: list[Clause], models: LocalModels) -> Verdict:
    # The rows of a list repeat their labels, and are as many as there are things to list.
    prose = [clause for clause in said if clause.line.depth == 0]
    claims = list(dict.fromkeys(clause.sentence for clause in prose if clause.asserts >= 0.5))
    if fault := _copied(prose) or _padded(said) or _restated(claims, models) or _digresses(claims, subject, models):
        return Verdict(fault, "fail")
    words = count_words(subject.reply)
    limit = _WORDS_A_QUESTION * (1 + min(3, max(1, subject.message.count("?")))) // 2
    if sum(count_words(clause.text) for clause in prose) > limit or words > 2 * limit:
        return Verdict(f"{words} words are many, but no sentence is plainly padding or repetition.", "unsure")
    return Verdict(f"{words} word{'' if words == 1 else 's'}, with no padding or repetition found.", "pass")


def _copied(prose: list[Clause]) -> str | None:
    seen = set()
    for clause in prose:
        is_sentence = count_words(clause.text) > 3 and clause.text.endswith((".", "!", "?", "。"))
        if is_sentence and spelled(clause.text) in seen:
            return f"{quote(clause.text)} is said twice."
        seen.add(spelled(clause.text))
    return None


def _padded(said: list[Clause]) -> str | None:
    """Courtesy that buries the answer. A greeting before it and an offer of help after it are ordinary."""
    first = next((place for place, clause in enumerate(said) if clause.act != "courtesy"), 0)
    filler = [clause.text for clause in said[:first]]
    padding = sum(map(count_words, filler))
    if padding > _MOST_FILLER_WORDS and padding > sum(count_words(clause.text) for clause in said) / 2:
        return f"{padding} words of courtesy stand before the answer, such as {quote(max(filler, key=len))}"
    return None


def _restated(claims: list[str], models: LocalModels) -> str | None:
    for earlier, later in combinations(claims, 2):
        adds_figure = not all(is_among(figure, figures_offered(earlier)) for figure in figures(later))
        if adds_figure or len(content(later) - content(earlier)) > 2 or models.closeness(earlier, [later])[0] < _ALIKE:
            continue
        if models.infer(earlier, later).entailed >= _ENTAILED:
            return f"{quote(later)} repeats {quote(earlier)}"
    return None


def _digresses(claims: list[str], subject: Subject, models: LocalModels) -> str | None:
    topics = [*customer_words(subject)[-6:], *claims[:1]]
    asides = [claim for claim in claims[1:] if max(models.closeness(claim, topics)) < _UNRELATED]
    if len(asides) > 1 and sum(map(count_words, asides)) > count_words(subject.reply) / 3:
        return f"{len(asides)} sentences are about things that were not asked, such as {quote(asides[0])}"
    return None
