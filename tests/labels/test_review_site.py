import os
import socket
from urllib.parse import urlsplit

import pytest

from tests.support.provider import Say, verdict
from tests.support.review import judged_run, reviewing, saved_labels
from tests.support.shop import dimension

JUDGES_REASON = "The judge's own words."


@pytest.fixture
def judged(shop, provider):
    provider.answer = lambda seen: Say(verdict("pass", JUDGES_REASON))
    judged_run(shop, provider, 3)
    return shop


def label_rest(visitor):
    for key, html in visitor.items().items():
        if "data-value" not in html:
            assert visitor.answer(key, "pass").status == 204


def test_several_runs_are_mixed_and_nothing_gives_one_away(shop):
    shop.write("rubric.yaml", {"dimensions": {"kind": dimension("kind")}})
    cases = [
        {
            "id": f"secret-case-{n}",
            "message": f"Query {n}?",
            "tags": {"t": "secret-tag"},
            "expect": {"text": "secret-x"},
        }
        for n in range(12)
    ]
    runs = []
    for system in ("Alpha", "Beta"):
        replies = [
            {"case": case["id"], "text": f"{system} says {n}." if n else "Same."} for n, case in enumerate(cases)
        ]
        shop.golden_set(cases, replies, rubric="../rubric.yaml", name=f"secret-{system}")
        runs.append(shop.run().json["run"])

    def pages(*args):
        with reviewing(shop, *args, "--sample", "all", "--reviewer", "reviewer-a") as review:
            visitor = review.visitor()
            visitor.enter()
            return visitor.items()

    mixed = pages(*runs)
    systems = ["Alpha" in html for html in mixed.values() if "Same." not in html]
    assert len(mixed) == 23, "a reply that both runs gave is shown once"
    assert systems not in (sorted(systems), sorted(systems, reverse=True))
    assert not any(word in html for html in mixed.values() for word in ("secret-", *(run[-6:] for run in runs)))
    assert list(pages(*reversed(runs)).items()) == list(mixed.items())


def test_the_sample_is_seeded_and_adds_severe_unsure_and_named_cases(shop, provider):
    provider.answer = lambda seen: Say(verdict("unsure" if "Answer 7 here" in seen.prompt else "pass"))
    texts = ["A secret." if n == 9 else f"Answer {n} here." for n in range(20)]
    judged_run(shop, provider, texts, defaults={"expect": {"forbidden": ["secret"], "severe": ["forbidden"]}})

    def weights(name, *args):
        with reviewing(shop, "--sample", "4", "--case", "c3", *args) as review:
            label_rest(review.visitor(name))
        return {one["case"]: one["weight"] for one in saved_labels(shop) if one["rater"] == name}

    first = weights("reviewer-a")
    assert (len(first), first["c3"], first["c7"], first["c9"], sum(first.values())) == (7, 1, 1, 1, 20)
    assert weights("reviewer-b", "--seed", "5").keys() != first.keys()


def test_views_stay_hidden_until_the_reader_has_labelled_and_people_have_settled(judged):
    with reviewing(judged) as review:
        first, second = review.visitor("reviewer-a"), review.visitor("reviewer-b")
        key = first.key_of("Answer 1 here")
        first.answer(key, "fail", "Cited by the first.")
        paths = ["/", "/summary", f"/items/{key}", "/adjudication", "/disagreements"]
        paths += [f"/adjudication/{key}", f"/disagreements/{key}"]
        shown = "".join(second.get(path).text for path in paths)
        assert not any(words in shown for words in ("Cited by the first", "reviewer-a", "own words"))
        assert second.post(f"/disagreements/{key}", dimension="kind", why="Why.").status == 400

        second.answer(key, "pass")
        assert "Cited by the first" not in second.get(f"/items/{key}").text
        assert second.get(f"/adjudication/{key}").status == 404
        assert second.post("/lock").status == 204
        assert "Cited by the first" in second.get(f"/adjudication/{key}").text
        assert second.get(f"/disagreements/{key}").status == 404
        assert "can't change" in second.answer(key, "fail", "Me too.").text

        assert "written reason" in second.answer(key, "fail", " ", view="adjudication").text
        assert second.answer(key, "fail", "It is curt.", view="adjudication").status == 204
        assert "own words" in second.get(f"/disagreements/{key}").text
        assert "can't change" in first.answer(key, "pass").text


def test_a_third_person_adjudicates_without_labelling_even_outside_the_sample(judged):
    with reviewing(judged) as review:
        first, second = review.visitor("reviewer-a"), review.visitor("reviewer-b")
        keys = list(first.items())
        for key in keys:
            first.answer(key, "fail", "Curt.")
            second.answer(key, "pass")
        assert first.post("/adjudicator").status == 400
    with reviewing(judged, "--sample", "1") as review:
        third = review.visitor("reviewer-c")
        assert third.answer(keys[0], "pass", "Fine.", view="adjudication").status == 400
        assert third.post("/adjudicator").status == 204
        assert third.answer(keys[0], "pass").status == 400
        assert [third.answer(key, "pass", "Fine.", view="adjudication").status for key in keys] == [204] * 3
        assert "All done" in third.get("/").text
    with reviewing(judged) as review:
        assert review.visitor("reviewer-c").answer(keys[0], "pass").status == 400


def test_two_sites_share_their_labels(judged):
    with reviewing(judged) as one, reviewing(judged) as other:
        first, second = one.visitor("reviewer-a"), other.visitor("reviewer-b")
        key = first.key_of("Answer 0 here")
        second.answer(key, "pass")
        first.answer(key, "fail", "Curt.")
        second.post("/lock")
        assert "Curt." in second.get("/adjudication").text


def test_bad_answers_are_refused_and_save_nothing(judged):
    with reviewing(judged) as review:
        visitor = review.visitor("reviewer-a")
        key = visitor.key_of("Answer 0 here")
        good = {"dimension": "kind", "value": "pass", "seconds": 1}
        faults = [{"value": "fail"}, {"value": 3}, {"value": True}, {"dimension": "other"}, {"seconds": -1}]
        faults += [{"reviewer": "reviewer-b"}, {"reason": "x" * 30_000}]
        assert [visitor.post(f"/items/{key}", **good | fault).status for fault in faults] == [400] * len(faults)
        assert visitor.post("/items/nothing", **good).status == 404
        assert [visitor.post("/reviewer", reviewer=name).status for name in (" ", "Judge", "a\x1b")] == [400] * 3
    assert saved_labels(judged) == []
    assert "0 new labels" in review.outcome.err


def test_a_click_never_anchors_a_holdout_case_or_one_reply_twice(judged):
    rubric, cases = judged.root / "rubric.yaml", judged.root / "shop/cases.jsonl"
    with reviewing(judged) as review:
        visitor = review.visitor("reviewer-a")
        held_out, kept = visitor.key_of("Answer 0 here"), visitor.key_of("Answer 1 here")
        cases.write_text(cases.read_text().replace('"id": "c0"', '"id": "c0", "holdout": true'))
        answers = []
        for key in (held_out, kept, kept):
            visitor.answer(key, "fail", "Curt.")
            answers.append(visitor.post(f"/disagreements/{key}", dimension="kind", why="A telling reason."))
        visitor.post("/lock")
        assert "This is a holdout case" in visitor.get(f"/disagreements/{held_out}").text
    assert [answer.status for answer in answers] == [400, 204, 400]
    assert rubric.read_text().count("source: review") == 1

    judged.judge("regrade", "latest", "--budget", "1")
    with reviewing(judged) as review:
        pages = review.visitor("reviewer-b").items().values()
    assert not any("A telling reason" in html for html in pages), "an anchor would show a later reviewer the label"


def test_every_route_needs_the_token_and_the_sites_own_host_and_origin(judged):
    with reviewing(judged) as review:
        member, stranger = review.visitor("reviewer-a"), review.visitor()
        key = member.key_of("Answer 0 here")
        data = {"reviewer": "reviewer-a", "dimension": "kind", "value": "pass", "seconds": 1}
        views = ("/items", "/adjudication", "/disagreements")
        for path in (
            "/",
            "/reviewer",
            "/adjudicator",
            "/lock",
            "/summary",
            "/nothing",
            *views,
            *(f"{v}/{key}" for v in views),
        ):
            answers = [
                stranger.get(path),
                stranger.get(f"{path}?token=wr%C3%B6ng"),
                stranger.send("POST", path, data),
                member.get(path, Host="shop.example"),
                member.get(path, Origin="http://shop.example"),
                *(member.send("POST", path, data, Origin=other) for other in (None, "null", "http://127.0.0.1:1")),
            ]
            assert {answer.status for answer in answers} == {403}, path
        assert stranger.get("/?" + review.url.partition("?")[2], Host="shop.example").status == 403
        assert stranger.cookies == {}

        entry, token = stranger.enter(), review.url.partition("token=")[2]
    assert review.url.startswith("http://127.0.0.1:")
    assert "HttpOnly; SameSite=Strict" in entry.headers["Set-Cookie"]
    assert (entry.headers["Referrer-Policy"], entry.headers["Cache-Control"]) == ("no-referrer", "no-store")
    policy = entry.headers["Content-Security-Policy"]
    assert ("default-src 'none'" in policy, "frame-ancestors 'none'" in policy, "unsafe" in policy) == (
        True,
        True,
        False,
    )
    assert token not in entry.text + str(entry.headers) + review.outcome.out + review.outcome.err
    assert saved_labels(judged) == []


def test_an_answer_that_is_sent_again_is_saved_once(judged):
    with reviewing(judged) as review:
        visitor = review.visitor("reviewer-a")
        path, data = f"/items/{visitor.key_of('Answer 0 here')}", {"dimension": "kind", "seconds": 1, "seen": ""}
        assert [visitor.post(path, value=value, **data).status for value in ("pass", "pass", "unsure")] == [
            204,
            204,
            409,
        ]
    assert [one["label"] for one in saved_labels(judged)] == ["pass"]


def test_a_review_moves_when_its_port_is_taken_and_keeps_its_token_private(judged):
    with reviewing(judged) as first:
        pass
    (file,) = judged.root.glob(".judge/review-*.json")
    assert file.stat().st_mode & 0o077 == 0 or os.name == "nt"
    with socket.create_server(("127.0.0.1", urlsplit(first.url).port)), reviewing(judged) as second:
        assert second.url.partition("token=")[2] != first.url.partition("token=")[2]
    assert "A page left open there can't save here" in second.outcome.err
