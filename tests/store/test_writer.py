from pathlib import Path

import pytest

from judge.sets.golden_set import load_set
from judge.store.folder import read_run

CASES = """
- id: full
  message: Cancel 007, bitte
  history: [{role: user, content: Hi}]
  context: {order: 007, total: 19.90, huge: 123456789012345678901234567890, nested: [{vip: true}]}
  tags: {risk: high}
  expires: 2099-01-31
  tools: {cancel: {responses: [{result: {ok: true}}]}}
  faults: {cancel: outage}
  packet: {severity: high}
  expect:
    text: [done, {any: [{word: ok}, {regex: 'can+cel'}]}]
    cards: {min: 0, max: 2}
    actions: [cancel, {name: find, arguments: {id: "1"}}]
    handoff: billing
    max_latency_ms: 1.5
- id: turns
  turns: [{message: One, expect: {handoff: no}}, {message: Two}]
"""


@pytest.mark.parametrize("settings", [{}, {"defaults": {"expect": {"forbidden": "voucher"}, "tags": {"shop": "eu"}}}])
def test_a_run_keeps_its_cases_exactly(shop, settings):
    shop.golden_set(replies=[{"case": "full", "text": "Done."}], **settings)
    shop.write("shop/cases.yaml", CASES)
    stored = read_run(Path(shop.run().json["run"])).inputs.cases
    assert [case.model_dump() for case in stored.values()] == [
        case.model_dump() for case in load_set(shop.root / "shop").cases
    ]


def test_each_result_is_stored_with_its_own_grades(shop):
    texts = ["Fine.", "Fine.", "A voucher.", "Fine.", "One voucher.", "Fine."]
    cases = [{"id": f"c{n}", "message": "Hi", "expect": {"forbidden": "voucher"}} for n in range(len(texts))]
    cases[1]["expect"]["max_words"] = 5
    shop.golden_set(cases, [{"case": f"c{n}", "text": text} for n, text in enumerate(texts)])
    ran = shop.run().json
    assert shop.judge("show", "latest", "--json").json["results"] == ran["results"]
    assert [(name, tally["passed"], tally["failed"]) for name, tally in ran["grades"].items()] == [
        ("answered", 6, 0),
        ("forbidden", 4, 2),
        ("max_words", 1, 0),
    ]
