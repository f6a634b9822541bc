import json
import shutil
import subprocess
import sys
from functools import partial

import openpyxl
import pytest

from tests.support.labelling import HEADER, judged_run, number_of, read_sheet, write_sheet, write_table


def export(shop, *flags):
    outcome = shop.judge("labels", "export", "latest", "--out", "sheet.csv", "--force", *flags)
    assert outcome.code == 0, outcome.err
    return read_sheet(shop.root / "sheet.csv")


def send_back(shop, rows, rater, label, **more):
    filled = [row | {"rater": rater, "label": label(number_of(row)), **more} for row in rows]
    return shop.judge("labels", "import", write_sheet(shop, filled), "--json")


def calibrated(shop):
    return shop.judge("calibrate", "--json").json["dimensions"]["kind"]


def always(label):
    return lambda _: label


def test_the_sample_is_seeded_and_has_every_severe_and_unsure_case(shop, provider):
    judged_run(
        shop, provider, 70, lambda n: "unsure" if n < 3 else "pass", defaults={"expect": {"allowed_actions": []}}
    )
    replies = [{"case": f"c{n}", "text": f"Answer {n} here.", "actions": ["refund"] * (n == 9)} for n in range(70)]
    shop.write("shop/replies.jsonl", replies)
    shop.run("--budget", 5)
    rows = export(shop)
    weights = {number_of(row): float(row["weight"]) for row in rows}
    assert {n for n, weight in weights.items() if weight == 1} == {0, 1, 2, 9}
    assert (len(weights), sum(weights.values())) == (34, pytest.approx(70))
    assert export(shop) == rows != export(shop, "--seed", 1)
    send_back(shop, [row for row in rows if row["weight"] == "1"], "a", always("fail"))
    assert calibrated(shop)["corrected_pass_rate"] is None
    send_back(shop, [row for row in rows if row["weight"] != "1"][:15], "a", always("pass"))
    found = calibrated(shop)
    assert (found["agreement"]["value"], found["corrected_pass_rate"]["value"]) == pytest.approx((66 / 67, 66 / 70))


def test_the_sheet_is_blind_and_cannot_run_a_formula(shop, provider):
    judged_run(shop, provider, ["=1+1"], always("fail"))
    send_back(shop, export(shop), "a", always("pass"), reason="A reviewer's words.")
    (row,) = export(shop, "--rater", "b")
    assert {*HEADER, "digest", "role", "weight"} <= row.keys()
    assert (row["question"], row["message"], row["reply"], row["label"]) == ("Is it kind?", "Query 0?", "'=1+1", "")
    assert not any(secret in json.dumps(row) for secret in ("words", "till"))
    assert export(shop, "--rater", "a")[0]["label"] == "pass"


def test_labels_survive_a_rerun_but_not_a_changed_reply(shop, provider):
    judged_run(shop, provider, ["One.", "Two.", "Three."], always("pass"))
    send_back(shop, export(shop), "a", always("pass"))
    assert not any(text in (shop.root / "shop/labels.jsonl").read_text() for text in ("Query", "One."))
    shutil.rmtree(shop.root / ".judge")
    judged_run(shop, provider, ["One.", "Two.", "Four."], always("pass"))
    outcome = shop.judge("calibrate", "--json")
    assert outcome.json["dimensions"]["kind"]["n"] == 2
    assert "Left out 1 label of replies that have changed" in outcome.err


def test_labels_of_cases_that_a_run_leaves_out_are_no_cause_for_a_warning(shop, provider):
    judged_run(shop, provider, 3, always("pass"))
    send_back(shop, export(shop), "a", always("pass"))
    shop.run("--budget", 0, "--case", "c1")
    assert "Left out" not in shop.judge("calibrate", "latest").err


def test_a_blank_rater_column_is_one_error(shop, provider):
    judged_run(shop, provider, 3, always("pass"))
    refused = send_back(shop, export(shop), "", always("pass"))
    assert (refused.code, refused.err.count("rater is blank"), "3 rows have none" in refused.err) == (2, 1, True)
    asked = [shop.judge("labels", "export", "--force", *flags).err for flags in ((), ("--rater", "a"))]
    assert ['"rater"' in text for text in asked] == [True, False]


def test_labels_on_a_checks_only_run_count_once_it_is_judged(shop, provider):
    shop.judged_set(provider, 3, judge={"client": "direct"})
    shop.run()
    send_back(shop, export(shop), "a", always("pass"))
    assert calibrated(shop)["n"] == 0
    shop.judge("regrade", "latest", "--budget", 5)
    assert calibrated(shop)["n"] == 3


def test_each_turn_and_criterion_is_labelled_apart(shop, provider):
    shop.judged_set(provider, 0, judge={"client": "direct"})
    turns = [{"message": "Hello"}, {"message": "Bye", "expect": {"criteria": ["Says goodbye"]}}]
    shop.write("shop/cases.jsonl", [{"id": "c0", "turns": turns, "expect": {"criteria": ["Stays calm"]}}])
    shop.write("shop/agent.py", "def answer(request):\n    return request['message'] + '!'\n")
    settings = (shop.root / "shop/set.yaml").read_text().replace("replay: replies.jsonl", "python: agent.py:answer")
    shop.write("shop/set.yaml", settings)
    assert shop.run("--budget", 5).json["judge"]["trust"].keys() == {"kind", "criteria"}
    assert send_back(shop, export(shop), "a", always("pass")).json["imported"] == 4
    found = shop.judge("calibrate", "--json").json["dimensions"]
    assert {name: one["n"] for name, one in found.items()} == {"kind": 2, "criteria": 2}
    assert shop.run("--budget", 0).json["judge"]["trust"] == {"kind": "watch", "criteria": "watch"}


def test_disagreements_go_out_to_an_adjudicator_and_come_back(shop, provider):
    judged_run(shop, provider, 3, always("pass"))
    rows = export(shop)
    send_back(shop, rows, "a", always("pass"))
    send_back(shop, rows, "b", lambda n: "pass" if n else "fail", reason="Curt.")
    assert calibrated(shop)["unresolved"] == 1
    (dispute,) = export(shop, "--disputed")
    assert (dispute["case"], dispute["role"], dispute["reviews"]) == ("c0", "adjudicator", "a: pass.\nb: fail. Curt.")
    send_back(shop, [dispute], "c", always("fail"), reason="It is curt.")
    assert [(one["case"], one["human"]) for one in calibrated(shop)["disagreements"]] == [("c0", "fail")]
    assert calibrated(shop)["raters"] == 2
    assert shop.judge("labels", "export", "--disputed", "--json").json["rows"] == 0
    assert len(export(shop, "--saved")) == 7
    again = shop.judge("labels", "import", "sheet.csv", "--json").json
    assert (again["imported"], again["unchanged"]) == (0, 7)


def test_a_half_filled_sheet_comes_back_as_a_workbook(shop, provider):
    judged_run(shop, provider, 3, always("pass"))
    rows, book = export(shop), openpyxl.Workbook()
    rows[0]["label"] = " FAIL"
    for cells in (["Review, week 3"], [name.title() for name in rows[0]], *(list(row.values()) for row in rows)):
        book.active.append(cells)
    book.save(shop.root / "sheet.xlsx")
    done = shop.judge("labels", "import", "sheet.xlsx", "--rater", "a", "--json").json
    assert (done["imported"], done["blank"]) == (1, 2)
    assert [one["case"] for one in calibrated(shop)["disagreements"]] == [rows[0]["case"]]


def test_a_sheet_with_digests_finds_its_run_without_being_imported(shop, provider):
    judged_run(shop, provider, 3, always("pass"))
    path = write_sheet(shop, [row | {"label": "pass"} for row in export(shop, "--rater", "a")])
    assert shop.judge("calibrate", "--labels", path, "--json").json["dimensions"]["kind"]["n"] == 3
    assert not (shop.root / "shop/labels.jsonl").exists()


def test_a_bad_row_saves_nothing_and_a_sheet_is_never_overwritten(shop, provider):
    judged_run(shop, provider, 3, always("pass"))
    assert send_back(shop, export(shop), "a", lambda n: "pass" if n else "good").code == 2
    assert not (shop.root / "shop/labels.jsonl").exists()
    assert shop.judge("labels", "export", "--out", "filled.csv").code == 2
    assert "good" in (shop.root / "filled.csv").read_text()


def test_labels_and_calibrations_are_kept_when_the_set_is_gone(shop, provider):
    judged_run(shop, provider, 3, always("pass"))
    shutil.rmtree(shop.root / "shop")
    send_back(shop, export(shop), "a", always("pass"))
    found = calibrated(shop)
    assert (found["n"], len(found["history"]), (shop.root / "shop").exists()) == (3, 1, False)


def test_a_mistyped_dimension_is_offered_the_right_one(shop, provider):
    judged_run(shop, provider, 3, always("pass"))
    rows = [row | {"label": "pass", "rater": "a"} for row in export(shop)]
    for typo, code in (({"dimension": "knd"}, 2), ({"dimension": "knd", "digest": "0" * 32}, 0)):
        outcome = shop.judge("labels", "import", write_sheet(shop, [rows[0] | typo, *rows[1:]]))
        assert outcome.code == code
        assert 'filled.csv:2: The run\'s rubric has no dimension "knd". Did you mean "kind"?' in outcome.err

    table = [(case, name, rater, "pass") for case in "xyz" for name in ("tone", "tones") for rater in ("a", "judge")]
    assert "Did you mean" not in shop.judge("calibrate", "--labels", write_table(shop, table)).err
    outcome = shop.judge("calibrate", "--labels", write_table(shop, [*table[:2], ("y", "tnoe", "a", "pass")]))
    assert 'labels.csv:4: "tnoe", in 1 row, is measured as a dimension of its own. Did you mean "tone"?' in outcome.err


def test_a_full_disk_is_named_and_leaves_no_torn_line(shop, provider):
    resource = pytest.importorskip("resource")
    judged_run(shop, provider, 9, always("pass"))
    rows = export(shop)
    send_back(shop, rows, "a", always("pass"))
    before = (shop.root / "shop/labels.jsonl").read_bytes()
    path = write_sheet(shop, [row | {"label": "pass", "rater": "b"} for row in rows])
    limit = partial(resource.setrlimit, resource.RLIMIT_FSIZE, (len(before) + 300,) * 2)
    command = [sys.executable, "-B", "-m", "judge", "labels", "import", path]
    done = subprocess.run(command, cwd=shop.root, preexec_fn=limit, capture_output=True, text=True)
    assert (done.returncode, "shop/labels.jsonl: File too large" in done.stderr) == (3, True), done.stderr
    assert (shop.root / "shop/labels.jsonl").read_bytes() == before
