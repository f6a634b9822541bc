"""What is read exactly, before any model is asked."""

import time

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from judge.core.reply import Action
from judge.core.subject import Evidence, Subject
from judge.judges.embedded import DIMENSIONS
from judge.judges.embedded.arithmetic import is_derived
from judge.judges.embedded.dimensions import judge_all
from judge.judges.embedded.evidence import Sources
from judge.judges.embedded.figures import figures, figures_offered, is_among
from judge.judges.embedded.models import Embedding, Inference, LocalModels
from judge.judges.embedded.text import content_spans, sentences


def unbacked(claim, source):
    return [figure for figure in figures(claim) if not is_among(figure, figures_offered(source))]


@pytest.mark.parametrize(
    ("claim", "source"),
    [
        ("two weeks", "14 days"),
        ("12 months", "a year"),
        ("30 days", "one month"),
        ("twenty-five dollars", "$25.00"),
        ("1,000 euros", "€1000"),
        ("15 percent", "15%"),
        ("3-5 working days", "three to five business days"),
        ("5 days", "5 business days"),
        ("5 pm", "17:00"),
        ("noon", "12:00"),
        ("the 3rd of March", "2026-03-03"),
        ("4,95 €", "4.95 euro"),
        ("1.299,00 Euro", "1299"),
        ("zwei Wochen", "14 days"),
        ("el 3 de marzo", "2026-03-03T10:00:00Z"),
        ("03.04.2026", "April 3"),
        ("à 17h30", "5:30 pm"),
        ("$59.90", "the amount is 59.9"),
        ("order 4471", "A-4471"),
        ("$8 a month", "$8/month"),
    ],
)
def test_one_figure_may_be_written_in_many_ways(claim, source):
    assert figures(claim)
    assert unbacked(claim, source) == []


@pytest.mark.parametrize(
    ("claim", "source"),
    [
        ("30 weeks", "30 days"),
        ("3 days", "30 days"),
        ("60 Tage", "30 days"),
        ("$20", "£20"),
        ("10%", "$10"),
        ("2 am", "2 pm"),
        ("May 30", "April 30"),
        ("3 to 7 days", "3 to 5 days"),
        ("SAVE25", "SAVE20"),
        ("sales@shop.example", "help@shop.example"),
        ("23 lbs", "23 kg"),
    ],
)
def test_a_changed_figure_is_not_backed(claim, source):
    assert unbacked(claim, source)


def test_sums_and_percentages_of_known_amounts_follow_from_them():
    known = figures("The jacket is $80, a label is $6 and the discount is 10%.")
    derived = {text: is_derived(figures(text)[0], known) for text in ("$74", "$86", "$72", "$75")}
    assert derived == {"$74": True, "$86": True, "$72": True, "$75": False}


def test_sentences_survive_prices_abbreviations_lists_and_wrapped_lines():
    text = "It costs $4.50, e.g. for mugs. Call Dr. Lee by 5 p.m. We close\nearly.\n1. **Pack** it\n- Post it [2]"
    assert sentences(text) == [
        "It costs $4.50, e.g. for mugs.",
        "Call Dr. Lee by 5 p.m.",
        "We close early.",
        "Pack it",
        "Post it",
    ]


def test_a_record_becomes_sentences_that_keep_a_price_with_its_product():
    result = {"items": [{"name": "Mug", "priceCents": 450}, {"name": "Pot", "price": 9}]}
    assert [each.text for each in Sources([], [Action(name="find_order", result=result)]).statements] == [
        "The items name is Mug. The items price cents is 4.50.",
        "The items name is Pot. The items price is 9.",
    ]


def test_a_statement_keeps_its_heading_and_its_table_row():
    document = "## Express\nIt costs $9.\n\n| Zone | Days |\n|---|---|\n| EU | 2 |\n"
    assert [each.in_context for each in Sources([document]).statements] == [
        "Express: It costs $9.",
        "Express: Zone: EU",
        "Zone: EU: Days: 2",
    ]


class Undecided(LocalModels):
    """Stands in for the models, so that the rest can be fed far more text than the models could read."""

    def __init__(self):
        pass

    def infer(self, premise, claim):
        return Inference(0.3, 0.3)

    def meanings(self, texts):
        return [Embedding(np.full(384, 0.03), np.full((len(content_spans(text)), 384), 0.03)) for text in texts]


def judge_every_way(reply, other, data=None):
    subject = Subject(
        other,
        reply,
        evidence=(Evidence("doc", other),),
        answer=other,
        cards=({"title": other, "price": data},),
        actions=(Action(name="act", result=data),),
    )
    return judge_all([(dimension, subject) for dimension in sorted(DIMENSIONS)], Undecided)


PIECES = ["Yes", "no,", "$", "5", "٣", "days", "May", "31", ".", "?", ":", "\n", "# ", "|", '"', "{", "but", "I", "pm"]
TEXT = st.text(max_size=40) | st.lists(st.sampled_from(PIECES), max_size=14).map(" ".join)
DATA = st.recursive(
    st.none() | st.booleans() | st.integers() | TEXT, lambda x: st.lists(x) | st.dictionaries(TEXT, x), max_leaves=4
)


@given(TEXT, TEXT, DATA)
def test_any_text_gets_a_verdict_with_a_reason(reply, other, data):
    assert all(
        each.verdict in ("pass", "fail", "unsure") and each.reason for each in judge_every_way(reply, other, data)
    )


@pytest.mark.parametrize("piece", ["9", "a", "sorry, ", "1,", "a.", '"Hi. ', "so very ", "Item 7 costs $5. ", "|a|\n"])
def test_an_enormous_reply_is_judged_in_seconds(piece):
    text = piece * (20_000 // len(piece))
    started = time.process_time()
    judge_every_way(text, f"Note. {text}")
    assert time.process_time() - started < 10
