"""What a results package holds, what it leaves out, and its verification."""

import json
import shutil
from hashlib import sha256

import jsonschema
import pytest
import yaml

from tests.support.bench import Benchmark, reply
from tests.support.shop import REPOSITORY, Shop


@pytest.fixture(scope="module")
def published(tmp_path_factory):
    bench = Benchmark(Shop(tmp_path_factory.mktemp("published")), limitations=["<script>alert(1)</script>"])
    bench.protocol["systems"]["good"]["region"] = "Nordics"
    bench.save()
    assert bench.publish().code == 0
    return bench


@pytest.fixture
def package(published, shop):
    """A copy, in a project that has no set, runs or labels."""
    return shutil.copytree(published.shop.root / "package", shop.root / "package")


def verify(shop, *args):
    return shop.judge("bench", "verify", "package", "--json", *args)


def make_checksums_again(package):
    files = sorted(path for path in package.iterdir() if path.name != "SHA256SUMS")
    lines = (f"{sha256(path.read_bytes()).hexdigest()}  {path.name}\n" for path in files)
    (package / "SHA256SUMS").write_bytes("".join(lines).encode())


def test_a_package_verifies_alone_and_against_its_published_digest(shop, package):
    digest = sha256((package / "SHA256SUMS").read_bytes()).hexdigest()
    assert verify(shop, "--digest", digest).json["verified"] is True
    assert verify(shop, "--digest", "0" * 64).code == 1
    assert shop.judge("bench", "verify", ".").code == 2


@pytest.mark.parametrize("covered_up", [False, True])
@pytest.mark.parametrize(
    ("name", "old", "new"),
    [
        ("results.json", '"numerator": 3', '"numerator": 9'),
        ("labels.jsonl", '"label":"fail"', '"label":"pass"'),
        ("observations.jsonl", '"system":"poor"', '"system":"ghost"'),
        ("costs.jsonl", '"120.0"', '"12.0"'),
        ("protocol.json", "Nordics", "Baltics"),
        ("rubric.json", "true, by", "false, by"),
        ("changelog.jsonl", "owner", "auditor"),
        ("cases.jsonl", "{", "["),
        ("report.html", "good ranks first", "poor ranks first"),
        ("calculations.csv", "rejected", "accepted"),
        ("configurations.json", "Nordics", "Baltics"),
    ],
)
def test_a_changed_file_fails_even_with_new_checksums(shop, package, name, old, new, covered_up):
    content = (package / name).read_bytes()
    assert old.encode() in content
    (package / name).write_bytes(content.replace(old.encode(), new.encode()))
    if covered_up:
        make_checksums_again(package)
    outcome = verify(shop)
    assert (outcome.code, outcome.json["ranking"]) == (1, None)
    assert outcome.json["problems"]


def test_a_changed_figure_is_named(shop, package):
    results = json.loads((package / "results.json").read_bytes())
    results["ranking"][1]["rank"] = 1
    (package / "results.json").write_text(json.dumps(results), encoding="utf-8")
    make_checksums_again(package)
    assert verify(shop).json["problems"] == ["results.json: ranking.1.rank is 1, but the records give 2."]


@pytest.mark.parametrize("name", ["labels.jsonl", "conflicts.csv", "extra.txt"])
def test_a_missing_or_added_file_fails(shop, package, name):
    path = package / name
    path.unlink() if path.exists() else path.write_text("More.")
    make_checksums_again(package)
    assert [problem.split()[0] for problem in verify(shop).json["problems"]] == [name]


def test_observations_fit_their_schema_and_no_content_is_in_the_package(published):
    files = published.package()
    for observation in published.lines("observations.jsonl"):
        jsonschema.validate(observation, json.loads(files["observation.schema.json"]))
    everything = "".join(files.values())
    assert [text for text in ("arcel query", "Reference 1", "private page") if text in everything] == []
    assert {label["rater"] for label in published.lines("labels.jsonl")} == {"reviewer 1", "reviewer 2"}


def test_released_content_never_includes_the_holdout_and_goes_when_not_released_again(shop, tmp_path_factory):
    vault = tmp_path_factory.mktemp("vault")
    hidden = [{"id": f"secret-{n}", "message": f"Secret query {n}?", "expect": {"text": ["Right"]}} for n in range(6)]
    (vault / "cases.yaml").write_text(yaml.safe_dump(hidden), encoding="utf-8")
    shop.env["VAULT"] = str(vault)
    bench = Benchmark(shop, holdout="${VAULT}", exclusions={"secret-5": "Unclear."}, rubric="own.yaml")
    rubric = yaml.safe_load((REPOSITORY / "rubrics/resolution.yaml").read_text(encoding="utf-8"))
    anchors = [
        {"verdict": "fail", "message": text, "reply": "No.", "why": "Bad."}
        for text in ("Secret query 1?", "Real words")
    ]
    rubric["dimensions"]["completeness"]["anchors"] += anchors
    shop.write("shop/own.yaml", rubric)
    for replies in bench.replies.values():
        replies += [reply(0, case=case["id"], text="Wrong secret.") for case in hidden]
    bench.save()
    bench.run()
    bench.review(reason="Cited words")

    results = bench.results("--release-content", "Consent of 1 March")
    everything = "".join(bench.package().values())
    assert all(text in everything for text in ("Parcel query 3?", "Cited words", "Real words"))
    assert [text for text in ("Secret query", "secret-", "Wrong secret", str(vault)) if text in everything] == []
    assert {label.get("reason") for label in bench.lines("labels.jsonl") if "holdout" in label["case"]} == {
        None,
        "[withheld]",
    }
    assert "secret-" not in (shop.root / "shop/labels.jsonl").read_text(encoding="utf-8")
    gaps = {
        name: system["phases"]["offline"]["holdout_gap"]["durable_resolution"]
        for name, system in results["systems"].items()
    }
    assert (gaps["good"]["flagged"], gaps["good"]["difference"]["value"], gaps["poor"]["flagged"]) == (True, -1, False)
    assert bench.verify().code == 0

    bench.run()
    assert [
        text for text in ("Parcel query", "Cited words", "Real words") if text in "".join(bench.package().values())
    ] == []


def test_a_folder_of_other_files_is_not_written_over(shop):
    bench = Benchmark(shop)
    shop.write("package/package.json", '{"name": "my-app"}')
    assert bench.run().code == 2
    assert bench.package() == {"package.json": '{"name": "my-app"}'}


def test_the_terminal_shows_the_ranking(published):
    lines = published.must("run", "--out", "package").out.splitlines()
    assert lines[lines.index("good ranks first") + 2 :][:2] == ["  1  good  100% (76–100%)", "  2  poor  25% (9–53%)"]


@pytest.mark.browser
def test_the_report_shows_the_ranking_and_fits_a_phone(page, published):
    page.show(published.package()["report.html"])
    assert page.inner_text("#verdict h2") == "good ranks first"
    assert page.locator("#ranking tbody th bdi").all_inner_texts() == ["good", "poor"]
    assert "<script>alert(1)</script>" in page.inner_text("#limitations")
    page.click("text=By intent")
    assert "returns" in page.inner_text("#offline details[open]")
    page.set_viewport_size({"width": 375, "height": 700})
    assert page.evaluate("document.documentElement.scrollWidth") <= 375
