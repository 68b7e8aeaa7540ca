"""The values of string and number literals."""

from __future__ import annotations

import math
import re

MAX_SAFE_INTEGER = 2**53
_ESCAPE = re.compile(
    r"\\(?:u\{([0-9a-fA-F]{1,6})\}|u([0-9a-fA-F]{4})|x([0-9a-fA-F]{2})|([0-3]?[0-7]{1,2})|(\r\n|.))", re.S
)
_CHARACTERS = {"n": "\n", "t": "\t", "r": "\r", "b": "\b", "f": "\f", "v": "\v"}
_LINE_ENDS = ("\n", "\r", "\r\n", "\u2028", "\u2029")
_DECIMAL = re.compile(r"[-+]?(?:Infinity|(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][-+]?[0-9]+)?)")
_RADIX = re.compile(r"0(?:[xX][0-9a-fA-F]{1,200}|[oO][0-7]{1,200}|[bB][01]{1,200})")


def unescape(text: str) -> str:
    if "\\" not in text:
        return text
    # Going through UTF-16 joins surrogate pairs.
    return _ESCAPE.sub(_character, text).encode("utf-16", "surrogatepass").decode("utf-16", "replace")


def _character(match: re.Match[str]) -> str:
    if match[5] is not None:
        return "" if match[5] in _LINE_ENDS else _CHARACTERS.get(match[5], match[5])
    return chr(int(match[4], 8) if match[4] else min(int(match[match.lastindex or 0], 16), 0x10FFFF))


def normal(number: float) -> int | float:
    """A number in the one form that stands for it: an int if it is whole and exact. Minus zero becomes zero."""
    if abs(number) <= MAX_SAFE_INTEGER:
        return int(number) if number == int(number) else number
    return math.nan if number != number else float(number)


def parse_number(text: str, *, prefix: bool = False) -> int | float:
    """As `Number(text)`, or with `prefix` as `parseFloat(text)`."""
    text = text.strip()
    if match := (_DECIMAL.match if prefix else _DECIMAL.fullmatch)(text):
        return normal(float(match[0]))
    if prefix:
        return math.nan
    return normal(int(text, 0)) if _RADIX.fullmatch(text) else math.nan if text else 0


def number_literal(text: str) -> int | float:
    text = text.replace("_", "").removesuffix("n")
    return parse_number(f"0o{text}" if re.fullmatch("0[0-7]+", text) else text)
