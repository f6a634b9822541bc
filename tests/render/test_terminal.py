from judge.render.progress import terminal_observer


def test_a_check_that_cannot_tell_gives_its_own_reason(shop):
    shop.golden_set([{"id": "a", "message": "Hi", "expect": {"language": "en"}}], [{"case": "a", "text": "1001"}])
    printed = shop.judge("run", "shop").out
    assert "doesn't tell its language" in printed
    assert "the judge could not tell" not in printed


def test_a_case_shows_its_limits_as_they_were_written(shop):
    cases = [{"id": str(ms), "message": "Hi", "expect": {"max_latency_ms": ms}} for ms in (8000, 2.5)]
    shop.golden_set(cases, [{"case": case["id"], "text": "Hello.", "latency_ms": 1} for case in cases])
    shop.run()
    for case in cases:
        lines = shop.judge("show", "latest", case["id"]).out.splitlines()
        assert any(line.rstrip().endswith(f"max_latency_ms: {case['id']}") for line in lines)


def test_a_command_of_several_runs_gives_each_note_once(capsys):
    observer = terminal_observer()
    for note in ("The judge is A.", "The judge is A.", "The judge is B."):
        observer.note(note)
    assert capsys.readouterr().err == "The judge is A.\nThe judge is B.\n"
