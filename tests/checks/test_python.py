import pytest

from judge.checks.checker import Checker
from judge.core.errors import InputError
from tests.support.checking import TODAY, converse, make_case, make_set

CHECKS = """
import asyncio, os, sys
from limits import LIMIT

def scripted(reply, case):
    return eval(reply["text"])

def asserts(reply, case):
    assert len(reply["text"]) < LIMIT

async def waits(reply, case):
    await asyncio.sleep(0)
    return f"{case['id']} {case['tags']} {reply['message']} {reply['cards']} {len(reply['turns'])}"

def hangs(reply, case):
    while reply["text"] == "hang":
        pass
"""


@pytest.fixture
def checking(tmp_path):
    (tmp_path / "checks.py").write_text(CHECKS, encoding="utf-8")
    (tmp_path / "limits.py").write_text("LIMIT = 5\nprint('loading')", encoding="utf-8")

    def start(*targets):
        case = make_case({"python": targets})
        checker = Checker(make_set(case, folder=tmp_path), TODAY)
        return lambda text: checker.grade(case, converse(case, text))["python"]

    return start


def test_what_a_check_returns_or_raises_decides_its_grade(checking):
    grade = checking("checks.py:scripted")
    for code, status, reason in [
        ("True", "pass", ""),
        ("None", "pass", ""),
        ("False", "fail", "returned False"),
        ("'Too pushy.'", "fail", "checks.py:scripted: Too pushy."),
        ("1", "error", "returned 1. Return True"),
        ("''", "error", "returned ''"),
        ("1 / 0", "error", "ZeroDivisionError at line 6: division by zero"),
        ("sys.exit(0)", "error", "SystemExit"),
        ("input()", "error", "EOFError"),
        ("os._exit(0)", "error", "ended its own process"),
        ("True", "pass", ""),
    ]:
        graded = grade(code)
        assert (graded.status, reason in graded.reason) == (status, True), graded


def test_several_checks_make_one_grade_and_a_failure_outranks_an_error(checking):
    graded = checking("checks.py:scripted", "checks.py:asserts", "checks.py:waits")("1 / 0 + 1")
    assert graded.status == "fail"
    assert "asserts: an assertion failed at line 9; checks.py:waits: a {} Hi [] 1; " in graded.reason


def test_what_a_check_prints_goes_to_standard_error(checking, capfd):
    assert checking("checks:scripted")("print('one') or os.write(1, b'two') > 0").status == "pass"
    out, err = capfd.readouterr()
    assert (out, err.split()) == ("", ["loading", "one", "two"])


def test_a_hang_is_that_cases_error(checking, monkeypatch):
    monkeypatch.setattr("judge.checks.python.TIME_LIMIT_SECONDS", 2.0)
    grade = checking("checks.py:hangs")
    assert grade("hang").reason == "checks.py:hangs: no answer within 2 s"
    assert grade("fine").status == "pass"


def test_checks_that_cannot_be_loaded_are_refused_together(checking, tmp_path):
    (tmp_path / "broken.py").write_text("def check(:", encoding="utf-8")
    (tmp_path / "short.py").write_text("def check(reply): pass", encoding="utf-8")
    with pytest.raises(InputError) as refusal:
        checking("gone:check", "gone.py:check", "checks.py:gone", "broken.py:check", "short.py:check")
    causes = ["No module named 'gone'", "No such file", "no attribute 'gone'", "SyntaxError", "(reply, case)"]
    assert all(cause in str(problem) for cause, problem in zip(causes, refusal.value.problems, strict=True))


def test_a_check_takes_arguments_and_gives_a_score(checking, tmp_path):
    (tmp_path / "scores.py").write_text(
        "def short(reply, case, limit):\n"
        "    return {'pass': len(reply['text']) <= limit, 'score': len(reply['text']) / limit}",
        encoding="utf-8",
    )
    graded = checking(*({"function": "scores.py:short", "arguments": {"limit": limit}} for limit in (2, 8)))("four")
    assert graded.functions == (("scores.py:short(limit=2)", "fail", 2), ("scores.py:short(limit=8)", "pass", 0.5))
    assert (graded.status, graded.reason) == ("fail", "scores.py:short(limit=2): did not pass (score 2)")
    with pytest.raises(InputError, match="limit"):
        checking("scores.py:short")
    scripted = checking("checks.py:scripted")
    for unusable in ("{'score': 1}", "{'pass': 'no'}", "{'pass': True, 'score': float('nan')}"):
        assert scripted(unusable).status == "error"


def test_one_failing_check_hides_no_other_from_a_baseline(shop):
    shop.write(
        "shop/checks.py", "sorry = lambda r, c: 'Sorry' in r['text']\npolite = lambda r, c: 'please' in r['text']"
    )
    cases = [{"id": "c", "message": "Hi", "expect": {"python": ["checks.py:sorry", "checks.py:polite"]}}]

    def run(text, *flags):
        shop.golden_set(cases, [{"case": "c", "text": text}])
        return shop.run(*flags)

    before = run("Wait, please.").json["run"]
    assert run("Later, please.", "--baseline", before).code == 0
    swapped = run("Sorry.", "--baseline", before)
    assert (swapped.code, swapped.json["baseline"]["new_failures"]) == (1, {"c": ["python[checks.py:polite]"]})
    assert swapped.json["baseline"]["fixed"] == {"c": ["python[checks.py:sorry]"]}
    shop.write("old.json", '{"format": 1, "set": "shop", "judge": null, "cases": {"c": ["python"]}}')
    assert run("Wait.", "--baseline", "old.json").code == 0
