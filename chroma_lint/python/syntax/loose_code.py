"""Code that no parser takes: a piece of it in a string, a template, or a broken file. It errs towards more."""

from __future__ import annotations

import re
from collections.abc import Iterator

_FROM = r"\bfrom[ \t]*([\w. \t]+?)[ \t]*"
_AFTER_A_STATEMENT = r"""(?:^|[;:"']|>>>|\\n)[ \t]*"""
_IMPORT = re.compile(rf"(?m){_AFTER_A_STATEMENT}(?:{_FROM})?\bimport\b[ \t]*(?:\(([^()]*)|([\w.,* \t]*))")
_QUOTED = re.compile(r""""(?=([^"\n]+)")|'(?=([^'\n]+)')""")


def imports_in(text: str) -> Iterator[str]:
    """As `Scan.imports` spells them."""
    for source, bracketed, plain in _IMPORT.findall(text.replace("\\\n", " ")) if "import" in text else ():
        module = "".join(source.split())
        members = (words[0] for item in re.sub("#.*", "", bracketed or plain).split(",") if (words := item.split()))
        yield from [module] if module else []
        yield from (f"{module}.{member}" if module.strip(".") else module + member for member in members)


def strings_in(text: str) -> list[str]:
    """And what lies between two of them."""
    return [double or single for double, single in _QUOTED.findall(text)]


def words_in(text: str) -> list[str]:
    return re.findall(r"\w+", text)
