import json
from datetime import date

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from judge.core.case import Case, Message
from judge.core.errors import InputError
from judge.core.reply import Action, Handoff
from judge.core.rubric import Anchor, Dimension
from judge.core.subject import Evidence, Subject
from judge.labels.rubric_edit import add_anchor, anchor_from_review, edit_anchors
from judge.sets.project import bundled, find_project
from judge.sets.rubric import load_rubric

NEW = Anchor(verdict="fail", reply="No.", why="Curt.")
IN_FLOW = '{"verdict": "fail", "reply": "No.", "why": "Curt."}'
HEAD = "# House style\ndimensions:\n  kind:\n    question:   'Is it kind?'  # spacing stays\n"
OLD = "{verdict: pass, reply: \"Hi\", why: 'Warm.'}"
TAIL = "\n  # About tone\n  tone: {question: Calm}\n"
CASE = Case(id="c1", message="Hi")


def lines(indent):
    return "".join(f"{' ' * indent}{line}\n" for line in ("- verdict: fail", "  reply: No.", "  why: Curt."))


def add(shop, anchor=NEW, reference="rubric.yaml", name="kind"):
    return add_anchor(reference, shop.root, find_project(shop.root), name, anchor)


LAYOUTS = {
    "indented": (f"{HEAD}    anchors:\n      - {OLD}  # note\n", lines(6), TAIL),
    "flush": (f"{HEAD}    anchors: &own\n    # first\n    - {OLD}\n", lines(4), "    pass_at: 4\n"),
    "no list yet": (HEAD, "    anchors:\n" + lines(6), TAIL),
    "folded text": (
        f"{HEAD}    anchors:\n    - verdict: pass\n      reply: Hi\n      why: >-\n        A\n",
        lines(4),
        TAIL,
    ),
    "kept blanks": (
        f"{HEAD}    anchors:\n    - verdict: pass\n      reply: Hi\n      why: |+\n        A\n\n",
        lines(4),
        "",
    ),
    "alias last": (f"{HEAD}    anchors:\n    - verdict: pass\n      reply: &r Hi\n      why: *r\n", lines(4), TAIL),
    "own comment": (f"{HEAD}    anchors:\n    - {OLD}\n      # of the one above\n", lines(4), TAIL),
    "empty flow": (f"{HEAD}    anchors: [", IN_FLOW, "]\n"),
    "flow": (f"{HEAD}    anchors: [{OLD}", f", {IN_FLOW}", ",]\n"),
    "flow dimension": ("dimensions:\n  kind: {question: Kind", f', "anchors": [{IN_FLOW}]', "}\n"),
}


@pytest.mark.parametrize(("mark", "line_end"), [("", "\n"), ("\ufeff", "\r\n")])
@pytest.mark.parametrize("layout", LAYOUTS)
def test_only_the_anchor_is_added(shop, layout, mark, line_end):
    before, added, after = (part.replace("\n", line_end) for part in LAYOUTS[layout])
    path = shop.write("rubric.yaml", mark + before + after)
    assert add(shop) == path
    assert path.read_bytes().decode() == mark + before + added + after


def test_a_file_with_no_last_line_end_gets_its_anchor(shop):
    path = shop.write("rubric.yaml", f"{HEAD}    anchors:\n    - {OLD}")
    add(shop)
    assert load_rubric(path).dimensions["kind"].anchors[1] == NEW


def test_a_json_rubric_stays_json(shop):
    old = {"verdict": "pass", "reply": "Hi", "why": "Warm."}
    path = shop.write("r.json", json.dumps({"dimensions": {"kind": {"question": "Q", "anchors": [old]}}}, indent=2))
    add(shop, reference="r.json")
    assert json.loads(path.read_text())["dimensions"]["kind"]["anchors"] == [old, json.loads(IN_FLOW)]


AWKWARD = [
    "no",
    "007",
    "19.90",
    "null",
    "~",
    "true",
    "1e3",
    "- a",
    "a: b",
    "#",
    " a\nb ",
    "a\n\n",
    "a\r\nb",
    "---\n...",
    "<<",
]
TEXT = (
    st.sampled_from(AWKWARD) | st.text(st.sampled_from("a :#-\n\t'\"\\\x1b\x85\u2028\ufeffé😀")) | st.text(max_size=9)
)


@settings(max_examples=60, suppress_health_check=list(HealthCheck))
@given(TEXT, st.sampled_from(["indented", "flow"]))
def test_whatever_the_judge_saw_is_read_back_exactly(shop, text, layout):
    before, _, after = LAYOUTS[layout]
    path = shop.write("rubric.yaml", before + after)
    subject = Subject(
        message=text,
        reply=text,
        history=(Message(role="user", content="Earlier " + text),),
        evidence=(Evidence("007", text),),
        cards=({"title": text, "price": 19.9, text: None},),
        actions=(Action(name="find", arguments={"id": "1001"}, result=[text, 1, True]),),
        handoff=Handoff(),
        as_of=date(2026, 9, 9),
    )
    add(shop, anchor_from_review([CASE], "abc", subject, Dimension(question="Q"), "fail", "Why."))
    anchor = load_rubric(path).dimensions["kind"].anchors[-1]
    assert (anchor.subject, anchor.source) == (subject, "review c1 abc")


@pytest.mark.parametrize("name", ["support", "quality"])
def test_a_built_in_rubric_is_copied_to_the_project(shop, name):
    built_in = bundled(f"rubrics/{name}.yaml")
    original = built_in.read_text(encoding="utf-8")
    for key, dimension in load_rubric(built_in).dimensions.items():
        anchor = NEW if dimension.scale == "binary" else Anchor(score=1, reply="No.", why="Curt.")
        assert add(shop, anchor, name, key) == shop.root / f"rubrics/{name}.yaml"
    copy = (shop.root / f"rubrics/{name}.yaml").read_text(encoding="utf-8")
    assert copy.replace(lines(6), "").replace(lines(6).replace("verdict: fail", "score: 1"), "") == original
    assert built_in.read_text(encoding="utf-8") == original != copy


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (f"{HEAD}    anchors:\n    - {{verdict: pass, reply: No., why: Short.}}\n", 'anchor for "pass" already'),
        (f"{HEAD}    anchors: &both\n    - {OLD}\n  tone: {{question: Q, anchors: *both}}\n", "YAML alias"),
        ("dimensions:\n  tone: &d {question: Q}\n  kind: *d\n", "YAML alias"),
        (f"{HEAD}    scale: 1-5\n", "another scale"),
        ("dimensions: {tone: {question: Q}}\n", 'no dimension "kind"'),
        (HEAD.encode("utf-16"), "not in UTF-8"),
    ],
)
def test_a_refusal_leaves_the_file_alone(shop, text, message):
    path = shop.write("rubric.yaml", text)
    before = path.read_bytes()
    with pytest.raises(InputError, match=message):
        add(shop)
    assert path.read_bytes() == before


def test_a_reply_that_a_holdout_case_shares_is_refused():
    cases = [CASE, Case(id="c2", message="Hi", holdout=True)]
    with pytest.raises(InputError, match="holdout"):
        anchor_from_review(cases, "abc", Subject("Hi", "No."), Dimension(question="Q"), "fail", "Curt.")


def test_an_anchor_leaves_out_what_its_dimension_ignores():
    dimension = Dimension(question="Q", scale="1-5", ignores="answer")
    anchor = anchor_from_review([CASE], "abc", Subject("Hi", "No.", answer="Yes."), dimension, 2, "Curt.")
    assert (anchor.score, anchor.answer) == (2, None)


@pytest.mark.parametrize("index", range(3))
@pytest.mark.parametrize("layout", ["block", "crlf", "json"])
def test_dropping_an_anchor_changes_nothing_else(tmp_path, layout, index):
    def text(numbers):
        anchors = [{"verdict": "pass", "reply": f"Reply {n}\n- not an item", "why": "Fine."} for n in numbers]
        if layout == "json":
            return json.dumps({"dimensions": {"kind": {"question": "Kind?", "anchors": anchors}}}, indent=2)
        items = "".join(
            f"    - verdict: pass  # {n}\n      why: Fine.\n      reply: |\n        Reply\n        - {n}\n"
            for n in numbers
        )
        block = f"dimensions:\n  kind:\n    anchors:\n{items}    # Asked last.\n    question: Kind?\n"
        return block.replace("\n", "\r\n") if layout == "crlf" else block

    path = tmp_path / "rubric.yaml"
    path.write_bytes(text(range(3)).encode())
    edit = edit_anchors(path, str(path), find_project(tmp_path), "kind", [], [index])
    assert edit.after == text([n for n in range(3) if n != index])
