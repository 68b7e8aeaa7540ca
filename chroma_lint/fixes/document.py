"""A Python file under edit. Lines that an edit doesn't touch keep their bytes."""

from __future__ import annotations

import io
from collections import Counter
from dataclasses import dataclass
from difflib import SequenceMatcher

import libcst as cst

from chroma_lint.project.unreadable import Unreadable
from chroma_lint.python.syntax import depth
from chroma_lint.python.syntax.code_view import code_view
from chroma_lint.python.syntax.concrete import REJECTED, Parsed, parse
from chroma_lint.python.syntax.text import decode, encoding_of


class NoFix(Exception):
    """Why no edit is safe, as a clause that the user reads."""


@dataclass(frozen=True)
class Document:
    path: str
    data: bytes
    parsed: Parsed
    lines: list[str]
    quote: str
    is_annotated: bool

    @property
    def module(self) -> cst.Module:
        return self.parsed.module

    def string(self, value: str) -> str:
        return f"{self.quote}{value}{self.quote}"

    def statements(self, code: str) -> list[cst.SimpleStatementLine | cst.BaseCompoundStatement]:
        """Parses code written with four spaces and double quotes, in this file's style."""
        code = code.replace("    ", self.module.default_indent)
        return list(cst.parse_module('"""'.join(part.replace('"', self.quote) for part in code.split('"""'))).body)

    def save(self, edited: cst.Module) -> bytes:
        """libcst's own output would change line endings and some white space, so only the difference is applied."""
        encoding = encoding_of(self.data)
        text = self.data.decode(encoding)
        saved = io.StringIO(text, newline="").readlines()
        before, after = _lines(self.module.code), _lines(edited.code)
        if text.encode(encoding) != self.data or (saved and len(saved) != len(before)):
            raise NoFix(f"{self.path} can't be rewritten without changing lines that the fix doesn't concern")
        endings = Counter(line[len(line.rstrip("\r\n")) :] for line in saved if line.endswith(("\r", "\n")))
        newline = max(endings, key=endings.__getitem__, default="\n")
        lacks_newline = bool(saved) and not text.endswith(("\r", "\n"))
        if lacks_newline:
            saved[-1] += newline
        result: list[str] = []
        for tag, start, end, new_start, new_end in SequenceMatcher(None, before[: len(saved)], after).get_opcodes():
            result += saved[start:end] if tag == "equal" else [line + newline for line in after[new_start:new_end]]
        return "".join(result).removesuffix(newline if lacks_newline else "").encode(encoding)


def open_document(path: str, data: bytes) -> Document:
    try:
        text = decode(data)
        code = code_view(text)
        depth.check_chains(code)
        depth.check_nesting(code)
        lines = text.split("\n")
        parsed = parse(text, range(1, len(lines) + 1))
    except Unreadable as error:
        raise NoFix(f"{path} can't be edited: {error.reason}") from None
    except REJECTED:
        raise NoFix(f"{path} has syntax that libcst can't rewrite") from None
    quotes = Counter(node.quote for node in parsed.starts if isinstance(node, cst.SimpleString))
    is_annotated = any(isinstance(node, cst.FunctionDef) and node.returns for node in parsed.starts)
    return Document(path, data, parsed, lines, "'" if quotes["'"] > quotes['"'] else '"', is_annotated)


def _lines(code: str) -> list[str]:
    return code.removesuffix("\n").split("\n")
