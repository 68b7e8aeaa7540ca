"""Turns a regular expression into Python's, if running it is sure to take little time."""

from __future__ import annotations

import re
import warnings
from functools import lru_cache
from typing import NamedTuple

MAX_WORK = 20_000_000
_MAX_SOURCE = 1000
_TOKEN = re.compile(
    r"(?P<refused>\\[1-9pPkcuAZa]|\[\^?\])|(?P<set>\[(?:[^\]\\]|\\[^1-9pPcu])*\])|\\.|(?P<open>\((?:\?(?:[:=!]|<[=!]|<\w+>))?)"
    r"|(?P<repeat>(?:[*+]|\{\d+(?:,\d*)?\})\??)|(?P<optional>\?\??)|(?P<unclosed>\[)|.",
    re.DOTALL,
)


class Pattern(NamedTuple):
    compiled: re.Pattern[str]
    repeats: int
    """How many parts can match any length."""
    ways: int
    """How many ways its alternatives and optional parts allow."""

    def is_quick_on(self, text: str) -> bool:
        return text.isascii() and self.ways * (len(text) + 1) ** (self.repeats + 1) <= MAX_WORK


@lru_cache(maxsize=512)
def translate(source: str, flags: str) -> Pattern | None:
    """None for what Python reads differently, and for a repeated group that can match in several ways."""
    if len(source) > _MAX_SOURCE or "y" in flags:
        return None
    pieces: list[str] = []
    repeats, ways = 0, 1
    varies = [False]
    """For each open group, whether it can match in several ways."""
    closed_varies = False
    for token in _TOKEN.finditer(source):
        kind, text = token.lastgroup, token[0]
        if (
            kind in ("refused", "unclosed")
            or (kind == "repeat" and closed_varies)
            or (text == ")" and len(varies) == 1)
        ):
            return None
        closed_varies = text == ")" and varies.pop()
        if kind == "open":
            varies.append(False)
            text = re.sub(r"<(?=\w)", "P<", text)
        is_exact = kind == "repeat" and text[1:].rstrip("?}").isdigit()
        varies[-1] |= closed_varies or text == "|" or (kind in ("repeat", "optional") and not is_exact)
        repeats += kind == "repeat" and not is_exact
        ways *= 2 if kind == "optional" or text == "|" else 1
        pieces.append(r"\Z" if text == "$" and "m" not in flags else text)
    options = re.ASCII | sum(option for flag, option in (("i", re.I), ("m", re.M), ("s", re.S)) if flag in flags)
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            return Pattern(re.compile("".join(pieces), options), repeats, ways)
    except (re.error, OverflowError, RecursionError):
        return None
