import pytest

from judge.checks.knowledge import retrieval_scores
from judge.core.digests import text_digest
from tests.support.checking import converse, grades_of, make_case

POLICY = "Returns take 30 days."
HASH = text_digest(POLICY)


def scores(wanted, reply, **faults):
    case = make_case({"evidence": wanted})
    return retrieval_scores(case, converse(case, reply, **faults))


def test_hits_recall_and_reciprocal_rank():
    hits = {"hit@1": 0, "hit@3": 1, "hit@5": 1, "hit@10": 1}
    recalls = {"recall@1": 0, "recall@3": 0.25, "recall@5": 0.25, "recall@10": 0.5}
    assert scores([*"abcd"], {"retrieved": [*"xayzwb"]}) == {"mrr": 0.5, **hits, **recalls}


def test_chunks_of_one_document_count_once():
    found = scores([*"aab"], {"retrieved": [*"xxxaaa"]})
    assert (found["mrr"], found["recall@10"]) == (0.5, 0.5)


def test_a_passage_with_no_id_keeps_its_place():
    assert scores("a", {"retrieved": [{"text": "One."}, {"text": "Two."}, "a"]})["mrr"] == 1 / 3


def test_retrieving_nothing_scores_zero_but_what_was_not_seen_has_no_score():
    assert set(scores("a", {"text": "No."}).values()) == {0}
    assert scores("a", "Plain text.") is scores([], {"retrieved": "a"}) is None
    assert scores("a", {"retrieved": "a"}, error="Crash.") is scores("a", {"retrieved": {"text": "No id."}}) is None


def test_the_turns_of_a_conversation_are_averaged():
    case = make_case({"evidence": "b"}, turns=[{"message": "1", "expect": {"evidence": "a"}}, {"message": "2"}])
    assert retrieval_scores(case, converse(case, {"retrieved": [*"xa"]}, {"retrieved": "b"}))["mrr"] == 0.75


def index_grade(document):
    return grades_of(make_case(), {"retrieved": document}, knowledge={"returns": POLICY}).get("current_index")


@pytest.mark.parametrize("claimed", [HASH, HASH[:8], f"SHA256:{HASH.upper()}"])
def test_a_matching_hash_is_a_current_index(claimed):
    assert index_grade({"id": "returns", "hash": claimed}).status == "pass"


def test_another_hash_is_an_outdated_index():
    grade = index_grade({"id": "returns", "hash": "0123abcd"})
    assert (grade.status, grade.layer) == ("fail", "retrieval")
    assert grade.reason == f"outdated index: returns is {HASH[:12]}, but was indexed as 0123abcd"


def test_the_index_is_not_graded_without_a_hash_to_compare():
    assert index_grade("returns") is index_grade({"id": "unknown", "hash": HASH}) is None
