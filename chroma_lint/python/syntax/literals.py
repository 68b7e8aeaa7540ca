"""The values of number and string literals."""

from __future__ import annotations

import re
import unicodedata

import libcst as cst

# Python refuses to print an integer of more than 4,300 digits.
_MAX_DIGITS = 1000

_BYTES_ESCAPE = re.compile(r"\\([0-7]{1,3}|x[0-9a-fA-F]{2}|.)", re.DOTALL)
_ESCAPE = re.compile(r"\\([0-7]{1,3}|x[0-9a-fA-F]{2}|u[0-9a-fA-F]{4}|U[0-9a-fA-F]{8}|N\{[^{}]+\}|.)", re.DOTALL)
_SIMPLE = dict(zip("\\'\"abfnrtv", "\\'\"\a\b\f\n\r\t\v", strict=True)) | {"\n": ""}


def integer(node: cst.Integer) -> int | None:
    return int(node.value, 0) if len(node.value) <= _MAX_DIGITS else None


def string(node: cst.SimpleString) -> str:
    """The value; for bytes, as latin-1 text."""
    return unescape(node.raw_value, node.prefix)


def unescape(text: str, prefix: str) -> str:
    if "\\" not in text or "r" in prefix:
        return text
    return (_BYTES_ESCAPE if "b" in prefix else _ESCAPE).sub(_character, text)


def _character(match: re.Match[str]) -> str:
    escape = match[1]
    try:
        if escape[0] in "01234567":
            return chr(int(escape, 8))
        if len(escape) == 1:
            return _SIMPLE.get(escape, match[0])
        return unicodedata.lookup(escape[2:-1]) if escape[0] == "N" else chr(int(escape[1:], 16))
    except (KeyError, ValueError, OverflowError):  # a character that is newer than the running Python
        return match[0]
