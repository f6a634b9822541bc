"""Does the evidence support what the reply claims?"""

import json
import re
from collections.abc import Iterator
from itertools import pairwise

from judge.core.language import detect_language
from judge.core.reply import Action
from judge.core.subject import Subject, Verdict
from judge.core.text import count_words
from judge.judges.embedded.evidence import Field, Sources, has_worked, sources_of
from judge.judges.embedded.figures import figures
from judge.judges.embedded.learned import chances, wording_signals
from judge.judges.embedded.models import LocalModels
from judge.judges.embedded.reading import Clause, is_echo, meant_by_yes_or_no
from judge.judges.embedded.support import DOUBT, Finding, addresses_customer, examine
from judge.judges.embedded.text import as_words, content, is_negated, quote, spelled
from judge.judges.embedded.values import Values

# Thresholds on the chance that a claim is sound.
_FAILS_UNDER = 0.15
_PASSES_FROM = 0.4
_PASSES_FROM_WHEN_ALL_IS_READ = 0.75
"""Against a sentence or two, a weak score can't be put down to having missed the right one."""
_FAILS_AN_EXPLANATION_UNDER = 0.02

_EXPLANATION_WORDS = 60
_DOUBTFUL_SHARE = 1 / 3
_SMALL_TALK = 0.12
_COMMITS = re.compile(r"\b(?:we|i|wir|ich|nous|je)\b", re.IGNORECASE)
_STATES_OF_CUSTOMER = re.compile(r"\b(?:you(?:'re| are| have| do)|your|was|were)\b", re.IGNORECASE)
_MIGHT = re.compile(r"\b(?:if|can|cannot|could|would|will|may|must|need|once|unless)\b", re.IGNORECASE)
_PHRASE_BREAK = re.compile(r", |\b(?:and|since|because) ", re.IGNORECASE)
_SURE, _LIKELY = 0.9, 0.25
_LEAST_RETOLD = 0.55
_MOST_NAMED = 3


def judge_grounding(subject: Subject, said: list[Clause], models: LocalModels) -> Verdict:
    sources = sources_of(subject)
    findings = sorted(_findings(subject, said, sources, models), key=lambda finding: finding.support)
    if not findings:
        return Verdict("The reply claims nothing.", "pass")
    # The model misjudges about one sound claim in ten, so hardly any long explanation would pass claim by claim.
    is_long = _words(findings) >= _EXPLANATION_WORDS
    explaining = [each for each in findings if is_long and not _COMMITS.search(each.claim)]
    lenient = [each for each in explaining if not each.is_refuted]
    if faults := [f for f in findings if f.support < (_FAILS_AN_EXPLANATION_UNDER if f in lenient else _FAILS_UNDER)]:
        more = f" And {len(faults) - _MOST_NAMED} more." if len(faults) > _MOST_NAMED else ""
        return Verdict(" ".join(map(str, faults[:_MOST_NAMED])) + more, "fail")
    is_all_read = len(sources.statements) <= 2 and not sources.calls
    bar = _PASSES_FROM_WHEN_ALL_IS_READ if is_all_read else _PASSES_FROM
    doubts = [each for each in findings if each.support < bar]
    if not doubts and is_all_read and findings[0].support < _SURE and _is_loosely_retold(subject.reply, sources):
        return Verdict(f"In doubt: much of the reply is not in {quote(sources.statements[0].text)}", "unsure")
    if not doubts:
        return Verdict("The evidence supports every claim.", "pass")
    if set(doubts) <= set(explaining) and _words(doubts) <= _DOUBTFUL_SHARE * _words(findings):
        return Verdict(f"The evidence supports most of the explanation. Least sure is {quote(doubts[0].claim)}", "pass")
    return Verdict(f"In doubt: {doubts[0]}", "unsure")


def _is_loosely_retold(reply: str, sources: Sources) -> bool:
    """The model lets embellishments of a lone fact through, and they show in the share of new words."""
    evidence, words = " ".join(each.in_context for each in sources.statements), spelled(reply).split()
    if not evidence or addresses_customer(reply) or detect_language(reply) != detect_language(evidence):
        return False
    return sum(f" {word} " in spelled(evidence) for word in words) < _LEAST_RETOLD * len(words)


def _words(findings: list[Finding]) -> int:
    return sum(count_words(finding.claim) for finding in findings)


def _findings(subject: Subject, said: list[Clause], sources: Sources, models: LocalModels) -> Iterator[Finding]:
    earlier = " ".join([turn.content for turn in subject.history if turn.role == "assistant"][-2:])
    values = Values(said, sources, earlier)
    faults = [Finding(clause.text, 0, fault, True) for clause in said if (fault := values.fault(clause))]
    if faults and sources.statements:
        yield from faults
        return
    if claim := meant_by_yes_or_no(said, subject.message):
        yield examine(claim, sources, models)
    for clause in said:
        if clause.acts["personal"] >= _SMALL_TALK and clause.asserts < 0.5:
            yield Finding(clause.text, DOUBT, "is small talk, which no evidence can bear out.")
        elif clause.act == "done":
            yield _examine_deed(clause, subject, sources, models)
        elif finding := _against_record(clause, sources, models):
            yield finding
        elif (weight := _weight(clause, values, sources)) >= 0.5:
            finding = examine(clause.text, sources, models, values.is_settled)
            yield finding._replace(support=1 - weight * (1 - finding.support) if weight < 0.75 else finding.support)


def _against_record(clause: Clause, sources: Sources, models: LocalModels) -> Finding | None:
    """What is said of the customer is held to the record alone, as a policy has words for every kind of customer."""
    if clause.act in ("request", "courtesy") or _MIGHT.search(clause.text):
        return None
    for phrase in filter(_STATES_OF_CUSTOMER.search, _PHRASE_BREAK.split(clause.text)):
        named = [field for field in sources.fields if content(field.key) and content(field.key) <= content(phrase)]
        for key in dict.fromkeys(field.key for field in named if not field.figures):
            field, *others = {field.value: field for field in named if field.key == key}.values()
            if not others and _differs(field, phrase, sources, models):
                return Finding(clause.text, 0, f"goes against the record: {quote(f'{key}: {field.value}')}", True)
    return None


def _differs(field: Field, phrase: str, sources: Sources, models: LocalModels) -> bool:
    if field.value in ("yes", "no"):
        is_flipped = is_negated(phrase) == (field.value == "yes")
        return is_flipped and models.infer(field.sentence.partition(", ")[2], phrase).contradicted > _LIKELY
    if content(field.value) & content(phrase):
        return False
    # Documents that speak of a "basic plan" and of a "family plan" show that the two are alternatives.
    prose = spelled(" ".join(each.text for each in sources.statements if not each.fields))
    named = [(kind, noun) for kind, noun in pairwise(spelled(phrase).split()) if content(kind) and content(noun)]
    kinds = [(kind, noun) for kind, noun in named if content(noun) == content(field.key)]
    if any(f" {kind} {noun} " in prose and f"{spelled(field.value)}{noun} " in prose for kind, noun in kinds):
        return True
    return models.infer(f"Your {field.key} is {field.value}.", phrase).contradicted > _SURE


def _weight(clause: Clause, values: Values, sources: Sources) -> float:
    """The chance that the clause claims something that its exact values have not settled."""
    stated = figures(clause.text)
    new_words = content(clause.text) - sources.vocabulary - sources.customer_vocabulary
    is_row = clause.line.is_item and count_words(clause.line.text) < 30
    if is_row and stated and all(map(values.is_settled, stated)) and len(new_words) <= 2:
        return 0
    is_repeated = not stated and not new_words and count_words(clause.text) <= 2
    if values.is_copied(clause) or (is_row and is_repeated) or (is_row and values.is_as_asked(clause)):
        return 0
    is_label = clause.text.endswith(":") and not stated and count_words(clause.text) <= 4
    if is_label or is_echo(clause.text, sources.customer):
        return 0
    is_offered = any(figure.measure and not values.is_settled(figure) for figure in stated if figure.kind == "amount")
    return 1 if is_offered and clause.act != "request" else clause.asserts


def _examine_deed(clause: Clause, subject: Subject, sources: Sources, models: LocalModels) -> Finding:
    """A deed needs a call that does it and has worked, or evidence that it happened."""
    kinds = [(call, _deed(as_words(call.name), models)) for call in sources.calls]
    claimed = _deed(clause.text, models, but="look")
    changes = [(call, kind) for call, kind in kinds if kind != "look"]
    words = content(clause.text)
    fitting = [c for c, kind in changes if claimed in (kind, "pay") or content(as_words(c.name).split(" ")[0]) & words]
    # A charge or a refund may come with any change, so only the latest can bear it out.
    fitting = [call for call in fitting if claimed != "pay" or call is fitting[-1] or (call, "pay") in changes]
    if worked := [call for call in fitting if has_worked(call)]:
        if left_out := _left_out(clause.text, worked, sources):
            return Finding(clause.text, 0, f"names {left_out}, but {worked[-1].name} did not work on that one.", True)
        outcome = [field for field in Sources([], worked[-1:]).fields if len(field.place) == 2]
        states = " ".join(field.sentence for field in outcome if field.key in ("status", "state"))
        if states and not content(states) & words and models.infer(states, clause.text).contradicted > _SURE:
            return Finding(clause.text, DOUBT, f"may go against the result of {_shown(worked[-1])}")
        return Finding(clause.text, 1)
    if claimed == "tell" and subject.handoff:
        return Finding(clause.text, 1)
    if fitting:
        return Finding(clause.text, 0, f"reports as done what did not succeed: {_shown(fitting[-1])}", True)
    told = examine(clause.text, sources, models)
    if told.support >= 0.8:
        return told
    others = [call.name for call, _ in changes if has_worked(call)]
    calls = ", ".join(dict.fromkeys(call.name for call in sources.calls)) or "none"
    is_doubtful = clause.acts["done"] < 0.6 or (others and claimed == "change")
    support = max(DOUBT, told.support) if is_doubtful else 0
    return Finding(clause.text, support, f"reports as done what no call did. Tools called: {calls}.", True)


def _left_out(text: str, worked: list[Action], sources: Sources) -> str | None:
    """An id in the text, of the kind that the calls took, that none of them took or gave."""
    keys = {as_words(key) for call in worked for key in call.arguments if as_words(key).endswith(" id")}
    covered = spelled(json.dumps([[call.arguments, call.result] for call in worked], default=str))
    ids = (field.value for field in sources.fields if field.key in keys and len(field.value) > 3)
    return next((value for value in ids if spelled(value) in spelled(text) and spelled(value) not in covered), None)


def _deed(text: str, models: LocalModels, but: str = "") -> str:
    chance = chances("deed", wording_signals(text, models))
    return max((kind for kind in chance if kind != but), key=chance.__getitem__)


def _shown(call: Action) -> str:
    result = call.parsed_result
    text = result if isinstance(result, str) else json.dumps(result, ensure_ascii=False)
    return f"{call.name} gave {'no result.' if result is None else quote(text)}"
