from contextlib import suppress

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from chroma_lint.project.data_files import read_dotenv, read_ini, read_json, read_jsonc, read_toml, read_yaml
from chroma_lint.project.unreadable import Unreadable

SAMPLES = [
    (read_toml, '[a]\nB = "é"\n', {"a": {"B": "é"}}),
    (read_json, '{\n"B": "é"}\n', {"B": "é"}),
    (read_jsonc, '{ // why\n"B": "é//", /* not */\n}\n', {"B": "é//"}),
    (read_yaml, "a:\n  B: é\n", {"a": {"B": "é"}}),
    (read_ini, "[DEFAULT]\nx = 1\n[a]\n; why\nB = 5%\n  é\n", {"DEFAULT": {"x": "1"}, "a": {"B": "5%\né"}}),
    (read_dotenv, 'A=1 # why\nexport B="é\n${A}"\n= what\nC\n', {"A": "1", "B": "é\n${A}", "C": None}),
]
READERS = [reader for reader, _, _ in SAMPLES]


@pytest.mark.parametrize(("reader", "text", "value"), SAMPLES)
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig"])
@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"])
def test_files_are_read_as_people_save_them(reader, text, value, encoding, newline):
    assert reader(text.replace("\n", newline).encode(encoding)) == value


@pytest.mark.parametrize(("reader", "text", "value"), SAMPLES)
def test_utf16_is_refused_not_misread(reader, text, value):
    with pytest.raises(Unreadable, match="UTF-8"):
        reader(text.encode("utf-16"))


@pytest.mark.parametrize(
    ("reader", "data"),
    [
        (read_toml, b"a = 1\nb = ?\n"),
        (read_json, b"{\n?}"),
        (read_jsonc, b"{\n?}"),
        (read_yaml, b"a: 1\n b: 2"),
        (read_ini, b"[a]\nwhat\n"),
    ],
)
def test_an_error_has_its_line(reader, data):
    with pytest.raises(Unreadable) as caught:
        reader(data)
    assert caught.value.line == 2


@pytest.mark.parametrize(("reader", "start"), [(read_toml, b"a = "), (read_jsonc, b"//\n"), (read_yaml, b"")])
def test_deep_nesting_is_unreadable(reader, start):
    with pytest.raises(Unreadable, match="too deeply"):
        reader(start + b"[" * 3000 + b"]" * 3000)


@pytest.mark.parametrize(
    "text", [b"!!python/object/apply:os.getcwd []", b"!!bool maybe", b"!!timestamp x", b"2020-13-45"]
)
def test_yaml_builds_only_plain_data(text):
    with pytest.raises(Unreadable):
        read_yaml(text)


PIECES = [*"[]{}=:,\"'\n\r\t #;\\-&*!|>?%", "a", "1", "\\u", "\\x", "0x", "1e", "!!int ", "!!set ", "<<", "//", "\n "]


@pytest.mark.parametrize("reader", READERS)
@settings(derandomize=True, deadline=None, max_examples=150)
@given(st.lists(st.sampled_from(PIECES)).map(lambda pieces: "".join(pieces).encode()) | st.binary())
def test_no_input_raises_anything_but_unreadable(reader, data):
    with suppress(Unreadable):
        assert repr(reader(data)) == repr(reader(data))
