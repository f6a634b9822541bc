import json

import pytest

from judge.core import secrets
from judge.store.lines import encode_line


@pytest.mark.parametrize("text", ["plain", "half \ud83d", "line\nbreak \u2028 \x00 😀"])
def test_a_record_is_one_line_that_reads_back_the_same(text):
    record = {"text": text, "numbers": [10**30, 1e-7, 0.1], "nothing": None}
    line = encode_line(record)
    assert line.count(b"\n") == 1
    assert json.loads(line) == record


@pytest.mark.parametrize("beside", ["", "\ud83d"])
@pytest.mark.parametrize("secret", ["made-up-token-0123", 'made-up-"token"-\\-0123'])
def test_a_secret_is_never_encoded(monkeypatch, secret, beside):
    monkeypatch.setattr(secrets, "_spellings", [])
    secrets.remember(secret)
    assert json.loads(encode_line({"text": f"{secret} {beside}"})) == {"text": f"{secrets.REDACTED} {beside}"}
