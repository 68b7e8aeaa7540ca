"""Colour, and keeping other people's text from acting on a terminal."""

from __future__ import annotations

import textwrap
import unicodedata
from dataclasses import dataclass

_CODES = {"bold": "1", "dim": "2", "red": "1;31", "green": "32", "yellow": "33", "blue": "34", "cyan": "36"}


def printable(text: str) -> str:
    """Spells out line breaks, escapes, direction overrides and undecodable bytes."""
    if text.isprintable():
        return text
    return "".join(c if c.isprintable() or unicodedata.category(c) == "Zs" else ascii(c)[1:-1] for c in text)


def width(text: str) -> int:
    """How many cells of a terminal the text takes."""
    return sum(0 if unicodedata.combining(c) else 2 if unicodedata.east_asian_width(c) in "WF" else 1 for c in text)


def counted(number: int, noun: str) -> str:
    return f"{number} {noun}{'' if number == 1 else 's'}"


@dataclass(frozen=True)
class Style:
    colour: bool = False
    columns: int | None = None
    """The terminal's width. Without one, no line is broken."""
    full_traces: bool = False

    def __call__(self, text: str, look: str | None = None) -> str:
        text = printable(text)
        return f"\x1b[{_CODES[look]}m{text}\x1b[0m" if self.colour and look and text else text

    def paragraph(self, text: str, label: str) -> str:
        """Indented, and broken between words."""
        whole = f"{label} {printable(text)}"
        lines = [whole]
        if self.columns:
            lines = textwrap.wrap(whole, max(self.columns - 4, 40), break_long_words=False, break_on_hyphens=False)
        return "  " + self(label, "bold") + "\n    ".join(lines).removeprefix(label)
