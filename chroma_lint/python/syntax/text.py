"""A file's bytes as the text that Python would compile."""

from __future__ import annotations

import codecs
import re
import tokenize

from chroma_lint.project.unreadable import Unreadable

MAX_BYTES = 5_000_000

_LINE = re.compile(rb"[^\r\n]*(?:\r\n?|\n|\Z)")
_LEADING_FORM_FEED = re.compile(r"^[ \t\f]*\f", re.MULTILINE)


def encoding_of(data: bytes) -> str:
    """The encoding that a byte-order mark or a coding comment declares, or else UTF-8. Raises `Unreadable`."""
    lines = (match[0] for match in _LINE.finditer(data))
    try:
        # Bad bytes are replaced, because `decode` says more about them.
        return tokenize.detect_encoding((line.decode(errors="replace").encode() for line in lines).__next__)[0]
    except SyntaxError as error:
        raise Unreadable(f"it declares an encoding that Python rejects ({error.msg})") from None


def decode(data: bytes) -> str:
    """The text, with every line ended by a line feed and no form feed in an indent."""
    if len(data) > MAX_BYTES:
        raise Unreadable(f"it has {len(data):,} bytes, and the limit is {MAX_BYTES:,}")
    if data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        raise Unreadable("it is saved as UTF-16, which Python does not accept")
    encoding = encoding_of(data)
    try:
        text = data.decode(encoding)
        text.encode()  # some codecs give lone surrogates, which no parser takes
    except UnicodeError as error:
        before = data[: getattr(error, "start", 0)]
        raise Unreadable(
            f"it is not valid {encoding.removesuffix('-sig')}", len((before + b".").splitlines())
        ) from None
    except LookupError:
        raise Unreadable(f"it declares the unknown encoding {encoding!r}") from None
    if "\r" in text:
        text = text.replace("\r\n", "\n").replace("\r", "\n")
    if "\0" in text:
        raise Unreadable("it contains a null byte", line_at(text, text.index("\0")))
    if "\f" in text:
        text = _LEADING_FORM_FEED.sub("", text)
    return text if text.endswith("\n") else text + "\n"


def line_at(text: str, offset: int) -> int:
    return text.count("\n", 0, offset) + 1
