import asyncio
import json
from itertools import pairwise

import pytest
from hypothesis import given
from hypothesis import strategies as st

from judge.agents.streams import CutStream, EventParser, StreamReader
from judge.core.agent_settings import HttpSettings

texts = st.text('a é✅😀:\n\u2028\x85\ufeff"{', max_size=12)
events = st.lists(st.tuples(st.sampled_from(["message", "token", "é"]), texts), max_size=5)
cuts = st.lists(st.integers(0, 200), max_size=30)


def parse(body, cuts=()):
    parser = EventParser()
    found = [event for a, b in pairwise([0, *sorted(cuts), None]) for event in parser.feed(body[a:b])]
    return [*found, *parser.finish()]


@given(events, st.sampled_from(["\n", "\r\n", "\r"]), st.sampled_from(["", "\ufeff"]), cuts)
def test_events_come_back_whatever_the_line_ends_and_the_splits(sent, line_end, mark, cuts):
    lines = []
    for name, data in sent:
        lines += [f"event: {name}"] * (name != "message") + [": comment", "id: 1"]
        lines += [*(f"data: {line}" for line in data.split("\n")), ""]
    assert parse((mark + "".join(line + line_end for line in lines)).encode(), cuts) == sent


@given(st.lists(st.sampled_from([b"data:", b"event:", b" ", b"\r", b"\n", b"\xe2", b"\x9c", b"\x85", b"x"])), cuts)
def test_any_bytes_read_the_same_however_they_are_split(pieces, cuts):
    body = b"".join(pieces)
    assert parse(body, cuts) == parse(body)


@given(st.lists(texts, min_size=1, max_size=3), st.sampled_from(["judge", "openai"]), st.data())
def test_a_stream_cut_anywhere_before_its_end_is_never_whole(pieces, protocol, data):
    chunks = [{"text": piece, "choices": [{"delta": {"content": piece}}]} for piece in pieces]
    body = "".join(f"data: {json.dumps(chunk, ensure_ascii=False)}\n\n" for chunk in chunks).encode() + b"data: [DONE]"
    reader = StreamReader(HttpSettings(http="http://localhost", protocol=protocol))

    async def arrive(size):
        yield body[:size]

    assert len(asyncio.run(reader.read(arrive(len(body)), float))) == len(pieces)
    with pytest.raises(CutStream):
        asyncio.run(reader.read(arrive(data.draw(st.integers(0, len(body) - 1))), float))
