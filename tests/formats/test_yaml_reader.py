import json
from contextlib import suppress

import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st

from judge.core.errors import InputError
from judge.core.limits import MAX_NESTING
from judge.core.model import Bare, plain_data
from judge.formats import yaml_reader as yaml_events
from judge.formats.yaml_reader import parse_inline, read_yaml

SCALARS = st.none() | st.booleans() | st.integers(-(10**30), 10**30) | st.floats(allow_nan=False, allow_infinity=False)


def trees(text):
    values = st.recursive(
        SCALARS | text, lambda inner: st.lists(inner, max_size=4) | st.dictionaries(text, inner, max_size=4)
    )
    return st.lists(values, max_size=3)


@pytest.fixture(params=["libyaml", "python"])
def read(request, shop, monkeypatch):
    if request.param == "python":
        monkeypatch.setattr(yaml_events, "_LOADER", yaml.BaseLoader)
    return lambda text: read_yaml(shop.write("file.yaml", text))


def test_scalars_stay_as_typed_until_a_field_gives_them_meaning(read):
    data = read("a: [no, 007, 19.90, 12:30, 2026-09-09, true, '5', !!str 6]\nb:\nc: ~\nd: 'null'\n")
    assert data == {
        "a": ["no", "007", "19.90", "12:30", "2026-09-09", "true", "5", "6"],
        "b": None,
        "c": None,
        "d": "null",
    }
    assert plain_data(data["a"]) == ["no", "007", 19.9, "12:30", "2026-09-09", True, "5", "6"]


def test_keys_and_items_know_their_lines(read):
    data = read("\ufeff# note\r\na: 1\r\nb:\r\n  - x\r\n\r\n  - y\r\n")
    assert (data.lines, data["b"].lines) == ({"a": 2, "b": 3}, [4, 6])


def test_own_keys_beat_merged_ones_and_earlier_merges_beat_later(read):
    data = read("a: &a {x: a, y: a}\nb: &b {y: b, z: b}\nc:\n  x: c\n  <<: [*a, *b]\n")
    assert data["c"] == {"x": "c", "y": "a", "z": "b"}


def test_json_with_tabs_and_surrogate_pairs_keeps_lines_and_numbers(read):
    data = read('{\n\t"a": "\\ud83d\\ude00",\n\t"b":\t19.90\n}')
    assert (data, data.lines, type(data["b"])) == ({"a": "😀", "b": "19.90"}, {"a": 2, "b": 3}, Bare)


@pytest.mark.parametrize(
    ("text", "line", "words"),
    [
        ("a: 1\nb: 2\na: 3\n", 3, 'duplicate key "a", first given on line 1'),
        ('{"a": 1,\n "a": 2}', 2, "duplicate key"),
        ("a: 1\nb: !!python/object/apply:os.getcwd []\n", 2, "is not supported"),
        ("a: &a [*a]\n", 1, "no finished anchor"),
        ("a:\n\tb: 1\n", 2, "spaces, not tabs"),
        ("a: 1\nb: Note: this\n", 2, "in quotes"),
        ("a: {{name}}\n", 1, "in quotes"),
        ('a: "\\d+"\n', 1, "single quotes"),
        ("a: 1\nb: \x1b\n", 2, "U+001B"),
        ("a: 1\n---\nb: 2\n", 3, "second document"),
        ("a: 1\nb:\u00a0x\n", 2, "no-break space"),
        ("```yaml\na: 1\n```\n", 1, "Markdown fence"),
        ("<<: 3\n", 1, "merges a mapping"),
    ],
)
def test_a_faulty_file_is_refused_at_its_line(read, text, line, words):
    with pytest.raises(InputError) as caught:
        read(text)
    [problem] = caught.value.problems
    assert problem.place.line == line
    assert words in problem.message


@pytest.mark.parametrize("prefix", ["", "- "])
def test_nesting_is_allowed_up_to_the_limit_and_no_further(read, prefix):
    depth = MAX_NESTING - bool(prefix)
    assert read(prefix + "[" * depth + "]" * depth)
    for too_deep in (depth + 1, 100_000):
        with pytest.raises(InputError, match="nested more than"):
            read(prefix + "[" * too_deep + "]" * too_deep)


def test_aliases_cannot_multiply_or_deepen_without_bound(read):
    def chain(links, width):
        return "a0: &a0 [x]\n" + "".join(f"a{n + 1}: &a{n + 1} [{f'*a{n}, ' * width}]\n" for n in range(links))

    with pytest.raises(InputError, match="aliases expand"):
        read(chain(12, 9))
    with pytest.raises(InputError, match="nested more than"):
        read(chain(80, 1))


def test_an_order_number_read_as_a_comment_is_warned_of(shop):
    warnings = []
    read_yaml(shop.write("a.yaml", "a: 'order #1' # fine\nb: Où est order #1001?\n"), warnings=warnings)
    assert [(warning.place.line, "#1001?" in warning.message) for warning in warnings] == [(2, True)]


@given(trees(st.text()), st.sampled_from([None, 2, "\t"]), st.booleans())
def test_any_json_reads_as_the_standard_library_reads_it(data, indent, ensure_ascii):
    assert plain_data(parse_inline(json.dumps(data, indent=indent, ensure_ascii=ensure_ascii))) == data


# PyYAML leaves 1e5 unquoted, since YAML 1.1 takes it for text.
@given(trees(st.text().filter(lambda text: Bare(text).value() == text)), st.booleans())
def test_what_pyyaml_writes_reads_back(data, flow):
    assert plain_data(parse_inline(yaml.safe_dump(data, default_flow_style=flow))) == data


@given(st.text(st.sampled_from(list("[]{}:,-?&*!|>'\"#%<\\ \n\ta1u"))) | st.text())
def test_any_text_is_data_or_an_input_error(text):
    with suppress(InputError):
        assert json.dumps(plain_data(parse_inline(text)), allow_nan=False)
