"""Checks against the set's documents: what was retrieved, and whether the index or the case is out of date."""

from collections.abc import Iterable, Mapping, Sequence
from datetime import date
from statistics import fmean

from judge.checks.scope import Scope, UndecidedError, is_reported, listed
from judge.core.case import Case
from judge.core.conversation import Conversation, Exchange
from judge.core.digests import short
from judge.core.display import excerpt
from judge.core.golden_set import Document, GoldenSet
from judge.core.grade import Grade

CUTOFFS = (1, 3, 5, 10)
_CURRENT = Grade.passed("current_index", layer="retrieval")


def check_evidence(wanted: Sequence[str], scope: Scope) -> str | None:
    scope.require("retrieved")
    if _lacks_ids(scope.exchanges):
        raise UndecidedError('the retrieved passages have no "id", so they can\'t be matched with documents')
    k = scope.settings.retrieval_k
    rankings = [_ranking(exchange) for exchange in scope.exchanges]
    best = min((rank for ranking in rankings for rank in _ranks(wanted, ranking)), default=None)
    if best is not None and best <= k:
        return None
    got = listed(dict.fromkeys(name or "(no id)" for ranking in rankings for name in ranking[:k]))
    wish = wanted[0] if len(wanted) == 1 else f"one of {listed(wanted)}"
    return f"wanted {wish} in the first {k}, got {got}" + (f"; it came at rank {best}" if best else "")


def retrieval_scores(case: Case, conversation: Conversation) -> dict[str, float] | None:
    """`mrr`, `hit@k` and `recall@k`; None when the case expects no evidence, or retrieval could not be seen.

    The case's own evidence takes its best turn, and is averaged with the evidence of single turns.
    """
    if not conversation.is_whole:
        return None
    exchanges = conversation.exchanges
    queries = [(turn.expect.evidence, exchanges[index : index + 1]) for index, turn in enumerate(case.turns)]
    scores = [
        _best_scores(wanted, turns)
        for wanted, turns in [(case.expect.evidence, exchanges), *queries]
        if wanted and is_reported("retrieved", turns) and not _lacks_ids(turns)
    ]
    if len(scores) <= 1:
        return scores[0] if scores else None
    return {name: fmean(score[name] for score in scores) for name in scores[0]}


def grade_index(exchanges: Sequence[Exchange], knowledge: Mapping[str, Document]) -> Grade | None:
    """None unless a document that the set knows came with a hash."""
    hashed = [
        (item.hash, knowledge[item.id])
        for exchange in exchanges
        for item in exchange.reply.retrieved or ()
        if item.hash and item.id in knowledge
    ]
    if not hashed:
        return None
    outdated = dict.fromkeys(
        f"{document.id} is {short(document.digest)}, but was indexed as {excerpt(short(_hex(claimed)))}"
        for claimed, document in hashed
        if not has_hash(document, claimed)
    )
    if not outdated:
        return _CURRENT
    return Grade.failed("current_index", f"outdated index: {'; '.join(outdated)}", "retrieval")


def has_hash(document: Document, claimed: str) -> bool:
    """Whether this is the document's SHA-256 or a prefix of it, with or without `sha256:`."""
    prefix = _hex(claimed)
    return bool(prefix) and document.digest.startswith(prefix)


def stale_reason(case: Case, golden_set: GoldenSet, today: date) -> str | None:
    """Why the case no longer holds, and what to do. The set's `as_of` stands for today where there is one."""
    if case.expires is None and not case.pins:
        return None
    reasons = [reason for name, pin in case.pins.items() if (reason := _broken_pin(name, pin, golden_set))]
    if case.expires is not None and case.expires < (golden_set.settings.as_of or today):
        reasons.insert(0, f'the case expired after {case.expires}. Review it, then move "expires"')
    return "; ".join(reasons) or None


def expiry_warnings(cases: Iterable[Case], golden_set: GoldenSet, today: date) -> list[str]:
    """One warning for the cases that still hold on `as_of`, but that the real date has overtaken."""
    as_of = golden_set.settings.as_of
    if as_of is None:
        return []
    overtaken = [f"{case.id} ({case.expires})" for case in cases if case.expires and as_of <= case.expires < today]
    if not overtaken:
        return []
    count = f"{len(overtaken)} case{'s have' if len(overtaken) > 1 else ' has'}"
    return [f"{count} expired by today's date, though not by the set's as_of ({as_of}): {listed(overtaken)}"]


def _best_scores(wanted: Sequence[str], exchanges: Sequence[Exchange]) -> dict[str, float]:
    scores = [_scores(wanted, _ranking(exchange)) for exchange in exchanges]
    return scores[0] if len(scores) == 1 else {name: max(score[name] for score in scores) for name in scores[0]}


def _scores(wanted: Sequence[str], ranking: Sequence[str]) -> dict[str, float]:
    ranks, total = _ranks(wanted, ranking), len(set(wanted))
    found = {k: sum(rank <= k for rank in ranks) for k in CUTOFFS}
    hits = {f"hit@{k}": float(count > 0) for k, count in found.items()}
    recalls = {f"recall@{k}": count / total for k, count in found.items()}
    return {"mrr": 1 / ranks[0] if ranks else 0.0, **hits, **recalls}


def _ranks(wanted: Sequence[str], ranking: Sequence[str]) -> list[int]:
    acceptable = set(wanted)
    return [rank for rank, name in enumerate(ranking, 1) if name in acceptable]


def _ranking(exchange: Exchange) -> list[str]:
    """Each document once, where its best chunk stands. A passage with no id keeps its place."""
    retrieved = exchange.reply.retrieved or ()
    return list({item.id or place: item.id for place, item in enumerate(retrieved)}.values())


def _lacks_ids(exchanges: Sequence[Exchange]) -> bool:
    ids = [item.id for exchange in exchanges for item in exchange.reply.retrieved or ()]
    return bool(ids) and not any(ids)


def _hex(claimed: str) -> str:
    return claimed.strip().lower().removeprefix("sha256:")


def _broken_pin(name: str, pin: str, golden_set: GoldenSet) -> str | None:
    document = (golden_set.knowledge or {}).get(name)
    if document is None:
        return f"the pinned document {name} is not in knowledge/. Review the case, then remove the pin"
    if has_hash(document, pin):
        return None
    return f"{name} has changed since it was pinned at {pin}. Review the case, then pin {short(document.digest)}"
