"""The front end for each suffix. The parser is imported only when a file has to be read."""

from __future__ import annotations

from chroma_lint.languages.codebase import FrontEnd
from chroma_lint.languages.javascript.syntax.scan import scan
from chroma_lint.source import Unit

SUFFIXES = (".js", ".mjs", ".cjs", ".jsx", ".ts", ".mts", ".cts", ".tsx")


def _read(data: bytes, path: str) -> Unit:
    from chroma_lint.languages.javascript.syntax.read import read

    return read(data, path)


FRONT_ENDS = dict.fromkeys(SUFFIXES, FrontEnd("javascript", scan, _read))
