import pytest

from tests.support.labelling import HEADER, write_table


def paired(*groups):
    """Each group is how many cases, people's label, the judge's, and any further cells of people's row."""
    rows = []
    for count, human, judge, *more in groups:
        for _ in range(count):
            case = f"c{len(rows)}"
            rows += [(case, "d", "judge", judge)] + ([(case, "d", "a", human, *more)] if human else [])
    return rows


def figures(shop, rows, *columns):
    outcome = shop.judge("calibrate", "--labels", write_table(shop, rows, (*HEADER, *columns)), "--json")
    found = outcome.json["dimensions"]["d"]
    assert outcome.code == (found["trust"] == "stop")
    return found


def test_the_figures_of_a_worked_example(shop):
    found = figures(shop, paired((20, "pass", "pass"), (5, "pass", "fail"), (10, "fail", "pass"), (15, "fail", "fail")))
    assert (found["n"], found["agreement"]["value"], found["kappa"]) == (50, 0.7, pytest.approx(0.4))
    assert [found["agreement"][bound] for bound in ("low", "high")] == pytest.approx([0.5625, 0.8090], abs=1e-4)
    assert found["confusion"] == {"labels": ["pass", "fail"], "people_by_judge": [[20, 5], [10, 15]]}
    assert (found["failures_caught"]["value"], found["false_alarms"]["value"]) == (0.6, 0.2)
    assert [one["human"] for one in found["disagreements"]] == ["fail"] * 10 + ["pass"] * 5
    assert (found["human_alpha"], found["corrected_pass_rate"]["value"]) == (None, pytest.approx(0.5))


@pytest.mark.parametrize(
    ("counts", "abstentions", "trust"),
    [
        pytest.param((25, 0, 0, 5), 0, "trusted", id="just enough labels"),
        pytest.param((24, 0, 0, 5), 0, "watch", id="one label short"),
        pytest.param((26, 0, 0, 4), 0, "watch", id="one fail short"),
        pytest.param((27, 3, 3, 7), 0, "trusted", id="agreement and kappa on their thresholds"),
        pytest.param((28, 3, 3, 6), 0, "watch", id="kappa under 0.6"),
        pytest.param((16, 4, 4, 16), 0, "watch", id="agreement of exactly 0.8"),
        pytest.param((16, 4, 5, 15), 0, "stop", id="agreement under 0.8"),
        pytest.param((90, 0, 10, 0), 0, "stop", id="passes everything"),
        pytest.param((96, 0, 4, 0), 0, "watch", id="too few fails for kappa to stop it"),
        pytest.param((0, 15, 14, 0), 0, "watch", id="too few labels to stop it"),
        pytest.param((20, 0, 0, 20), 10, "trusted", id="abstains on a fifth"),
        pytest.param((20, 0, 0, 20), 11, "watch", id="abstains on more"),
    ],
)
def test_trust_at_its_borders(shop, counts, abstentions, trust):
    cells = [("pass", "pass"), ("pass", "fail"), ("fail", "pass"), ("fail", "fail")]
    groups = [(count, *cell) for count, cell in zip(counts, cells, strict=True)]
    found = figures(shop, paired(*groups, (abstentions, "pass", "unsure")))
    assert (found["trust"], found["n"], found["abstentions"]) == (trust, sum(counts), abstentions)
    assert bool(found["reasons"]) == (trust != "trusted")


def test_abstentions_count_though_nobody_labelled_them(shop):
    found = figures(shop, paired((20, "pass", "pass"), (20, "fail", "fail"), (40, None, "unsure")))
    assert (found["abstention_rate"], found["trust"]) == (0.5, "watch")


def test_scores_agree_within_a_point_and_kappa_is_quadratic(shop):
    found = figures(shop, paired((1, 1, 1), (1, 2, 3), (1, 5, 3), (1, 5, 5)))
    assert (found["agreement"]["value"], found["kappa"]) == (0.75, pytest.approx(16 / 21))
    assert found["failures_caught"]["count"] == 2


@pytest.mark.parametrize(
    ("labels", "human"),
    [
        ([("a", "fail"), ("b", "fail"), ("c", "pass")], "fail"),
        ([("a", "fail"), ("b", "pass")], None),
        ([("a", "fail"), ("b", "unsure")], "fail"),
        ([("a", "pass"), ("A ", "fail")], "fail"),
        ([("Zo\u00eb", "pass"), ("Zoe\u0308.", "fail")], "fail"),
        ([("c", "fail", "Adjudicator"), ("a", "pass"), ("b", "pass")], "fail"),
        ([("a", 1), ("b", 2), ("c", 5)], 2),
        ([("a", 1), ("b", 2), ("c", 2), ("d", 5)], 2),
        ([("a", 1), ("b", 2)], None),
    ],
)
def test_the_human_label_is_adjudicated_else_the_middle_one(shop, labels, human):
    judge = 5 if isinstance(labels[0][1], int) else "pass"
    found = figures(shop, [("x", "d", *label) for label in [("judge", judge), *labels]], "role")
    assert [one["human"] for one in found["disagreements"]] == ([human] if human else [])
    assert (found["n"], found["unresolved"]) == ((1, 0) if human else (0, 1))


def test_alpha_is_among_reviewers_alone_and_the_rest_is_null_with_no_judge(shop):
    rows = [(case, "d", rater, label) for case, label in enumerate(("pass", "fail")) for rater in "ab"]
    found = figures(shop, [*rows, (0, "d", "c", "fail", "adjudicator")], "role")
    assert (found["human_alpha"], found["human_agreement"]["value"]) == (1, 1)
    assert [found[key] for key in ("agreement", "kappa", "corrected_pass_rate")] == [None] * 3


@pytest.mark.parametrize("unlabelled", [0, 1])
def test_cases_added_for_being_severe_bias_no_figure(shop, unlabelled):
    drawn = [(40, "pass", "pass", 20), (8, "fail", "fail", 20)]
    rest = [(760 * unlabelled, None, "pass"), (152 * unlabelled, None, "fail")]
    found = figures(shop, paired(*drawn, (40, "fail", "pass", 1), *rest), "weight")
    assert (found["n"], found["trust"]) == (88, "trusted")
    assert (found["agreement"]["value"], found["failures_caught"]["value"]) == pytest.approx((0.96, 0.8))
    assert found["kappa"] == pytest.approx((0.96 - 0.704) / (1 - 0.704))
    assert found["corrected_pass_rate"]["value"] == pytest.approx(0.8)


def test_a_table_with_no_label_of_a_person_is_incomplete(shop):
    assert shop.judge("calibrate", "--labels", write_table(shop, paired((3, None, "pass")))).code == 3


def test_every_bad_row_is_listed_at_once(shop):
    rows = [
        ("a", "d", "r", "pass"),
        ("b", "d", "r", "fail"),
        ("c", "d", "r", "maybe"),
        ("d", "d", "r", "4.5"),
        ("e", "d", "", "pass"),
        ("f", "d", "r", "pass", "boss"),
        ("g", "d", "r", "pass", "", "-2"),
        ("h", "d", "r", 4),
    ]
    outcome = shop.judge("calibrate", "--labels", write_table(shop, rows, (*HEADER, "role", "weight")))
    starts = ['4: label is "maybe"', '5: label is "4.5"', "6: rater", "7: role", "8: weight", '9: label is "4"']
    assert outcome.code == 2
    for line, start in zip(outcome.err.splitlines(), starts, strict=True):
        assert line.startswith(f"labels.csv:{start}")


def test_likely_mistakes_are_warned_of(shop):
    path = write_table(shop, paired((1, 1, 0, 5)), (*HEADER, "weigth"))
    warnings = "\n".join(shop.judge("calibrate", "--labels", path, "--pass-at", 1, "--json").json["warnings"])
    assert 'Did you mean "weight"' in warnings
    assert "only 0 and 1" in warnings
    path = write_table(shop, paired((1, "pass", "pass", 5), (1, "pass", "pass")), (*HEADER, "weight"))
    assert "labels.csv:5: weight is blank" in shop.judge("calibrate", "--labels", path).err


def test_the_terminal_shows_other_peoples_text_inert(shop):
    rows = [("[red]x", "d", "judge", "pass"), ("[red]x", "d", "a", "fail", "bad \x1b[2J")]
    out = shop.judge("calibrate", "--labels", write_table(shop, rows, (*HEADER, "reason"))).out
    assert "[red]x: judge pass, people fail" in out
    assert "a: bad \\x1b[2J" in out


@pytest.mark.parametrize(("good", "bad"), [("1", "0"), ("Yes", "no"), ("TRUE", "FALSE")])
def test_verdicts_spelled_as_in_a_spreadsheet_give_the_same_figures(shop, good, bad):
    def spelled(good, bad):
        return figures(shop, paired((20, good, good), (15, bad, good), (5, bad, bad)))

    assert spelled(good, bad) == spelled("pass", "fail")


def test_a_dimension_in_another_letter_case_is_the_same_one(shop):
    assert figures(shop, [("c", "d", "judge", "pass"), ("c", "D", "a", "pass")])["n"] == 1


def test_an_accent_that_is_stored_apart_from_its_letter_makes_no_other_dimension(shop):
    path = write_table(shop, [("c", "clart\u00e9", "judge", "pass"), ("c", "clarte\u0301", "a", "pass")])
    assert [one["n"] for one in shop.judge("calibrate", "--labels", path, "--json").json["dimensions"].values()] == [1]


def test_a_judge_and_people_who_share_no_reply_leave_it_incomplete(shop):
    path = write_table(shop, [("7", "d", "judge", "pass"), ("007", "d", "a", "pass")])
    outcome = shop.judge("calibrate", "--labels", path)
    assert (outcome.code, "The judge was not measured" in outcome.err) == (3, True)


def test_a_row_that_overrules_another_is_pointed_out(shop):
    path = write_table(shop, [("c", "d", "a", "pass"), ("c", "d", "a", "pass"), ("c", "d", "A", "fail")])
    assert "labels.csv:4: This row overrules" in shop.judge("calibrate", "--labels", path).err
