import shutil

import pytest

from judge.core.budgets import Budgets, Project
from judge.labels.agreement import measure
from judge.labels.items import run_items
from judge.labels.observations import run_observations
from judge.runs.trust import refresh_trust
from judge.store.folder import find_run, read_run
from tests.support.labelling import HEADER, calibrate_run, judged_run, read_sheet, write_table
from tests.support.shop import dimension

TRUTH = ["fail"] * 8 + ["pass"] * 32


def lenient(_):
    return "pass"


def right(number):
    return TRUTH[number]


def edit_rubric(shop, name="kind", **changes):
    shop.write("rubric.yaml", {"dimensions": {name: dimension("kind") | changes}})


def trust(shop, folder="shop"):
    return shop.judge("run", folder, "--json", "--budget", 5).json["judge"]["trust"]


def latest_record(shop):
    return read_run(find_run("latest", shop.root / ".judge"))


def test_trust_is_earned_by_one_judge_on_one_wording(shop, provider):
    assert judged_run(shop, provider, 40, right).json["judge"]["trust"] == {"kind": "uncalibrated"}
    assert "Calibration: uncalibrated" in shop.judge("show").out
    assert calibrate_run(shop, TRUTH).code == 0
    assert "Calibration: trusted" in shop.judge("run", "shop", "--budget", 0).out
    edit_rubric(shop, question="Is it very kind?")
    assert trust(shop) == {"kind": "uncalibrated"}
    calibrate_run(shop, TRUTH[:10])
    assert "Calibration: watched" in shop.judge("run", "shop", "--budget", 0).out
    other = judged_run(shop, provider, 40, right, judge={"max_tokens": 301})
    assert other.json["judge"]["trust"] == {"kind": "uncalibrated"}


def test_a_stop_outlasts_everything_but_a_full_calibration(shop, provider):
    judged_run(shop, provider, 40, lenient)
    assert calibrate_run(shop, TRUTH).code == 1
    stopped = judged_run(shop, provider, 40, right, judge={"max_tokens": 301})
    assert stopped.json["judge"]["trust"] == {"kind": "stop"}
    assert "The judge is stopped on kind" in stopped.err
    edit_rubric(shop, name="nice")
    assert trust(shop) == {"nice": "stop"}
    edit_rubric(shop, question="Is it very kind?")
    assert trust(shop) == {"kind": "stop"}
    small = calibrate_run(shop, TRUTH[:29], "--json")
    assert (small.code, small.json["dimensions"]["kind"]["trust"]) == (1, "stop")
    full = calibrate_run(shop, TRUTH, "--json")
    assert [one["trust"] for one in full.json["dimensions"]["kind"]["history"]] == ["stop", "watch", "trusted"]
    assert (full.code, trust(shop)) == (0, {"kind": "trusted"})
    assert judged_run(shop, provider, 40, lenient).json["judge"]["trust"] == {"kind": "stop"}


def test_a_stop_reaches_stored_runs_other_sets_and_fresh_checkouts(shop, provider):
    judged_run(shop, provider, 40, lenient)
    shutil.copytree(shop.root / "shop", shop.root / "other")
    calibrate_run(shop, TRUTH)
    manifest = latest_record(shop).manifest
    refresh_trust(manifest, Project(shop.root, shop.root / ".judge", Budgets()))
    assert manifest.judge.stopped == ["kind"]
    assert trust(shop, "other") == {"kind": "stop"}
    shutil.rmtree(shop.root / ".judge")
    assert trust(shop) == {"kind": "stop"}


def test_a_stopped_judge_lists_what_nobody_has_checked(shop, provider):
    judged_run(shop, provider, 40, lenient)
    found = calibrate_run(shop, TRUTH[:37], "--json").json["dimensions"]["kind"]
    assert [one["case"] for one in found["regrade_by_hand"]] == ["c37", "c38", "c39"]
    shop.judge("labels", "import", "labels.csv", "--run", "latest")
    shop.judge("labels", "export", "--stopped", "--out", "todo.csv")
    assert [row["case"] for row in read_sheet(shop.root / "todo.csv")] == ["c37", "c38", "c39"]
    assert "3 verdicts by hand: c37, c38, c39" in shop.judge("calibrate").out
    assert len((shop.root / "shop/calibrations.jsonl").read_text().splitlines()) == 1


def test_anchors_are_left_out_of_the_figures(shop, provider):
    judged_run(shop, provider, 6, lenient)
    before = latest_record(shop)
    items = list(run_items(before).values())
    anchors = [
        {"message": "Query 0?", "reply": "answer  0 here."},
        {"reply": "Answer 1 here."},
        {"reply": "Reworded since.", "source": f"review c2 {items[2].digest}"},
        {"message": "Another question?", "reply": "Answer 3 here."},
    ]
    edit_rubric(shop, anchors=[anchor | {"verdict": "fail", "why": "It is."} for anchor in anchors])
    shop.run("--budget", 5)
    found = calibrate_run(shop, ["fail"] * 4 + ["pass"] * 2, "--json").json["dimensions"]["kind"]
    assert (found["n"], found["anchors_left_out"], found["corrected_pass_rate"]["n"]) == (3, 3, 3)
    labels = [item.label("kind", "a", "pass") for item in items]
    rubrics = [before.inputs.rubric, latest_record(shop).inputs.rubric]
    assert [measure(run_observations(items, labels, rubrics[:n])["kind"]).n for n in (1, 2)] == [6, 3]


def test_a_label_with_no_digest_needs_a_run_to_be_named(shop, provider):
    judged_run(shop, provider, 3, lenient)
    assert calibrate_run(shop, ["pass"] * 3, "--json").json["dimensions"]["kind"]["n"] == 3
    alone = shop.judge("calibrate", "--labels", "labels.csv", "--json").json
    assert (alone["run"], alone["dimensions"]["kind"]["n"]) == (None, 0)
    assert "--run RUN" in shop.judge("labels", "import", "labels.csv").err


def test_rows_that_do_not_fit_the_run_are_listed_with_those_that_cannot_be_read(shop, provider):
    judged_run(shop, provider, 3, lenient)
    digest = next(iter(run_items(latest_record(shop))))
    rows = [
        ("c11", "kind", "a", 1),
        ("c0", "kinf", "a", 1),
        ("c0", "kind", "a", "so-so"),
        ("c0", "Kind", "a", 4),
        ("c1", "kind", "a", 1, digest),
    ]
    outcome = shop.judge("calibrate", "latest", "--labels", write_table(shop, rows, (*HEADER, "digest")))
    wanted = ['Did you mean "c1"', 'Did you mean "kind"', "so-so", "kind takes pass or fail", 'that of case "c0"']
    assert outcome.code == 2
    for line, part in zip(outcome.err.splitlines(), wanted, strict=True):
        assert part in line


def test_a_case_with_several_replies_must_say_which(shop, provider):
    judged_run(shop, provider, 1, lenient)
    shop.write("shop/replies.jsonl", [{"case": "c0", "repeat": n, "text": f"Take {n}."} for n in range(2)])
    shop.run("--budget", 5, "--repeats", 2)
    assert 'a column "repeat"' in calibrate_run(shop, ["fail"]).err
    path = write_table(shop, [("c0", "kind", "a", "fail", 1)], (*HEADER, "repeat"))
    found = shop.judge("calibrate", "latest", "--labels", path, "--json").json["dimensions"]["kind"]
    assert [one["repeat"] for one in found["disagreements"]] == [1]


def test_repeats_of_the_same_reply_do_not_narrow_the_corrected_rate(shop, provider):
    judged_run(shop, provider, 40, right)
    once = calibrate_run(shop, TRUTH[:20], "--json").json["dimensions"]["kind"]
    shop.run("--budget", 0, "--repeats", 3)
    thrice = calibrate_run(shop, TRUTH[:20], "--json").json["dimensions"]["kind"]
    assert once["corrected_pass_rate"]["value"] == pytest.approx(0.8)
    assert (thrice["n"], thrice["corrected_pass_rate"]) == (20, once["corrected_pass_rate"])


def test_with_no_labels_it_says_how_to_get_some(shop, provider):
    judged_run(shop, provider, 1, lenient)
    outcome = shop.judge("calibrate")
    assert (outcome.code, "judge review" in outcome.err) == (2, True)


def test_a_stopped_judges_run_says_what_to_regrade_and_how(shop, provider):
    first = judged_run(shop, provider, 40, lenient)
    assert "stopped judge gave" not in first.err
    calibrate_run(shop, TRUTH)
    again = shop.run("--budget", 0)
    for text in (again.err, shop.judge("show", "latest").out, shop.judge("report", "latest").out):
        told = " ".join(text.replace("\\", "").split())
        assert "gave 40 verdicts, in c0, c1, c2, c3, c4 and 35 more" in told
        assert f"judge labels export {again.json['id'][-6:]} --stopped" in told
