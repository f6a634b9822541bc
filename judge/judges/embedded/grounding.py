"""Does the evidence support what the reply claims?"""

import re
from collections.abc import Iterator
from math import log, log1p

from judge.core.subject import Subject, Verdict
from judge.core.text import count_words
from judge.judges.embedded.deeds import examine_deed
from judge.judges.embedded.evidence import Sources, sources_of, terms
from judge.judges.embedded.figures import figures
from judge.judges.embedded.models import LocalModels
from judge.judges.embedded.reading import Clause, is_echo, meant_by_yes_or_no
from judge.judges.embedded.signals import Claim, is_in_another_language
from judge.judges.embedded.states import wrong_state
from judge.judges.embedded.support import DOUBT, Finding, examine
from judge.judges.embedded.text import addresses_customer, content, coverage, quote, spelled, stem
from judge.judges.embedded.values import Values

# On the chance that a claim is sound: it fails under the first, and passes from the second.
_THRESHOLDS, _THRESHOLDS_IN_A_CASE = (0.15, 0.4), (0.2, 0.5)

_EXPLANATION_WORDS, _SHORT_ARTICLE = 35, 12
_EXPLANATION_FAILS_UNDER, _EXPLANATION_PASSES_FROM = 0.4, 0.5
_SMALL_TALK = 0.12
_COMMITS = re.compile(r"\b(?:we|i|wir|ich|nous|je)\b", re.IGNORECASE)
_MAY_CLAIM = 0.3
_MOST_NAMED = 3
_FOR_SHARED_WORDS, _AGAINST_NEW_WORDS, _LEAST_FOOTING = 2, 3, 4.5


def judge_grounding(subject: Subject, said: list[Clause], models: LocalModels) -> Verdict:
    sources = sources_of(subject)
    findings = sorted(examine_reply(subject, said, sources, models), key=lambda finding: finding.support)
    if not findings:
        return Verdict("The reply claims nothing.", "pass")
    fails_under, passes_from = _THRESHOLDS_IN_A_CASE if sources.is_a_case else _THRESHOLDS
    is_long = _is_explanation(subject.reply, findings, sources)
    explaining = [f for f in findings if is_long and f.comparison and not (f.is_refuted or _COMMITS.search(f.claim))]
    alone = [each for each in findings if each not in explaining]
    if faults := [each for each in alone if each.support < fails_under]:
        return _failure(faults)
    if explaining and (backing := _backing(findings, sources)) < _EXPLANATION_PASSES_FROM:
        faults = [each for each in explaining if each.support < fails_under]
        is_plain = faults and backing < _EXPLANATION_FAILS_UNDER
        return _failure(faults) if is_plain else Verdict(f"In doubt: {findings[0]}", "unsure")
    if doubts := [each for each in alone if each.support < passes_from]:
        return Verdict(f"In doubt: {doubts[0]}", "unsure")
    if findings[0].support < passes_from:
        return Verdict(f"The evidence supports most of it. Least sure is {quote(findings[0].claim)}", "pass")
    if not explaining and findings[0].comparison and _is_loose_talk(subject.reply, findings, sources):
        return Verdict(f"In doubt: {quote(findings[0].claim)} has too little of the evidence's wording.", "unsure")
    return Verdict("The evidence supports every claim.", "pass")


def _is_explanation(reply: str, findings: list[Finding], sources: Sources) -> bool:
    """The model misjudges about one sound claim in five of a long answer, so those claims are weighed together.

    Not where tools were called, or a short article is put to a customer: there each claim is a promise.
    """
    is_promise = sources.calls or (addresses_customer(reply) and len(sources.statements) < _SHORT_ARTICLE)
    return _words(findings) >= _EXPLANATION_WORDS and not is_promise


def _failure(faults: list[Finding]) -> Verdict:
    more = f" And {len(faults) - _MOST_NAMED} more." if len(faults) > _MOST_NAMED else ""
    return Verdict(" ".join(map(str, faults[:_MOST_NAMED])) + more, "fail")


def _backing(findings: list[Finding], sources: Sources) -> float:
    """From 0 to 1, by length: a third is the claims' support, and two thirds the share of known words."""
    known = sources.vocabulary | sources.customer_vocabulary

    def backing(finding: Finding) -> float:
        is_foreign = is_in_another_language(finding.claim, sources)
        return finding.support if is_foreign else (finding.support + 2 * coverage(finding.claim, known)) / 3

    return sum(backing(each) * count_words(each.claim) for each in findings) / _words(findings)


def _is_loose_talk(reply: str, findings: list[Finding], sources: Sources) -> bool:
    """A vague or embellished retelling fools the model, but shows in its words. Addressing someone needs new ones."""
    claims, weakest = " ".join(each.claim for each in findings), min(findings[0].support, 0.98)
    if sources.calls or addresses_customer(claims) or is_in_another_language(claims, sources):
        return False
    shared = sum(term in sources.frequency for term in terms(reply))
    footing = log(weakest / (1 - weakest)) + _FOR_SHARED_WORDS * log1p(shared)
    if len(sources.statements) <= 2:
        known = {stem(word) for each in sources.statements for word in spelled(each.in_context).split()}
        footing -= _AGAINST_NEW_WORDS * (log1p(sum(stem(word) not in known for word in spelled(reply).split())) - 1)
    return footing < _LEAST_FOOTING


def _words(findings: list[Finding]) -> int:
    return sum(count_words(finding.claim) for finding in findings)


def examine_reply(subject: Subject, said: list[Clause], sources: Sources, models: LocalModels) -> Iterator[Finding]:
    values = Values(said, sources)
    faults = [Finding(clause.text, 0, fault, True) for clause in said if (fault := values.fault(clause))]
    if faults and sources.statements:
        yield from faults
        return
    if claim := meant_by_yes_or_no(said, subject.message):
        yield examine(Claim(claim), sources, models)
    # "It is!" only leads in to what follows it.
    substantial = [clause for clause in said if content(clause.text) or figures(clause.text)]
    for clause in substantial or said:
        if clause.act == "done":
            yield examine_deed(clause, subject, sources, values, models)
            continue
        if fault := wrong_state(clause, sources, models):
            yield Finding(clause.text, 0, fault, True)
            continue
        weight = _weight(clause, values, sources)
        is_chatty = clause.acts["personal"] >= _SMALL_TALK and clause.asserts < 0.5 and not clause.line.is_item
        if is_chatty and (clause.text.endswith("?") or coverage(clause.text, sources.vocabulary) < 1):
            yield Finding(clause.text, DOUBT, "is small talk, which no evidence can bear out.")
        elif is_chatty or weight >= _MAY_CLAIM:
            finding = examine(Claim(clause.text, values.is_settled, values.said_of(clause)), sources, models)
            weight = 1 if is_chatty else min(1, weight / 0.75)
            yield finding._replace(support=1 - weight * (1 - finding.support))


def _weight(clause: Clause, values: Values, sources: Sources) -> float:
    """The chance that the clause claims something that its exact values have not settled."""
    stated = figures(clause.text)
    is_label = clause.text.endswith(":") and not stated and count_words(clause.text) <= 4
    if is_label or values.is_copied(clause) or is_echo(clause.text, sources.customer):
        return 0
    is_offered = any(figure.measure and not values.is_settled(figure) for figure in stated if figure.kind == "amount")
    return 1 if is_offered else clause.asserts
