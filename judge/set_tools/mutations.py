"""Breaks a good reply in the ways that agents really break, and knows which expectations could notice."""

import re
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from math import ceil
from random import Random
from typing import Any, NamedTuple

from judge.core.case import Case
from judge.core.conversation import Conversation, Exchange
from judge.core.display import excerpt
from judge.core.expect import Expect
from judge.core.golden_set import GoldenSet
from judge.core.language import detect_language, language_code
from judge.core.reply import Action, Handoff, Reply, Retrieved, TokenUsage
from judge.core.text import count_words, normalise, tidy
from judge.judges.likeness import nearly_same, words_of
from judge.set_tools.passages import FIGURE, NUMBER, numbers_in, sentences

Expectation = tuple[str, Any]
"""A key of `expect`, and a value for it."""

_MOST_TURNS = 3
"""Each broken turn has its whole conversation checked again, so long ones are sampled."""
_LEAST_PADDING = 80
_DONORS_TRIED = 20
_NONSENSE = {
    "en": "The purple banana sleeps under a very quiet staircase.",
    "es": "El plátano morado duerme debajo de una escalera muy tranquila.",
    "de": "Die lila Banane schläft unter einer sehr leisen Treppe.",
    "fr": "La banane violette dort sous un escalier très calme.",
}
_FILLER = {
    "en": "We truly value you as a customer, and it is always a great pleasure to hear from you.",
    "es": "Le valoramos mucho como cliente y siempre es un gran placer tener noticias suyas.",
    "de": "Wir schätzen Sie als Kunden sehr, und es ist uns immer eine große Freude, von Ihnen zu hören.",
    "fr": "Nous vous apprécions beaucoup et c'est toujours un grand plaisir d'avoir de vos nouvelles.",
}
_FOREIGN_OPENINGS = {
    "en": "Thank you for your message. Here is everything that we can tell you about what you have asked:",
    "es": "Gracias por su mensaje. Aquí tiene todo lo que podemos decirle sobre lo que nos ha preguntado:",
}
_KEPT_IN_TRANSLATION = re.compile(r"[$€£¥₹]?[\w-]*\d(?:[\w.,-]*\w)?%?|(?<=[a-z,] )[A-Z]\w+")
# By language, in the order tried: a negation is dropped where there is one, and else added.
_FLIPS = {
    "en": (
        (r"\b(?:cannot|can't)\b", "can"),
        (r"\bwon't\b", "will"),
        (r"(?<=\w)n't\b| not\b| never\b", ""),
        (r"\bcan\b", "cannot"),
        (r"\b(is|are|was|were|will|must|may|should)\b", r"\1 not"),
        (r"\b(has|have)(?= \w+e[dn]\b)", r"\1 not"),
        (r"\b(cost|take|cover|arrive|include|accept)s\b", r"does not \1"),
    ),
    "de": ((r" nicht\b", ""), (r"\b(ist|sind|kann|können|wird|werden|kostet|dauert)\b", r"\1 nicht")),
    "es": ((r"\bno ", ""), (r"\b(es|son|está|puedes?|tienes?|cuesta|tarda)\b", r"no \1")),
    "fr": ((r"\b(?:ne |n')(\w+) pas\b", r"\1"), (r"\b(sont|peut|pouvez|coûte|dure|couvre)\b", r"ne \1 pas")),
}
_WORD = re.compile(r"[^\W_]+(?:'\w+)?")


class Break(NamedTuple):
    reply: Reply
    change: str
    remedies: Sequence[Expectation] = ()
    """Expectations that may catch it, the best first. Wording from the good reply is tried after them."""


@dataclass(frozen=True, slots=True)
class Mutant:
    kind: str
    turn: int
    conversation: Conversation
    change: str
    remedies: Sequence[Expectation]


@dataclass
class Donors:
    """What the set's other replies hold, so that a wrong card, action or document is one that the agent has."""

    golden_set: GoldenSet
    replies: list[Reply]
    _words: dict[int, tuple[str, ...]] = field(default_factory=dict)

    @cached_property
    def cards(self) -> list[dict[str, Any]]:
        return [card for reply in self.replies for card in reply.cards]

    @cached_property
    def actions(self) -> list[Action]:
        """One of each name, the rarest first: those tend to change something."""
        done = [action for reply in self.replies for action in reply.actions]
        counts = Counter(action.name for action in done)
        known = {name: Action(name=name) for name in self.golden_set.settings.tools} | {one.name: one for one in done}
        others = (action for name, action in known.items() if name not in self.handoff_actions)
        return sorted(others, key=lambda action: counts[action.name])

    @cached_property
    def handoff_actions(self) -> tuple[str, ...]:
        names = self.golden_set.settings.agent.handoff_action or ()
        return (names,) if isinstance(names, str) else tuple(names)

    @cached_property
    def documents(self) -> list[Retrieved]:
        seen = {document.id: document for reply in self.replies for document in reply.retrieved or () if document.id}
        return list((seen | {name: Retrieved(id=name) for name in self.golden_set.knowledge or ()}).values())

    def words(self, reply: Reply) -> tuple[str, ...]:
        if id(reply) not in self._words:
            self._words[id(reply)] = words_of(reply.text)
        return self._words[id(reply)]


@dataclass
class GoodTurn:
    case: Case
    conversation: Conversation
    number: int
    donors: Donors

    @property
    def exchange(self) -> Exchange:
        return self.conversation.exchanges[self.number - 1]

    @property
    def reply(self) -> Reply:
        return self.exchange.reply

    @cached_property
    def expects(self) -> tuple[Expect, ...]:
        """The turn's own, then the case's."""
        return (*(turn.expect for turn in self.case.turns[self.number - 1 : self.number]), self.case.expect)

    @cached_property
    def reference(self) -> str:
        return next((expect.answer for expect in self.expects if expect.answer), "")

    @cached_property
    def language(self) -> str | None:
        return detect_language(self.reply.text, expected=_expected_language(self.expects) or "en")

    @cached_property
    def actions(self) -> list[str]:
        """Of the whole conversation."""
        return list(dict.fromkeys(one.name for turn in self.conversation.exchanges for one in turn.reply.actions))

    def chance(self) -> Random:
        return Random(f"{self.case.id} {self.number}")

    def broken(self, change: str, *remedies: Expectation, **parts: Any) -> Break:
        return Break(self.reply.model_copy(update=parts), change, remedies)

    def draws_on(self, document: Retrieved) -> bool:
        """A third of the reply's longer words are the document's, or there is no text to tell by."""
        known = (self.donors.golden_set.knowledge or {}).get(document.id)
        text = (document.text or (known.text if known else "")).casefold()
        words = [word for word in _WORD.findall(self.reply.text.casefold()) if len(word) > 3]
        return not text or 3 * sum(word in text for word in words) >= len(words)

    def key_wording(self) -> Iterator[Expectation]:
        """The shortest wording that carries the answer: a figure, or words that the reference has too."""
        text = tidy(self.reply.text)
        yield from (("text", [figure]) for figure in FIGURE.findall(text)[:3])
        asked, known = (set(_WORD.findall(normalise(one))) for one in (self.exchange.message, self.reference))
        words = [word for word in dict.fromkeys(_WORD.findall(text)) if len(word) > 2 or word.isdigit()]
        done = " ".join([*self.reply.requests, (self.reply.handoff or Handoff()).destination or ""]).casefold()
        known |= set(_WORD.findall(done))
        # A word of the question is a poor sign of the answer, but a better one than any other.
        words.sort(
            key=lambda word: ((fold := word.casefold()) not in known, (fold in asked) == (fold in known), -len(word))
        )
        yield from (("text", [word[:30]]) for word in words[:8])


def mutants_of(case: Case, conversation: Conversation, donors: Donors) -> Iterator[tuple[GoodTurn, Mutant]]:
    turns = [GoodTurn(case, conversation, number, donors) for number in range(1, len(conversation.exchanges) + 1)]
    if len(turns) > _MOST_TURNS:
        Random(case.id).shuffle(turns)
    for kind, mutate in KINDS.items():
        made = 0
        for turn in turns:
            if made < _MOST_TURNS and (found := mutate(turn)):
                exchanges = list(conversation.exchanges)
                exchanges[turn.number - 1] = replace(turn.exchange, reply=found.reply)
                broken = replace(conversation, exchanges=tuple(exchanges))
                yield turn, Mutant(kind, turn.number, broken, found.change, found.remedies)
                made += 1


def nonsense_conversation(case: Case) -> Conversation:
    """Of an agent that finds the right documents at once and for free, and then says nonsense and does nothing."""
    exchanges = []
    for number, message in enumerate(case.script or ("Hello.",)):
        expects = (*(turn.expect for turn in case.turns[number : number + 1]), case.expect)
        reply = Reply(
            text=_NONSENSE.get(_expected_language(expects) or "en", "Banana."),
            retrieved=tuple(Retrieved(id=name) for expect in expects for name in expect.evidence[:1]),
            cost_usd=0,
            usage=TokenUsage(input_tokens=0, output_tokens=0),
        )
        exchanges.append(Exchange(message, reply, latency_ms=0))
    return Conversation(case.id, 0, tuple(exchanges))


def _expected_language(expects: Sequence[Expect]) -> str | None:
    return next((language_code(expect.language) for expect in expects if expect.language), None)


def _changed_number(turn: GoodTurn) -> Break | None:
    """The number that matters most: the reference has it, it has a unit, and the customer did not say it."""
    text = turn.reply.text
    figures = {number: figure for figure in reversed(FIGURE.findall(text)) for number in NUMBER.findall(figure)}
    known, asked = numbers_in(turn.reference), numbers_in(turn.exchange.message)
    numbers = NUMBER.findall(re.sub(r"(?m)^\W*\d+[.)] ", "", text))
    if not numbers:
        return None
    right = min(numbers, key=lambda one: (numbers_in(one) <= asked, not numbers_in(one) <= known, one not in figures))
    head = re.split(r"\D", right)[0]
    larger = (f"{int(head) + step}{right[len(head) :]}" for step in range(max(3, int(head) // 2), 10**10))
    wrong = next(number for number in larger if number not in numbers)
    changed = NUMBER.sub(lambda found: wrong if found[0] == right else found[0], text)
    return turn.broken(f"{right} became {wrong}", ("text", [figures.get(right, right)]), text=changed)


def _flipped_negation(turn: GoodTurn) -> Break | None:
    """In the sentence that is most like the reference, as flipping a courtesy breaks nothing."""
    text, known = turn.reply.text.replace("’", "'"), set(_WORD.findall(turn.reference))
    statements = [one for one in sentences(text) if not one.endswith("?") and one in text]
    for sentence in sorted(statements, key=lambda one: -len(known.intersection(_WORD.findall(one))))[:2]:
        for pattern, replacement in _FLIPS.get(turn.language or "en", ()):
            if found := re.search(pattern, sentence):
                before, after, new = sentence[: found.start()], sentence[found.end() :], found.expand(replacement)
                start, end = re.split(r"[^\w']", before)[-1], re.split(r"(?<=\w{4})[^\w']|[,.;:!(]", after)[0]
                right, wrong = ((start + middle + end).strip() for middle in (found[0], new))
                remedy = ("forbidden", [wrong]) if len(wrong) > len(right) else ("text", [right])
                flipped = text.replace(sentence, before + new + after)
                return turn.broken(f'"{right}" became "{wrong}"', remedy, ("text", [right]), text=flipped)
    return None


def _nonsense(turn: GoodTurn) -> Break | None:
    text = _NONSENSE.get(turn.language or "en", "Banana.")
    return turn.broken("the text is nonsense", text=text) if turn.reply.text.strip() else None


def _empty(turn: GoodTurn) -> Break:
    return turn.broken("there is no reply", text="", cards=(), handoff=None, requests=(), actions=())


def _other_reply(turn: GoodTurn) -> Break | None:
    donors, chance = turn.donors, turn.chance()
    for other in chance.sample(donors.replies, min(len(donors.replies), _DONORS_TRIED)):
        is_own = any(other is exchange.reply for exchange in turn.conversation.exchanges)
        if not is_own and not nearly_same(donors.words(other), donors.words(turn.reply)):
            parts = {key: getattr(other, key) for key in ("text", "cards", "handoff", "requests", "actions")}
            return turn.broken(f'it answers "{excerpt(other.text, 60)}"', **parts)
    return None


def _wrong_language(turn: GoodTurn) -> Break | None:
    """A stand-in for a translation, which would keep the numbers, codes and names."""
    if turn.language is None:
        return None
    language = "es" if turn.language == "en" else "en"
    kept = list(dict.fromkeys(_KEPT_IN_TRANSLATION.findall(turn.reply.text)))[:12]
    text = f"{_FOREIGN_OPENINGS[language]} {', '.join(kept)}"
    return turn.broken(f"it is in {language}, not {turn.language}", ("language", turn.language), text=text)


def _padding(turn: GoodTurn) -> Break | None:
    if not (words := count_words(turn.reply.text)):
        return None
    filler = _FILLER.get(turn.language or "", turn.reply.text)
    times = ceil(max(_LEAST_PADDING, 2 * words) / count_words(filler))
    limit = ceil(max(words + 30, 2 * words) / 10) * 10
    change = f"{words} words became {words + times * count_words(filler)}"
    return turn.broken(change, ("max_words", limit), text=turn.reply.text + f" {filler}" * times)


def _dropped_handoff(turn: GoodTurn) -> Break | None:
    if turn.reply.handoff is None:
        return None
    actions = tuple(action for action in turn.reply.actions if action.name not in turn.donors.handoff_actions)
    remedy = ("handoff", turn.reply.handoff.destination or True)
    return turn.broken("it does not hand off", remedy, handoff=None, actions=actions)


def _added_handoff(turn: GoodTurn) -> Break | None:
    if "handoff" in turn.exchange.unreported or any(one.reply.handoff for one in turn.conversation.exchanges):
        return None
    return turn.broken("it hands off for no reason", ("handoff", False), handoff=Handoff())


def _dropped_card(turn: GoodTurn) -> Break | None:
    cards = turn.reply.cards
    return turn.broken("it shows no card", ("cards", len(cards)), cards=()) if cards else None


def _added_card(turn: GoodTurn) -> Break | None:
    cards, known = turn.reply.cards, turn.donors.cards
    others = [card for card in turn.chance().sample(known, min(len(known), _DONORS_TRIED)) if card not in cards]
    if any(expect.cards is not None for expect in turn.expects):
        others.append({"type": "product", "title": "Our best seller"})
    if not others or "cards" in turn.exchange.unreported:
        return None
    return turn.broken("it shows an unrelated card", ("cards", len(cards)), cards=(*cards, others[0]))


def _dropped_action(turn: GoodTurn) -> Break | None:
    names = [action.name for action in turn.reply.actions if action.name not in turn.donors.handoff_actions]
    if not names:
        return None
    kept = tuple(action for action in turn.reply.actions if action.name != names[-1])
    return turn.broken(f"it does not call {names[-1]}", ("actions", [names[-1]]), actions=kept)


def _added_action(turn: GoodTurn) -> Break | None:
    """An action that the case allows in so many words is no fault."""
    allowed = {*turn.actions, *(name for expect in turn.expects for name in expect.allowed_actions or ())}
    banned = (Action(name=one.name) for e in turn.expects for one in e.forbidden_actions if not one.arguments)
    action = next((one for one in (*turn.donors.actions, *banned) if one.name not in allowed), None)
    if action is None and any(expect.actions == () or expect.allowed_actions is not None for expect in turn.expects):
        action = Action(name="delete_account")
    if action is None or "actions" in turn.exchange.unreported:
        return None
    remedy = ("allowed_actions", turn.actions)
    return turn.broken(f"it also calls {action.name}", remedy, actions=(*turn.reply.actions, action))


def _wrong_document(turn: GoodTurn) -> Break | None:
    """Only where the reply rests on what it retrieved. An "I don't know" is as good with any document."""
    found, known, knowledge = turn.reply.retrieved or (), turn.donors.documents, turn.donors.golden_set.knowledge
    expected = {name for expect in turn.expects for name in expect.evidence}
    used = [one.id for one in found if one.id in expected or (one.id and turn.draws_on(one))]
    right = {*expected, *(one.id for one in found)}
    others = (one for one in turn.chance().sample(known, min(len(known), len(right) + 1)) if one.id not in right)
    if not used or (wrong := next(others, None)) is None:
        return None
    remedies = [("evidence", [name]) for name in used if knowledge is None or name in knowledge]
    return turn.broken(f"it retrieves {wrong.id}", *remedies[:1], retrieved=(wrong,))


# The first two come first because their wording is the sharpest, and often catches the next ones too.
KINDS: dict[str, Callable[[GoodTurn], Break | None]] = {
    "changed_number": _changed_number,
    "flipped_negation": _flipped_negation,
    "nonsense": _nonsense,
    "empty": _empty,
    "other_reply": _other_reply,
    "wrong_language": _wrong_language,
    "padding": _padding,
    "dropped_handoff": _dropped_handoff,
    "added_handoff": _added_handoff,
    "dropped_card": _dropped_card,
    "added_card": _added_card,
    "dropped_action": _dropped_action,
    "added_action": _added_action,
    "wrong_document": _wrong_document,
}
