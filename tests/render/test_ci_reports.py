import csv
import json
import re
from xml.etree import ElementTree

import pytest
from hypothesis import given
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from judge.render.blocks import Listing
from judge.render.ci_logs import defused
from tests.support.outcomes import by_keyword, spelled_run, spelled_set

ALL = ("--junit", "out/r.xml", "--markdown", "out/r.md", "--csv", "out/r.csv")
AWKWARD = "=SUM(1) <b>x</b> ]]> \x1b[31m \x00 | `a` ![i](http://localhost/i) @team #12\n::error::no\n##[error]no"
RENDER = MarkdownIt("commonmark").enable(["table", "strikethrough"]).render


def read(shop, name):
    return (shop.root / "out" / name).read_text(encoding="utf-8-sig")


def junit(shop):
    tests = ElementTree.parse(shop.root / "out/r.xml").iter("testcase")
    return {test.get("name"): [child.tag for child in test] for test in tests}


def rows(shop):
    with (shop.root / "out/r.csv").open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def awkward_set(shop):
    cases = [{"id": "::warning::a,b", "message": AWKWARD, "expect": {"text": ["yes"]}, "tags": {"t": AWKWARD}}]
    shop.golden_set(cases, [{"case": "::warning::a,b", "text": AWKWARD}])


def test_junit_is_red_only_for_real_failures(shop):
    more = {"c3": {"known_failures": ["text"]}, "c4": {"expires": "2001-01-01"}}
    spelled_run(shop, "+-!--", *ALL, cases=more)
    assert junit(shop) == {"c0": [], "c1": ["failure"], "c2": ["error"], "c3": ["skipped"], "c4": ["skipped"]}
    suite = ElementTree.parse(shop.root / "out/r.xml").find("testsuite")
    assert [suite.get(key) for key in ("tests", "failures", "errors", "skipped")] == ["5", "1", "1", "2"]


def test_junit_follows_the_baseline(shop):
    spelled_run(shop, "+-")
    spelled_run(shop, "--", "--baseline", "latest", *ALL)
    assert junit(shop) == {"c0": ["failure"], "c1": ["skipped"]}


def test_a_known_failure_that_is_severe_is_red(shop):
    spelled_run(shop, "-", *ALL, cases={"c0": {"known_failures": ["text"]}}, defaults={"expect": {"severe": ["text"]}})
    assert junit(shop) == {"c0": ["failure"]}


def test_a_missed_gate_that_no_case_shows_is_a_test_of_its_own(shop):
    gate = {"metrics": {"latency_p95_ms": {"max": 10}}}
    shop.golden_set([{"id": "a", "message": "Hi"}], [{"case": "a", "text": "Hi", "latency_ms": 50}], gate=gate)
    shop.run(*ALL)
    assert junit(shop) == {"a": [], "metrics.latency_p95_ms.max": ["failure"]}


def test_a_known_failure_does_not_account_for_a_gate_that_was_never_measured(shop):
    spelled_run(shop, "-", *ALL, cases={"c0": {"known_failures": ["text"]}}, gate={"metrics": {"mrr": {"min": 0.5}}})
    assert junit(shop) == {"c0": ["skipped"], "metrics.mrr.min": ["error"]}


def test_the_table_has_a_row_for_each_result(shop):
    spelled_run(shop, ["+-"], *ALL, cases={"c0": {"tags": {"risk": "high"}}})
    cells = [(row["case"], row["repeat"], row["grade:text"], row["reply"], row["tag:risk"]) for row in rows(shop)]
    assert cells == [("c0", "0", "pass", "Yes.", "high"), ("c0", "1", "fail", "No.", "high")]


def test_users_text_stays_text_in_every_file(shop):
    awkward_set(shop)
    shop.run(*ALL)
    assert "<b>x</b> ]]> \\x1b[31m" in ElementTree.parse(shop.root / "out/r.xml").find(".//failure").text
    assert rows(shop)[0]["reply"].startswith("'=SUM(1)")
    page = RENDER(read(shop, "r.md"))
    assert "&lt;b&gt;x&lt;/b&gt;" in page and not re.search(r"<b>|<img|<a |@team|#12|http://|\x1b", page)


@given(st.text(st.sampled_from("ab1 \\`*_[]()<>&|~!#@$:/\n"), min_size=1).filter(str.strip))
def test_a_markdown_cell_renders_as_the_text_that_it_was(text):
    cell = ElementTree.fromstring(f"<p>{RENDER(Listing('t', ['h'], [[text]]).markdown())}</p>").find(".//td")
    assert (len(cell), cell.text.replace("\u200b", "")) == (0, " ".join(text.split()))


@pytest.mark.parametrize(
    "command", [("run", "shop"), ("show", "latest", "::warning::a,b"), ("report",), ("show", "--json")]
)
def test_users_text_is_never_a_command_in_a_log(shop, command):
    awkward_set(shop)
    shop.run()
    shown = shop.judge(*command)
    assert "warning" in shown.out and not re.search(r"^\s*::|##\[", shown.out + shown.err, re.MULTILINE)


@given(st.text(st.sampled_from(":#[ \nvso\\")))
def test_defused_json_reads_the_same(text):
    assert json.loads(defused(json.dumps(text))) == text


def test_annotations_point_at_the_case_from_the_repositorys_root(shop):
    awkward_set(shop)
    shop.env |= {"GITHUB_ACTIONS": "true", "GITHUB_WORKSPACE": str(shop.root.parent)}
    run = shop.run()
    gate, error = [line for line in run.err.splitlines() if line.startswith("::error")]
    assert gate.startswith("::error title=Gate min_check_rate::")
    assert re.fullmatch(rf"::error file={shop.root.name}/shop/cases.jsonl,line=1,title=[^:,]+::text failed.*", error)
    assert run.json["decision"] == "fail" and "##[" not in run.err
    assert "::error" not in shop.run("--no-annotations").err


def test_a_failure_that_the_gate_allows_is_only_a_warning(shop):
    run = spelled_run(shop, "+-", "--annotations", gate={"min_check_rate": 0.5})
    assert "::warning file=shop/cases.jsonl,line=2," in run.err and "::error" not in run.err


def test_holdout_content_stays_out_of_everything_that_is_shared(shop):
    expect = {"text": ["zebra wish"], "severe": ["text"]}
    case = {"id": "held", "message": "zebra question", "holdout": True, "expect": expect, "tags": {"kind": "zebra"}}
    shop.env["GITHUB_STEP_SUMMARY"] = str(shop.write("out/step.md", ""))
    for reply in ("zebra wish", "zebra reply"):
        shop.golden_set([case], [{"case": "held", "text": reply}])
        run = shop.run("--holdout", "--annotations", *ALL)
    shop.judge("compare", "latest~1", "latest", "--markdown", "out/c.md")
    for shared in (run.err, *(read(shop, name) for name in ("r.xml", "r.md", "r.csv", "c.md", "step.md"))):
        assert "held" in shared and "zebra" not in shared


def test_every_report_carries_the_judges_caveats(shop, provider):
    provider.answer = by_keyword
    shop.judged_set(provider, ["So rude."], agent={"replay": "replies.jsonl", "family": "till"})
    run = shop.run("--budget", 1, "--allow-same-family", "--annotations", *ALL)
    shown = shop.judge("compare", "latest", "latest", "--markdown", "out/c.md").out
    assert "::notice title=About the judge::Family rule overridden" in run.err
    for report in (shown, *(read(shop, name) for name in ("r.xml", "r.md", "r.csv", "c.md"))):
        assert "Family rule overridden" in report


def test_the_step_summary_is_added_to_and_never_overfilled(shop):
    summary = shop.write("out/step.md", "Earlier.\n")
    shop.env["GITHUB_STEP_SUMMARY"] = str(summary)
    spelled_run(shop, "-" * 500, *ALL)
    assert read(shop, "step.md") == f"Earlier.\n\n{read(shop, 'r.md')}"
    assert "and 470 more" in read(shop, "r.md")
    summary.write_bytes(b"x" * (2**20 - 500))
    shop.run()
    assert summary.stat().st_size <= 2**20 and "FAIL" in read(shop, "step.md")


def test_an_unwritable_step_summary_is_only_a_warning(shop):
    shop.env["GITHUB_STEP_SUMMARY"] = str(shop.root / "gone/step.md")
    run = spelled_run(shop, "+")
    assert run.code == 0 and "GITHUB_STEP_SUMMARY" in run.err


@pytest.mark.parametrize(
    "flags",
    [
        ("--junit", "shop"),
        ("--html", "budgets.toml/r.html"),
        ("--csv", "shop/cases.jsonl"),
        ("--csv", "shop/cases/results.csv"),
        ("--markdown", "shop/replies.jsonl"),
        ("--junit", "r", "--markdown", "./r"),
        ("--junit", "n" * 300),
    ],
)
def test_a_bad_report_path_is_refused_before_anything_is_spent(shop, provider, flags):
    shop.judged_set(provider, 1)
    run = shop.run("--budget", 1, *flags)
    assert (run.code, provider.seen) == (2, []) and "can't be written here" in run.err


def test_a_report_that_fails_late_costs_neither_the_result_nor_the_other_reports(shop):
    spelled_set(shop, "+", agent={"python": "agent.py:answer"})
    shop.write(
        "shop/agent.py",
        f"import os\ndef answer(r):\n    os.makedirs({str(shop.root / 'out/r.md')!r})\n    return 'Yes'\n",
    )
    run = shop.run(*ALL)
    assert (run.code, run.json["decision"], junit(shop)) == (3, "pass", {"c0": []})
    assert f"judge report {run.json['id']} --markdown" in run.err


def test_report_renders_the_same_files_again(shop):
    spelled_run(shop, ["+-", "!+"], *ALL)
    first = [read(shop, name) for name in ("r.xml", "r.md", "r.csv")]
    for path in (shop.root / "out").iterdir():
        path.unlink()
    assert shop.judge("report", "latest", *ALL).code == 0
    assert [read(shop, name) for name in ("r.xml", "r.md", "r.csv")] == first
    assert shop.judge("report").out == first[1]


def test_annotations_fit_what_github_shows_with_the_gate_first(shop):
    lines = [line for line in spelled_run(shop, "-" * 14 + "!" * 12, "--annotations").err.splitlines() if "::" in line]
    assert lines[0].startswith("::error title=Gate min_check_rate::")
    assert [line.split()[0] for line in lines] == ["::error"] * 10 + ["::warning"] * 10 + ["::notice"]
    assert "5 more errors and 2 more warnings" in lines[-1]


@pytest.mark.parametrize("piece", ["word ", "😀", "=\x1b"])
def test_no_cell_is_too_long_for_excel(shop, piece):
    shop.golden_set([{"id": "a", "message": "Hi"}], [{"case": "a", "text": piece * 20_000}])
    shop.run("--csv", "out/r.csv")
    [row] = rows(shop)
    assert 32_700 < len(row["reply"].encode("utf-16-le")) // 2 <= 32_767 and "cut to fit" in row["reply"]
