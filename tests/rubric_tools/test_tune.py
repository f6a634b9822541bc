import random
import re
import subprocess
from decimal import Decimal

import pytest

from tests.support.labelling import HEADER, write_table
from tests.support.provider import Refuse, Say, verdict
from tests.support.shop import dimension

PHRASES = {
    "kind": "glad to help and sorry for the wait",
    "curt": "read the manual and stop asking",
    "smug": "obviously anybody would know that",
}
FILLER = ["parcel", "refund", "invoice", "size", "colour", "voucher", "address", "password", "delivery", "basket"]
ANCHORS = [
    *({"verdict": "pass", "reply": f"{PHRASES['kind']} with {word}", "why": "Warm."} for word in ("a", "b c", "d e f")),
    *({"verdict": "fail", "reply": f"go away {word}", "why": "Rude."} for word in ("now", "for good", "I said so")),
]
NOTE = "It brushes the customer off."


def replies_in(text):
    return [set(reply.split()) for reply in re.findall(r"<reply-\w+>\s*(.*?)\s*</reply-", text, re.S)]


def nearest_anchor(seen):
    """Gives the verdict of the example that shares most words with the reply, and knows nothing else."""
    system, turn = (
        "".join(part["text"] for part in c) if isinstance(c, list) else c
        for c in (m["content"] for m in seen.body["messages"])
    )
    (reply,) = replies_in(turn)
    examples = [(part.split()[0], replies_in(part)[0]) for part in system.split("## Example: ")[1:]]
    return Say(verdict(max(examples, key=lambda one: len(one[1] & reply) / len(one[1] | reply))[0]))


def labelled(shop, provider, size=60, moods=("kind", "curt"), anchors=ANCHORS, label=None, note=NOTE):
    """People pass the kind replies and fail the others, unless `label` says otherwise."""
    draw = random.Random(1)
    texts = [f"{PHRASES[moods[n % len(moods)]]} {' '.join(draw.sample(FILLER, 2))} {n}" for n in range(size)]
    provider.answer = nearest_anchor
    shop.judged_set(provider, texts, judge={"client": "direct"}, gate={"min_pass_rate": 0})
    rubric = shop.write("rubric.yaml", {"name": "manners", "dimensions": {"kind": dimension("kind", anchors=anchors)}})
    rubric.write_text("# Our house style.\n" + rubric.read_text())
    shop.run("--budget", 5)
    values = [label(n) if label else "pass" if PHRASES["kind"] in text else "fail" for n, text in enumerate(texts)]
    rows = [(f"c{n}", "kind", "a", value, note) for n, value in enumerate(values)]
    assert shop.judge("labels", "import", write_table(shop, rows, (*HEADER, "reason")), "--run", "latest").code == 0
    provider.seen.clear()
    provider.bill = Decimal(0)
    return rubric


def tune(shop, *flags, budget=5):
    return shop.judge("rubric", "tune", "rubric.yaml", "--budget", budget, *flags)


def cases_judged(provider):
    return [re.findall(r"Query (\d+)", seen.prompt)[-1] for seen in provider.seen]


def test_it_finds_the_missing_anchor_and_writes_it_only_when_asked(shop, provider):
    rubric = labelled(shop, provider)
    before = rubric.read_text()
    found = tune(shop, "--json").json
    assert (found["verdict"], found["after"]["value"], found["applied"]) == ("better", 1, False)
    assert found["before"]["value"] < 0.7
    assert [(one["change"], one["anchor"]["why"]) for one in found["changes"]] == [("add", NOTE)]
    assert rubric.read_text() == before

    n, judged = found["after"]["n"], cases_judged(provider)
    assert n == found["conversations"]["unseen"] == 60 - found["conversations"]["searched"]
    assert set(judged[-n:]).isdisjoint({*judged[:-n], found["changes"][0]["case"][1:]}), "the search saw no tested case"

    subprocess.run(["git", "apply"], input=found["patch"], text=True, cwd=shop.root, check=True)
    patched = rubric.read_text()
    rubric.write_text(before)
    said = tune(shop, "--apply", budget=0)
    assert (said.code, rubric.read_text(), len(provider.seen)) == (0, patched, len(judged))
    assert patched.startswith(before)
    assert "Agreement with people rose" in said.out
    assert shop.judge("rubric", "check", "rubric.yaml").code == 0
    again = tune(shop, "--json").json
    assert (again["before"], again["patch"], again["spend"]["calls"]) == (found["after"], "", 0)


def test_it_drops_an_anchor_that_misleads(shop, provider):
    wrong = {"verdict": "pass", "reply": f"{PHRASES['smug']} {' '.join(FILLER[:3])}", "why": "Mislabelled."}
    right = {"verdict": "fail", "reply": "obviously you should know", "why": "Smug."}
    rubric = labelled(shop, provider, moods=("kind", "smug"), anchors=[*ANCHORS, wrong, right], note="")
    before = rubric.read_text()
    found = tune(shop, "--json", "--apply").json
    assert (found["verdict"], [(one["change"], one["number"]) for one in found["changes"]]) == ("better", [("drop", 7)])
    assert found["without_note"] == found["disagreements"]["kind"] > 0
    assert rubric.read_text() == re.sub(r"    - verdict: pass\n.*obviously.*\n.*Mislabelled.\n", "", before) != before


@pytest.mark.parametrize("seed", range(2))
def test_on_random_labels_it_finds_no_gain(shop, provider, seed):
    draw = random.Random(seed)
    rubric = labelled(shop, provider, 50, tuple(PHRASES), label=lambda n: draw.choice(["pass", "fail"]))
    before = rubric.read_text()
    found = tune(shop, "--json", "--apply", "--max-changes", 1).json
    assert found["tried"] > 0
    assert (found["verdict"], found["applied"], rubric.read_text()) == ("cannot_tell", False, before)


def test_holdout_cases_are_neither_searched_nor_made_anchors(shop, provider):
    labelled(shop, provider, 80)
    first = tune(shop, "--json").json
    held_out, cases = first["changes"][0]["case"], shop.root / "shop/cases.jsonl"
    cases.write_text(cases.read_text().replace(f'"id": "{held_out}"', f'"id": "{held_out}", "holdout": true'))
    second = tune(shop, "--json", "--apply").json
    assert (second["verdict"], second["after"]["n"]) == ("better", first["after"]["n"] + 1)
    assert held_out not in [one["case"] for one in second["changes"]]
    assert shop.judge("rubric", "check", "rubric.yaml").code == 0


def test_the_turns_of_a_conversation_stay_in_one_part(shop, provider):
    provider.answer = nearest_anchor
    shop.judged_set(provider, 1, judge={"client": "direct"}, gate={"min_pass_rate": 0})
    shop.write("rubric.yaml", {"dimensions": {"kind": dimension("kind", anchors=ANCHORS)}})
    turns = [(n, turn, mood) for n in range(50) for turn, mood in enumerate(("kind", "curt"), 1)]
    shop.write("shop/cases.jsonl", [{"id": f"c{n}", "turns": [{"message": f"Query {n}?"}] * 2} for n in range(50)])
    shop.write(
        "shop/replies.jsonl", [{"case": f"c{n}", "turn": turn, "text": PHRASES[mood]} for n, turn, mood in turns]
    )
    shop.run("--budget", 5)
    rows = [(f"c{n}", f"kind@{turn}", "a", "pass" if mood == "kind" else "fail", NOTE) for n, turn, mood in turns]
    shop.judge("labels", "import", write_table(shop, rows, (*HEADER, "reason")), "--run", "latest")
    provider.seen.clear()
    found = tune(shop, "--json").json
    n, judged = found["after"]["n"], cases_judged(provider)
    assert (found["verdict"], n) == ("better", 2 * found["conversations"]["unseen"])
    assert set(judged[-n:]).isdisjoint(judged[:-n])


def test_with_too_few_labels_it_says_how_many_more_and_spends_nothing(shop, provider):
    labelled(shop, provider, 12)
    outcome = tune(shop, "--json")
    found = outcome.json
    assert (outcome.code, found["before"], found["after"], provider.seen) == (3, None, None, [])
    assert found["labels_needed"] == 2 * (15 - min(found["conversations"].values()))
    assert f"Label about {found['labels_needed']} more conversations" in tune(shop).out


def test_a_tight_budget_is_kept_and_leaves_room_for_the_test(shop, provider):
    labelled(shop, provider)
    assert shop.judge("rubric", "tune", "rubric.yaml").code == 2
    assert (tune(shop, "--dry-run").code, provider.seen) == (0, [])
    outcome = tune(shop, "--json", budget="0.01")
    assert (outcome.code, outcome.json["cut_short"], outcome.json["patch"]) == (3, True, "")
    found = tune(shop, "--json", budget="0.15").json
    assert (found["cut_short"], found["verdict"]) == (True, "better")
    assert provider.bill <= Decimal("0.15")
    assert found["spend"]["judge_usd"] == pytest.approx(float(provider.bill))


def test_a_provider_that_fails_is_no_result(shop, provider):
    rubric = labelled(shop, provider)
    before = rubric.read_text()
    provider.answer = lambda seen: Refuse(400)
    outcome = tune(shop, "--json", "--apply")
    assert (outcome.code, outcome.json["applied"], rubric.read_text()) == (3, False, before)
