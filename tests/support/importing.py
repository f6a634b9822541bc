"""Run `judge import` in a shop, and read what it wrote."""

import json

import yaml


def imported(shop, source, file, *flags):
    """The report and the cases of an import that worked, and whose result is a valid set."""
    outcome = shop.judge("import", source, file, "--out", "shop", "--json", *flags)
    assert outcome.code == 0, outcome.err
    validated = shop.judge("validate", "shop")
    assert validated.code == 0, validated.err
    return outcome.json, yaml.safe_load((shop.root / "shop/cases.yaml").read_text("utf-8"))


def refused(shop, source, file, *flags):
    """The message of an import that wrote nothing."""
    outcome = shop.judge("import", source, file, "--out", "shop", *flags)
    assert (outcome.code, (shop.root / "shop").exists()) == (2, False), outcome.out
    return outcome.err


def replies(shop):
    return [json.loads(line) for line in (shop.root / "shop/replies.jsonl").read_text("utf-8").split("\n") if line]
