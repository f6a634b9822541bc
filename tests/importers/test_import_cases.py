import pytest
from hypothesis import given
from hypothesis import strategies as st

from judge.core.errors import Place
from judge.importers import set_files
from judge.importers.drafts import CaseDraft, ImportResult, build_cases
from judge.sets.golden_set import load_set
from tests.support.importing import imported, refused

TESTS = "question,__expected\nWhere is it? 📦,icontains: track\nHi,javascript: output.length < 9\n"


def test_the_summary_lists_what_was_dropped_by_row_and_says_what_is_next(shop):
    outcome = shop.judge("import", "promptfoo", shop.write("tests.csv", TESTS), "--out", "shop")
    assert 'tests.csv:3: "javascript: output.length < 9": it is code' in outcome.out
    assert "Imported 2 cases into shop." in outcome.out
    assert "judge try shop" in outcome.out
    assert "message: Where is it? 📦\n" in (shop.root / "shop/cases.yaml").read_text("utf-8")
    assert "\n  http: ${AGENT_URL}\n" in (shop.root / "shop/set.yaml").read_text("utf-8")


@pytest.mark.parametrize("name", ["set.yaml", "cases.csv", "cases/a.yaml", "replies.jsonl"])
def test_a_users_file_is_never_overwritten_or_mixed_in(shop, name):
    mine = shop.write(f"shop/{name}", "mine")
    outcome = shop.judge("import", "promptfoo", shop.write("tests.csv", TESTS), "--out", "shop")
    assert (outcome.code, mine.read_text(), len(list((shop.root / "shop").iterdir()))) == (2, "mine", 1)


def test_a_failed_write_leaves_no_half_set(shop, monkeypatch):
    as_yaml = set_files.readable_yaml

    def fail_last(data):
        if "version" in data:
            raise OSError(28, "No space left on device")
        return as_yaml(data)

    monkeypatch.setattr(set_files, "readable_yaml", fail_last)
    assert shop.judge("import", "promptfoo", shop.write("tests.csv", TESTS), "--out", "shop").code == 3
    assert list((shop.root / "shop").iterdir()) == []


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (("promtfoo", "tests.csv"), 'Did you mean "promptfoo"'),
        (("ragas", "gone.csv"), "gone.csv: There is no such file"),
        (("ragas", "empty.csv"), "No case could be made"),
        (("ragas", "tests.csv", "--role", "x"), "--role is only for tickets"),
        (("inspect", "tests.csv", "--target", "x"), "answer or text"),
    ],
)
def test_bad_usage_says_what_to_do(shop, arguments, message):
    shop.write("tests.csv", TESTS)
    shop.write("empty.csv", "")
    assert message in refused(shop, *arguments)


def test_replies_for_only_some_rows_are_pointed_out(shop):
    report, _ = imported(shop, "ragas", shop.write("r.csv", "question,answer\nOne,Yes\nTwo,\n"))
    assert (report["replies"], "r.csv:3: A recorded reply is missing" in report["warnings"][0]) == (1, True)


def test_a_key_from_the_environment_is_not_written(shop):
    imported(shop, "ragas", shop.write("r.csv", "question,answer\n{0},{0}\n".format(shop.env["OPENAI_API_KEY"])))
    assert not [path for path in (shop.root / "shop").iterdir() if "5d1f0c77" in path.read_text("utf-8")]


TEXTS = st.sampled_from(["no", "007", "1e5", "null", "~", "<<", "12:30", "${HOME}", "a #1", " a\n b\n\n", "a\n..."])


@given((TEXTS | st.text()).filter(str.strip))
def test_any_text_survives_being_written(tmp_path_factory, text):
    found = ImportResult(
        [CaseDraft(Place("x"), name, talk={"message": text}, context={"value": text}) for name in "ab"]
    )
    folder = tmp_path_factory.mktemp("written-set")
    set_files.write_set(folder, found, build_cases(found), "A test")
    assert [(case.message, case.context) for case in load_set(folder).cases] == [(text, {"value": text})] * 2
