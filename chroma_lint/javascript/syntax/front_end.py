"""The front end for each suffix. The parser is imported only when a file has to be read."""

from __future__ import annotations

from chroma_lint.engine.codebase import FrontEnd
from chroma_lint.engine.scan import Scan
from chroma_lint.engine.source import Unit
from chroma_lint.project.tree import JAVASCRIPT_SUFFIXES


def scan(data: bytes, path: str) -> Scan:
    from chroma_lint.javascript.syntax.scan import scan

    return scan(data, path)


def _read(data: bytes, path: str) -> Unit:
    from chroma_lint.javascript.syntax.read import read

    return read(data, path)


FRONT_ENDS = dict.fromkeys(JAVASCRIPT_SUFFIXES, FrontEnd("javascript", scan, _read))
